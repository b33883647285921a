//! Key slots: the file key, sealed once for each way to open the file.

use argon2::{Argon2, Block, Params, Version};
use zeroize::Zeroizing;

use crate::aead::{KEY_SIZE, NONCE_SIZE, TAG_SIZE};
use crate::keys::{Identity, Key, Recipient, derive_key};
use crate::message::Cipher;
use crate::runtime::error::{Error, KeyError, Result};
use crate::runtime::{os, vec};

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

/// The work that each guess at a passphrase takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PassphraseCost {
    /// Argon2id's memory, in KiB.
    pub memory_kib: u32,
    /// Its passes over that memory.
    pub passes: u8,
    /// Its degree of parallelism.
    pub lanes: u8,
}

impl PassphraseCost {
    /// The second recommendation of RFC 9106.
    const DEFAULT: Self = Self { memory_kib: 64 << 10, passes: 3, lanes: 4 };

    pub(super) fn is_allowed(self) -> bool {
        (1 << 10..=1 << 20).contains(&self.memory_kib)
            && (1..=10).contains(&self.passes)
            && (1..=16).contains(&self.lanes)
    }
}

#[derive(Debug)]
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

    pub fn for_passphrase(passphrase: &str) -> Result<Self> {
        let mut salt = [0; 16];
        os::random(&mut salt)?;
        Self::from_passphrase(passphrase, salt, PassphraseCost::DEFAULT)
    }

    /// `passphrase` is already normalised.
    pub fn from_passphrase(passphrase: &str, salt: [u8; 16], cost: PassphraseCost) -> Result<Self> {
        let params = Params::new(cost.memory_kib, cost.passes.into(), cost.lanes.into(), None);
        let params = params.expect("the cost is within our limits");
        // The crate would free its own memory unwiped, and abort if there were too little.
        let mut memory = Zeroizing::new(vec::with_capacity(params.block_count())?);
        memory.resize(params.block_count(), Block::new());
        let mut hash = Key::zeroed(KEY_SIZE);
        Argon2::new(argon2::Algorithm::Argon2id, Version::V0x13, params)
            .hash_password_into_with_memory(
                passphrase.as_bytes(),
                &salt,
                hash.bytes_mut(),
                &mut *memory,
            )
            .map_err(|_| Error::TooLong {
                name: "passphrase",
                max: u32::MAX.into(),
                actual: passphrase.len(),
            })?;
        Self::new(
            SlotKind::Passphrase { salt, cost },
            "chacha20blake3 file v1 passphrase slot",
            &hash,
        )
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
