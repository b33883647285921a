//! Sealing a file key in a stanza, and opening it.

use aws_lc_rs::digest::{SHA256, digest};

use super::header::{ALGORITHM, FILE_KEY_LEN};
use super::kdf::{hkdf, hpke_schedule};
use super::stanza::{Stanza, bad, encode};
use crate::file::format::passphrase::Passphrase;
use crate::file::format::slot_kind::SlotKind;
use crate::keys::x25519::{self, Scalar};
use crate::keys::{Identity, Key, Public, Recipient, Secret, SshPublic};
use crate::message::Cipher;
use crate::runtime::error::Result;
use crate::runtime::os;

/// The cost of scrypt in new files. It is the same as age's, and takes 256 MiB and about a second.
const LOG_N: u8 = 18;

const LOW_ORDER: &str = "an ephemeral key has low order";

impl Stanza {
    pub fn for_recipient(recipient: &Recipient, file_key: &[u8]) -> Result<Self> {
        match &recipient.key {
            Public::X25519(point) => {
                let (share, shared) = x25519::encapsulate(point)?;
                let body = Wrapper::x25519(&shared, &share, point).seal(file_key)?;
                Self::new(&["X25519", &encode(&share)], &body)
            }
            Public::Hybrid(public) => {
                let (ciphertext, shared) = public.encapsulate()?;
                let body = Wrapper::hybrid(&shared).seal(file_key)?;
                Self::new(&["mlkem768x25519", &encode(&ciphertext)], &body)
            }
            Public::Ssh(public) => {
                let (share, shared) = x25519::encapsulate(&public.point)?;
                let body = Wrapper::ssh(&shared, &share, public).seal(file_key)?;
                Self::new(&["ssh-ed25519", &encode(&ssh_tag(public)), &encode(&share)], &body)
            }
        }
    }

    pub fn for_passphrase(passphrase: &Passphrase, file_key: &[u8]) -> Result<Self> {
        // The nonce is fixed, so no two files may share a salt.
        let mut salt = [0; 16];
        os::random(&mut salt)?;
        let body = Wrapper::scrypt(passphrase.scrypt(&labelled(&salt), LOG_N)?).seal(file_key)?;
        Self::new(&["scrypt", &encode(&salt), &LOG_N.to_string()], &body)
    }

    /// Whether the stanza has the tag of this SSH key.
    pub fn is_for(&self, public: &SshPublic) -> bool {
        self.kind == SlotKind::Ssh && self.fields[0] == ssh_tag(public)
    }

    /// The file key, if the stanza is for this identity.
    pub fn open_with_identity(&self, identity: &Identity) -> Result<Option<Key>> {
        let agree = |scalar: &Scalar, share| scalar.agree(share).or(bad(LOW_ORDER));
        match (self.kind, &self.fields[..], identity.secret(), identity.public()) {
            (
                SlotKind::Recipient { .. },
                [share, body],
                Secret::Scalar(scalar),
                Public::X25519(point),
            ) => Wrapper::x25519(&agree(scalar, share)?, share, point).open(body),
            (SlotKind::Ssh, [_, share, body], Secret::Scalar(scalar), Public::Ssh(public))
                if self.is_for(public) =>
            {
                Wrapper::ssh(&agree(scalar, share)?, share, public).open(body)
            }
            (SlotKind::PostQuantum, [ciphertext, body], Secret::Hybrid(secret), _) => {
                let Some(shared) = secret.decapsulate(ciphertext) else { return bad(LOW_ORDER) };
                Wrapper::hybrid(&shared).open(body)
            }
            _ => Ok(None),
        }
    }

    /// The file key, if the stanza is for this passphrase.
    pub fn open_with_passphrase(&self, passphrase: &Passphrase) -> Result<Option<Key>> {
        match (self.kind, &self.fields[..]) {
            (SlotKind::Scrypt { log_n }, [salt, body]) => {
                passphrase.try_scrypt(&labelled(salt), log_n, |key| Wrapper::scrypt(key).open(body))
            }
            _ => Ok(None),
        }
    }
}

/// The salt that scrypt is given, for the salt in a stanza.
fn labelled(salt: &[u8]) -> Vec<u8> {
    [b"age-encryption.org/v1/scrypt", salt].concat()
}

/// A short hash of an SSH key. It lets a reader, and anyone else, see which key a stanza is for.
fn ssh_tag(public: &SshPublic) -> [u8; 4] {
    digest(&SHA256, &public.wire()).as_ref().as_chunks().0[0]
}

/// The key and the nonce of one stanza's body.
struct Wrapper(Key, [u8; 12]);

impl Wrapper {
    fn x25519(shared: &[u8], share: &[u8], recipient: &[u8]) -> Self {
        Self(hkdf(shared, &[share, recipient], "age-encryption.org/v1/X25519"), [0; 12])
    }

    fn hybrid(shared: &[u8]) -> Self {
        let (key, nonce) = hpke_schedule(shared, "age-encryption.org/mlkem768x25519");
        Self(key, nonce)
    }

    /// The specification does not cover this type, so this follows what age and rage do. They multiply
    /// the shared secret by a tweak that is derived from the SSH key.
    fn ssh(shared: &[u8], share: &[u8], recipient: &SshPublic) -> Self {
        const INFO: &str = "age-encryption.org/v1/ssh-ed25519";
        let tweaked = x25519::multiply_secret(shared, &hkdf(b"", &[&recipient.wire()], INFO));
        Self(hkdf(&tweaked, &[share, &recipient.point], INFO), [0; 12])
    }

    fn scrypt(key: Key) -> Self {
        Self(key, [0; 12])
    }

    fn seal(&self, file_key: &[u8]) -> Result<Vec<u8>> {
        Cipher::with_algorithm(ALGORITHM, &self.0)?.encrypt(&self.1, file_key, b"")
    }

    fn open(&self, body: &[u8]) -> Result<Option<Key>> {
        let (cipher, mut file_key) =
            (Cipher::with_algorithm(ALGORITHM, &self.0)?, Key::zeroed(FILE_KEY_LEN));
        Ok(cipher.decrypt_into(&self.1, body, b"", file_key.bytes_mut()).ok().map(|_| file_key))
    }
}
