//! Key slots: the file key, sealed once for each way to open the file.

use super::passphrase::{Passphrase, PassphraseCost, Salt};
use crate::aead::{KEY_SIZE, NONCE_SIZE, TAG_SIZE};
use crate::keys::{Identity, Key, Recipient, derive_key};
use crate::message::Cipher;
use crate::runtime::error::{KeyError, Result};

pub(super) const SEALED_LEN: usize = NONCE_SIZE + KEY_SIZE + TAG_SIZE;

/// What opens a key slot.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SlotKind {
    /// A symmetric key.
    Key,
    /// A passphrase.
    Passphrase {
        /// Argon2id's salt.
        salt: [u8; 16],
        /// Argon2id's parameters.
        cost: PassphraseCost,
    },
    /// An [`Identity`].
    Recipient {
        /// The public key that the writer made for this slot. It does not reveal the recipient.
        ephemeral: [u8; 32],
    },
}

impl SlotKind {
    /// A slot's kind and parameters.
    pub(super) fn prefix(&self) -> Vec<u8> {
        match self {
            Self::Key => vec![1],
            Self::Passphrase { salt, cost } => {
                [&[2], &salt[..], &cost.memory_kib.to_be_bytes(), &[cost.passes, cost.lanes]]
                    .concat()
            }
            Self::Recipient { ephemeral } => [&[3], &ephemeral[..]].concat(),
        }
    }
}

#[derive(Clone, Debug)]
pub(super) struct Slot {
    pub kind: SlotKind,
    pub sealed: [u8; SEALED_LEN],
}

/// The cipher that seals and opens one slot.
pub(super) struct Wrapper {
    kind: SlotKind,
    cipher: Cipher,
}

impl Wrapper {
    pub fn from_key(key: &[u8]) -> Result<Self> {
        Self::new(SlotKind::Key, "chacha20blake3 file v1 key slot", key)
    }

    pub fn for_passphrase(passphrase: &Passphrase) -> Result<Self> {
        Self::from_passphrase(passphrase, passphrase.new_salt()?, PassphraseCost::DEFAULT)
    }

    pub fn from_passphrase(
        passphrase: &Passphrase,
        salt: Salt,
        cost: PassphraseCost,
    ) -> Result<Self> {
        let (kind, hash) = (SlotKind::Passphrase { salt, cost }, passphrase.hash(salt, cost)?);
        Self::new(kind, "chacha20blake3 file v1 passphrase slot", &hash)
    }

    pub fn for_recipient(recipient: &Recipient) -> Result<Self> {
        // The reader derives from the one canonical spelling of its key, which is below 2²⁵⁵ − 19.
        let [low, high] =
            [0, 1].map(|half| u128::from_le_bytes(recipient.as_bytes().as_chunks().0[half]));
        if (high, low) >= (u128::MAX >> 1, u128::MAX - 18) {
            return Err(KeyError::NotCanonical.into());
        }
        let ephemeral = Identity::generate()?;
        Self::from_shared(&ephemeral.diffie_hellman(recipient)?, &ephemeral.recipient(), recipient)
    }

    pub fn from_identity(identity: &Identity, ephemeral: &[u8; 32]) -> Result<Self> {
        let ephemeral = Recipient::from_bytes(ephemeral)?;
        Self::from_shared(&identity.diffie_hellman(&ephemeral)?, &ephemeral, &identity.recipient())
    }

    fn from_shared(shared: &[u8], ephemeral: &Recipient, recipient: &Recipient) -> Result<Self> {
        let material = Key::copy_of(&[shared, ephemeral.as_bytes(), recipient.as_bytes()]);
        let kind = SlotKind::Recipient { ephemeral: *ephemeral.as_bytes() };
        Self::new(kind, "chacha20blake3 file v1 recipient slot", &material)
    }

    fn new(kind: SlotKind, context: &str, material: &[u8]) -> Result<Self> {
        Ok(Self { kind, cipher: Cipher::new(&derive_key(context, material, KEY_SIZE)?)? })
    }

    pub fn seal(&self, preamble: &[u8], file_key: &[u8]) -> Result<Slot> {
        let mut sealed = [0; SEALED_LEN];
        self.cipher.seal_into(file_key, &self.aad(preamble), &mut sealed)?;
        Ok(Slot { kind: self.kind, sealed })
    }

    /// The file key, if this is the slot's wrapper.
    pub fn open(&self, preamble: &[u8], slot: &Slot) -> Option<Key> {
        let mut file_key = Key::zeroed(KEY_SIZE);
        self.cipher
            .open_into(&slot.sealed, &self.aad(preamble), file_key.bytes_mut())
            .ok()
            .map(|_| file_key)
    }

    fn aad(&self, preamble: &[u8]) -> Vec<u8> {
        [preamble, &self.kind.prefix()].concat()
    }
}
