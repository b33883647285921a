//! Secret keys of key pairs.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use zeroize::Zeroizing;

use super::format::Format;
use super::hybrid::HybridSecret;
use super::key::Key;
use super::recipient::{Public, Recipient};
use super::spelling::Spelling;
use super::ssh::{self, SshPublic};
use super::text::{decode_lines, only, without_comment};
use super::unicode::Form;
use super::x25519::Scalar;
use crate::runtime::error::{Error, KeyError, KeyKind, Result, check_key};
use crate::runtime::vec::WipedVec;

/// A secret key, which opens files that were encrypted to its [`Recipient`], in either [`Format`].
///
/// It is X25519, the post-quantum hybrid of ML-KEM-768 and X25519, or an SSH Ed25519 key. It is wiped
/// when its last clone is dropped. `Debug` shows only the recipient.
#[derive(Clone)]
pub struct Identity {
    /// There is only one pair. It is in a `WipedVec` so that its padding bytes, which can hold stale
    /// secrets from the stack, are wiped too.
    pair: Arc<WipedVec<Pair>>,
    format: Format,
}

struct Pair {
    bytes: Key,
    secret: Secret,
    public: Public,
}

pub(crate) enum Secret {
    /// The secret of an X25519 key, or of an SSH key mapped to X25519.
    Scalar(Scalar),
    Hybrid(Box<HybridSecret>),
}

impl Identity {
    /// A new X25519 identity from the operating system's random generator.
    pub fn generate() -> Result<Self> {
        Ok(Self::new(Key::random(32)?, false))
    }

    /// A new identity that also resists a quantum computer. Its recipient has about 2,000 letters.
    pub fn generate_post_quantum() -> Result<Self> {
        Ok(Self::new(Key::random(32)?, true))
    }

    /// Takes a raw X25519 secret key of 32 bytes.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        check_key(bytes, 32)?;
        Ok(Self::new(Key::copy_of(&[bytes]), false))
    }

    fn new(bytes: Key, post_quantum: bool) -> Self {
        if post_quantum {
            let secret = Box::new(HybridSecret::new(&bytes));
            let public = Public::Hybrid(secret.public());
            return Self::of(Pair { bytes, public, secret: Secret::Hybrid(secret) });
        }
        let scalar = Scalar::new(&bytes);
        Self::of(Pair {
            bytes,
            public: Public::X25519(scalar.public()),
            secret: Secret::Scalar(scalar),
        })
    }

    fn of(pair: Pair) -> Self {
        Self { pair: Arc::new(WipedVec::from_iter([pair])), format: Format::Ccb3 }
    }

    /// The same key, whose text and whose recipient's are as `format` spells them.
    #[must_use]
    pub fn spelled_for(self, format: Format) -> Self {
        Self { format, ..self }
    }

    /// The raw secret key, or the seed of a post-quantum or SSH key.
    pub fn as_bytes(&self) -> &[u8] {
        &self.pair[0].bytes
    }

    /// The secret key as text, which [`str::parse`] reads back. It has no passphrase.
    pub fn encode(&self) -> Zeroizing<String> {
        match self.public() {
            Public::Ssh(public) => ssh::encode_private(self.as_bytes(), public),
            public => {
                Spelling::of(KeyKind::Identity, self.format, matches!(public, Public::Hybrid(_)))
                    .encode(self.as_bytes())
            }
        }
    }

    /// The public key.
    pub fn recipient(&self) -> Recipient {
        Recipient { key: self.public().clone(), format: self.format }
    }

    /// The raw shared secret of two plain X25519 keys, which must go through
    /// [`derive_key`](crate::derive_key) before it is used as a key. Fails for a `peer` of low order,
    /// whose secret would be zero.
    pub fn diffie_hellman(&self, peer: &Recipient) -> Result<Key> {
        match (self.secret(), self.public()) {
            (Secret::Scalar(scalar), Public::X25519(_)) => scalar.agree(peer.as_x25519()?),
            _ => Err(KeyError::NotX25519.into()),
        }
    }

    pub(crate) fn secret(&self) -> &Secret {
        &self.pair[0].secret
    }

    pub(crate) fn public(&self) -> &Public {
        &self.pair[0].public
    }

    /// Reads one identity from each line, or one OpenSSH private key. For a key that is locked,
    /// `passphrases` has the forms of its passphrase to try.
    pub(crate) fn decode_all(text: &str, passphrases: &[Form]) -> Result<Vec<Self>, KeyError> {
        ssh::check_private_is_alone(text)?;
        if let Some(pem) = ssh::tidy_private(text) {
            let (bytes, public) = ssh::decode_private(&pem, passphrases)?;
            let secret = Secret::Scalar(ssh::scalar(&bytes));
            return Ok(vec![Self::of(Pair { bytes, secret, public: Public::Ssh(public) })]);
        }
        let expected = KeyKind::Identity;
        decode_lines(text, expected, |line, text| {
            match Spelling::decode(expected, line, without_comment(text)) {
                Ok((row, bytes)) => Ok(Self::new(bytes, row.post_quantum).spelled_for(row.format)),
                Err(KeyError::Unrecognised { .. }) if SshPublic::parse(line, text).is_some() => {
                    Err(KeyError::WrongKind { line, expected, found: KeyKind::Recipient })
                }
                Err(error) => Err(error),
            }
        })
    }
}

impl FromStr for Identity {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Ok(only(Self::decode_all(text, &[])?)?)
    }
}

impl fmt::Debug for Identity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Identity").field("recipient", &self.recipient()).finish_non_exhaustive()
    }
}
