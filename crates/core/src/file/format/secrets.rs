//! A caller's secrets, and choices for a new file.

use std::fmt;
use std::sync::Arc;

use super::passphrase::Passphrase;
use crate::aead::Algorithm;
use crate::keys::text::check_symmetric;
use crate::keys::{Format, Identity, Key, Recipient};
use crate::message::Keyring;
use crate::runtime::error::{Error, KeyError, Result};
use crate::runtime::vec;

/// Who can open a new file, and how it is encrypted. Mistakes are reported when it is used.
pub type Lock = Secrets<ForLocking>;

/// The secret to open a file with: keys, or a passphrase, or identities.
pub type Unlock = Secrets<ForUnlocking>;

/// What a [`Lock`] and an [`Unlock`] have in common.
#[derive(Clone, Default)]
#[must_use]
pub struct Secrets<Purpose> {
    /// Clones share these, so that a clone cannot run out of memory.
    pub(super) keys: Vec<Arc<Key>>,
    pub(super) passphrase: Option<Arc<Passphrase>>,
    pub(super) aad: Arc<Vec<u8>>,
    /// Whether there was too little memory to copy one of them. That is reported when the secrets are
    /// used.
    out_of_memory: bool,
    pub(super) own: Purpose,
}

#[derive(Clone, Default)]
pub struct ForLocking {
    pub(super) recipients: Vec<Recipient>,
    pub(super) algorithm: Option<Algorithm>,
    pub(super) chunk_size: Option<usize>,
    pub(super) ring_algorithm: Option<Algorithm>,
    pub(super) format: Option<Format>,
    pub(super) armor: Option<bool>,
}

#[derive(Clone, Default)]
pub struct ForUnlocking {
    pub(super) identities: Vec<Identity>,
}

impl<Purpose: Default> Secrets<Purpose> {
    /// Holds no secret yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a symmetric key of 16 or 32 bytes.
    pub fn key(mut self, key: &[u8]) -> Self {
        match Key::new(key) {
            Ok(key) => self.keys.push(key.into()),
            Err(_) => self.out_of_memory = true,
        }
        self
    }

    /// Sets the one passphrase. Each use of it takes 64 MiB and a fraction of a second, or with
    /// age's format 256 MiB and about a second.
    pub fn passphrase(self, passphrase: &str) -> Self {
        self.with_passphrase(Passphrase::new(passphrase, false))
    }

    /// Like [`passphrase`](Self::passphrase), but this value and its clones hash the passphrase only
    /// once for each salt. The files that they lock share one salt, which shows that they share a
    /// passphrase. age's format needs a new salt for every file, so there the hash runs for each.
    pub fn passphrase_for_many(self, passphrase: &str) -> Self {
        self.with_passphrase(Passphrase::new(passphrase, true))
    }

    fn with_passphrase(mut self, passphrase: Result<Passphrase>) -> Self {
        match passphrase {
            Ok(passphrase) => self.passphrase = Some(passphrase.into()),
            Err(_) => self.out_of_memory = true,
        }
        self
    }

    /// Sets associated data, which is not stored and must be the same to open the file.
    pub fn aad(mut self, aad: &[u8]) -> Self {
        match vec::concat(&[aad]) {
            Ok(aad) => self.aad = aad.into(),
            Err(_) => self.out_of_memory = true,
        }
        self
    }

    /// Whether it has a passphrase, and so takes long to use.
    pub fn has_passphrase(&self) -> bool {
        self.passphrase.is_some()
    }

    pub(super) fn check_each(&self) -> Result<()> {
        if self.out_of_memory {
            return Err(Error::OutOfMemory);
        }
        if self.passphrase.as_ref().is_some_and(|passphrase| passphrase.is_empty()) {
            return Err(KeyError::EmptyPassphrase.into());
        }
        self.keys.iter().try_for_each(|key| check_symmetric(key))
    }
}

impl Lock {
    /// Adds a public key, whose [`Identity`] can open the file.
    pub fn recipient(mut self, recipient: Recipient) -> Self {
        self.own.recipients.push(recipient);
        self
    }

    /// Sets the cipher of the body. The default is ChaCha20-BLAKE3; when rekeying, the file's own.
    pub fn algorithm(mut self, algorithm: Algorithm) -> Self {
        self.own.algorithm = Some(algorithm);
        self
    }

    /// Sets the unit of reading and seeking: a power of two from 4 KiB to 1 MiB, by default 64 KiB;
    /// when rekeying, the file's own.
    pub fn chunk_size(mut self, bytes: usize) -> Self {
        self.own.chunk_size = Some(bytes);
        self
    }

    /// Sets the format. The default is ours; when rekeying, the file's own.
    ///
    /// age's has no symmetric keys, `aad`, other algorithms or other chunk sizes, and takes a passphrase
    /// only alone.
    pub fn format(mut self, format: Format) -> Self {
        self.own.format = Some(format);
        self
    }

    /// Sets whether the file is text. By default it is not; when rekeying, it stays as it is.
    pub fn armor(mut self, armor: bool) -> Self {
        self.own.armor = Some(armor);
        self
    }

    /// Adds the ring's current key. Its algorithm is that of the body, unless one is set.
    pub fn keyring(mut self, ring: &Keyring) -> Self {
        self.own.ring_algorithm.get_or_insert(ring.algorithm());
        ring.keys().take(1).fold(self, Self::key)
    }
}

impl Unlock {
    /// Adds an identity to try.
    pub fn identity(mut self, identity: &Identity) -> Self {
        self.own.identities.push(identity.clone());
        self
    }

    /// Adds each of the ring's keys.
    pub fn keyring(self, ring: &Keyring) -> Self {
        ring.keys().fold(self, Self::key)
    }
}

impl fmt::Debug for Lock {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Lock").field("recipients", &self.own.recipients).finish_non_exhaustive()
    }
}

impl fmt::Debug for Unlock {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Unlock").finish_non_exhaustive()
    }
}
