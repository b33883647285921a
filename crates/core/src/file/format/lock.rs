//! From a caller's secrets to a file's header and payload key, and back.

use std::fmt;
use std::sync::Arc;

use constant_time_eq::constant_time_eq_32;
use zeroize::Zeroizing;

use super::chunks::Payload;
use super::header::{CHUNK_SHIFTS, Header, MAX_SLOTS};
use super::passphrase::Passphrase;
use super::slot::{Slot, SlotKind, Wrapper};
use crate::aead::{Algorithm, KEY_SIZE};
use crate::keys::text::check_symmetric;
use crate::keys::{Identity, Key, Recipient, derive_key};
use crate::message::Cipher;
use crate::runtime::error::{Error, FileError, KeyError, Result};
use crate::runtime::os;
use crate::runtime::vec::{self, WipedVec};

const DEFAULT_CHUNK_SIZE: usize = 64 << 10;

/// Who can open a new file, and how it is encrypted. Mistakes are reported when it is used.
pub type Lock = Secrets<ForLocking>;

/// The secret to open a file with: keys, or a passphrase, or identities.
pub type Unlock = Secrets<ForUnlocking>;

/// What a [`Lock`] and an [`Unlock`] have in common.
#[derive(Clone, Default)]
#[must_use]
pub struct Secrets<Purpose> {
    /// Clones share these, so that a clone cannot run out of memory.
    keys: Vec<Arc<Key>>,
    passphrase: Option<Arc<Passphrase>>,
    aad: Arc<Vec<u8>>,
    /// Whether there was no room for one of them.
    out_of_memory: bool,
    own: Purpose,
}

#[derive(Clone, Default)]
pub struct ForLocking {
    recipients: Vec<Recipient>,
    algorithm: Option<Algorithm>,
    chunk_size: Option<usize>,
}

#[derive(Clone, Default)]
pub struct ForUnlocking {
    identities: Vec<Identity>,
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

    /// Sets the one passphrase. Each use of it takes 64 MiB and a fraction of a second.
    pub fn passphrase(self, passphrase: &str) -> Self {
        self.with_passphrase(Passphrase::new(passphrase, false))
    }

    /// Like [`passphrase`](Self::passphrase), but this value and its clones pay that once for each
    /// salt. The files that they lock share one salt, which shows that they share a passphrase.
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

    fn check_each(&self) -> Result<()> {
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

    /// Sets the unit of reading and seeking: a power of two from 4 KiB to 1 MiB, by default 64 KiB.
    /// Rekeying keeps the file's own.
    pub fn chunk_size(mut self, bytes: usize) -> Self {
        self.own.chunk_size = Some(bytes);
        self
    }

    /// Reports any mistake, without doing any work.
    pub fn check(&self) -> Result<()> {
        self.check_each()?;
        match self.slot_count() {
            0 => return Err(FileError::NoLock.into()),
            1..=MAX_SLOTS => {}
            count => return Err(FileError::TooManySlots(count).into()),
        }
        match self.own.chunk_size {
            Some(size) if !CHUNK_SHIFTS.map(|shift| 1 << shift).any(|allowed| allowed == size) => {
                Err(FileError::ChunkSize(size).into())
            }
            _ => Ok(()),
        }
    }

    /// Starts a file under a fresh file key. `replacing` is the header of a file being rekeyed.
    pub(crate) fn create(&self, replacing: Option<&Header>) -> Result<(Header, Payload)> {
        self.check()?;
        let chunk_size = replacing.map(Header::chunk_size).or(self.own.chunk_size);
        let mut header = Header {
            algorithm: self.own.algorithm.or(replacing.map(Header::algorithm)).unwrap_or_default(),
            chunk_shift: chunk_size.unwrap_or(DEFAULT_CHUNK_SIZE).ilog2() as u8,
            salt: [0; 32],
            slots: WipedVec::with_capacity(0),
            mac: [0; 32],
        };
        os::random(&mut header.salt)?;

        self.complete(header, &[], &Key::random(KEY_SIZE)?)
    }

    /// Starts a copy of a file, with our slots after its own. Those are bound to its preamble and its
    /// file key, so both stay. Our slots hold fresh nonces, so the MAC and the payload key are new.
    pub(crate) fn extend(&self, old: &Header, file_key: &Key) -> Result<(Header, Payload)> {
        self.check()?;
        if self.own.algorithm.is_some_and(|algorithm| algorithm != old.algorithm) {
            return Err(FileError::KeptAlgorithm.into());
        }
        if self.has_passphrase() && old.has_passphrase() {
            return Err(FileError::SecondPassphrase.into());
        }
        match old.slots.len() + self.slot_count() {
            ..=MAX_SLOTS => {
                let header = Header { slots: WipedVec::with_capacity(0), ..*old };
                self.complete(header, &old.slots, file_key)
            }
            count => Err(FileError::TooManySlots(count).into()),
        }
    }

    /// Gives `header` its slots and its MAC.
    fn complete(
        &self,
        mut header: Header,
        kept: &[Slot],
        file_key: &Key,
    ) -> Result<(Header, Payload)> {
        let preamble = header.preamble();
        let added = (self.keys.iter().map(|key| Wrapper::from_key(key)))
            .chain(self.passphrase.iter().map(|passphrase| Wrapper::for_passphrase(passphrase)))
            .chain(self.own.recipients.iter().map(Wrapper::for_recipient))
            .map(|wrapper| wrapper?.seal(&preamble, file_key));
        header.slots = kept.iter().cloned().map(Ok).chain(added).collect::<Result<_>>()?;
        header.mac = header_mac(file_key, &header, &self.aad)?;
        let payload = payload(file_key, &header)?;
        Ok((header, payload))
    }

    fn slot_count(&self) -> usize {
        self.keys.len() + self.passphrase.iter().len() + self.own.recipients.len()
    }
}

impl Unlock {
    /// Adds an identity to try.
    pub fn identity(mut self, identity: &Identity) -> Self {
        self.own.identities.push(identity.clone());
        self
    }

    /// Reports any mistake, without doing any work.
    pub fn check(&self) -> Result<()> {
        self.check_each()?;
        let kinds =
            [!self.keys.is_empty(), self.passphrase.is_some(), !self.own.identities.is_empty()];
        match kinds.into_iter().filter(|&given| given).count() {
            1 => Ok(()),
            _ => Err(FileError::NotOneSecret.into()),
        }
    }

    /// Fails unless it opens the file that has this header. The body may still be damaged.
    pub fn check_opens(&self, header: &Header) -> Result<()> {
        self.check()?;
        self.file_key(header).map(drop)
    }

    pub(crate) fn open(&self, header: &Header) -> Result<Payload> {
        payload(&self.file_key(header)?, header)
    }

    /// Finds the file key, and authenticates the header with it.
    pub(crate) fn file_key(&self, header: &Header) -> Result<Key> {
        let preamble = header.preamble();
        let mut keys =
            header.slots.iter().filter_map(|slot| self.try_slot(&preamble, slot).transpose());
        let file_key = keys.next().ok_or_else(|| {
            match self.has_passphrase() && header.has_passphrase() {
                true => FileError::WrongPassphrase,
                false => FileError::NoKeyFits { opens_with: header.opens_with() },
            }
        })??;
        if !constant_time_eq_32(&header_mac(&file_key, header, &self.aad)?, &header.mac) {
            return Err(FileError::WrongAad.into());
        }
        Ok(file_key)
    }

    fn try_slot(&self, preamble: &[u8], slot: &Slot) -> Result<Option<Key>> {
        let open = |wrapper: Wrapper| wrapper.open(preamble, slot);
        Ok(match (slot.kind, &self.passphrase) {
            (SlotKind::Key, _) => {
                self.keys.iter().find_map(|key| open(Wrapper::from_key(key).ok()?))
            }
            (SlotKind::Passphrase { salt, cost }, Some(passphrase)) => {
                open(Wrapper::from_passphrase(passphrase, salt, cost)?)
            }
            (SlotKind::Passphrase { .. }, None) => None,
            // An ephemeral key of low order is just another slot that does not open.
            (SlotKind::Recipient { ephemeral }, _) => (self.own.identities.iter())
                .find_map(|identity| open(Wrapper::from_identity(identity, &ephemeral).ok()?)),
        })
    }
}

fn header_mac(file_key: &[u8], header: &Header, aad: &[u8]) -> Result<[u8; 32]> {
    let key = derive_key("chacha20blake3 file v1 header mac", file_key, KEY_SIZE)?;
    let mut hasher = Zeroizing::new(blake3::Hasher::new_keyed(&key.as_chunks().0[0]));
    for part in [&header.authenticated_bytes(), aad] {
        hasher.update(&(part.len() as u64).to_be_bytes()).update(part);
    }
    Ok(hasher.finalize().into())
}

pub(crate) fn payload(file_key: &[u8], header: &Header) -> Result<Payload> {
    let material = Key::copy_of(&[file_key, &header.mac]);
    let key =
        derive_key("chacha20blake3 file v1 payload key", &material, header.algorithm.key_size())?;
    Ok(Payload::new(Cipher::with_algorithm(header.algorithm, &key)?, header))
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
