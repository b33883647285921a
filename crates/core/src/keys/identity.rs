//! X25519 key pairs.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use aws_lc_rs::agreement::{PrivateKey, UnparsedPublicKey, X25519, agree};
use zeroize::Zeroizing;

use super::key::Key;
use crate::runtime::error::{Error, KeyError, KeyKind, Result, check_key, exactly};

/// An X25519 secret key, which opens files that were encrypted to its [`Recipient`].
///
/// It is wiped when its last clone is dropped. `Debug` shows only the recipient.
#[derive(Clone)]
pub struct Identity(Arc<Pair>);

struct Pair {
    bytes: Key,
    secret: PrivateKey,
    recipient: Recipient,
}

impl Identity {
    /// A new identity from the operating system's random generator.
    pub fn generate() -> Result<Self> {
        Self::from_bytes(&Key::random(32)?)
    }

    /// Takes a raw secret key of 32 bytes.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        const ANY: &str = "any 32 bytes are an X25519 key";
        check_key(bytes, 32)?;
        let secret = PrivateKey::from_private_key(&X25519, bytes).expect(ANY);
        let recipient = Recipient::from_bytes(secret.compute_public_key().expect(ANY).as_ref())?;
        Ok(Self(Arc::new(Pair { bytes: Key::copy_of(&[bytes]), secret, recipient })))
    }

    /// The raw secret key.
    pub fn as_bytes(&self) -> &[u8] {
        &self.0.bytes
    }

    /// The secret key as text, `ccb3-identity1…`, which [`str::parse`] reads back.
    pub fn encode(&self) -> Zeroizing<String> {
        KeyKind::Identity.encode(self.as_bytes())
    }

    /// The public key.
    pub fn recipient(&self) -> Recipient {
        self.0.recipient
    }

    /// The raw X25519 shared secret, which must go through [`derive_key`](crate::derive_key)
    /// before it is used as a key. Fails for a `peer` of low order, whose secret would be zero.
    pub fn diffie_hellman(&self, peer: &Recipient) -> Result<Key> {
        let peer = UnparsedPublicKey::new(&X25519, &peer.0);
        Ok(agree(&self.0.secret, peer, KeyError::LowOrder, |secret| Ok(Key::copy_of(&[secret])))?)
    }
}

impl FromStr for Identity {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Self::from_bytes(&KeyKind::Identity.decode(text)?)
    }
}

impl fmt::Debug for Identity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Identity").field("recipient", &self.recipient()).finish_non_exhaustive()
    }
}

/// An X25519 public key. It parses from, and displays as, `ccb3-recipient1…`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Recipient([u8; 32]);

impl Recipient {
    /// Takes a raw public key of 32 bytes.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        Ok(Self(*exactly("public key", bytes)?))
    }

    /// The raw public key.
    pub fn as_bytes(&self) -> &[u8; 32] {
        &self.0
    }
}

impl AsRef<[u8]> for Recipient {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

impl FromStr for Recipient {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Self::from_bytes(&KeyKind::Recipient.decode(text)?)
    }
}

impl fmt::Display for Recipient {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&KeyKind::Recipient.encode(&self.0))
    }
}

impl fmt::Debug for Recipient {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
