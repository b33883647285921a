//! From a [`Lock`] to a new file's header and payload.

use super::chunks::Payload;
use super::header::{Fields, Header};
use super::secrets::Lock;
use super::slot_kind::Strength;
use super::{age, ccb3};
use crate::aead::KEY_SIZE;
use crate::keys::{Format, Key};
use crate::runtime::error::{FileError, Result};
use crate::runtime::os;
use crate::runtime::vec::WipedVec;

const DEFAULT_CHUNK_SIZE: usize = 64 << 10;

impl Lock {
    /// Reports any mistake, without doing any work.
    pub fn check(&self) -> Result<()> {
        self.check_for(self.own.format.unwrap_or_default(), None)
    }

    /// Like [`check`](Self::check), for rekeying. Unless a format is set, the new file keeps that of
    /// the old one, which has not been read yet, so a lock that suits either format passes.
    pub(crate) fn check_for_rekeying(&self) -> Result<()> {
        let suits_age = || self.own.format.is_none() && self.check_for(Format::Age, None).is_ok();
        self.check().or_else(|error| if suits_age() { Ok(()) } else { Err(error) })
    }

    /// Checks the lock for a file in `format`. `kept` is the header of an old file whose slots will be
    /// kept beside the new ones.
    fn check_for(&self, format: Format, kept: Option<&Header>) -> Result<()> {
        self.check_each()?;
        let own = self.keys.len() + self.passphrase.iter().len() + self.own.recipients.len();
        let count = own + kept.map_or(0, |header| header.slots().count());
        let most = if format == Format::Age { age::MAX_STANZAS } else { ccb3::MAX_SLOTS };
        let has_passphrase = self.has_passphrase() || kept.is_some_and(Header::has_passphrase);
        let is_allowed = |size| ccb3::CHUNK_SHIFTS.map(|shift| 1 << shift).any(|x| x == size);
        let mistake = match self.own.chunk_size {
            _ if own == 0 => FileError::NoLock,
            _ if count > most => FileError::TooManySlots(count),
            Some(size) if !is_allowed(size) => FileError::ChunkSize(size),
            _ if self.mixes_recipients(kept) => FileError::MixedRecipients,
            _ if self.may_mix_recipients(kept) => FileError::UnknownBesideRecipient,
            _ if format == Format::Ccb3 => return Ok(()),
            _ if !self.keys.is_empty() => FileError::NotInAge("symmetric keys"),
            _ if !self.aad.is_empty() => FileError::NotInAge("aad"),
            _ if self.own.algorithm.is_some_and(|algorithm| algorithm != age::ALGORITHM) => {
                FileError::NotInAge("algorithm other than chacha20-poly1305")
            }
            Some(size) if size != age::CHUNK_SIZE => {
                FileError::NotInAge("chunk size other than 65536")
            }
            _ if has_passphrase && count > 1 => {
                FileError::NotInAge("passphrase beside another key")
            }
            _ => return Ok(()),
        };
        Err(mistake.into())
    }

    /// Whether the file would have both a post-quantum and a classical public key.
    fn mixes_recipients(&self, kept: Option<&Header>) -> bool {
        let has = |kind| self.adds(kind) || kept.is_some_and(|old| old.has(kind));
        has(Strength::PostQuantum) && has(Strength::Classical)
    }

    /// Whether we would add the first public key of its kind beside a slot that we do not know. That
    /// slot could be of the other kind.
    fn may_mix_recipients(&self, kept: Option<&Header>) -> bool {
        kept.is_some_and(|old| {
            let is_new = |kind| self.adds(kind) && !old.has(kind);
            old.has(Strength::Unknown)
                && (is_new(Strength::PostQuantum) || is_new(Strength::Classical))
        })
    }

    fn adds(&self, kind: Strength) -> bool {
        self.own.recipients.iter().any(|recipient| match recipient.is_post_quantum() {
            true => kind == Strength::PostQuantum,
            false => kind == Strength::Classical,
        })
    }

    /// Starts a file under a fresh file key. `replacing` is the header of a file being rekeyed.
    pub(crate) fn create(&self, replacing: Option<&Header>) -> Result<(Header, Payload)> {
        let format = self.own.format.or(replacing.map(Header::format)).unwrap_or_default();
        self.check_for(format, None)?;
        if format == Format::Age {
            let file_key = Key::random(age::FILE_KEY_LEN)?;
            return self.finish(self.age_header(&[], &file_key)?, &file_key, replacing);
        }
        // An age file had no choice of algorithm, so there is none to keep.
        let old = replacing.filter(|old| old.format() == format);
        let algorithm =
            self.own.algorithm.or(self.own.ring_algorithm).or(old.map(Header::algorithm));
        let chunk_size = self.own.chunk_size.or(old.map(Header::chunk_size));
        let mut header = ccb3::Header {
            algorithm: algorithm.unwrap_or_default(),
            chunk_shift: chunk_size.unwrap_or(DEFAULT_CHUNK_SIZE).ilog2() as u8,
            salt: [0; 32],
            slots: WipedVec::with_capacity(0),
            mac: [0; 32],
        };
        os::random(&mut header.salt)?;
        let file_key = Key::random(KEY_SIZE)?;
        self.finish(self.our_header(header, &[], &file_key)?, &file_key, replacing)
    }

    /// Starts a copy of a file, with this lock's slots added after the old ones. The old slots are
    /// bound to the file key and, in our format, to the preamble, so neither can change. The payload
    /// key is still new: it depends on the nonces of the new slots, or on the fresh nonce in age's
    /// header.
    pub(crate) fn extend(&self, old: &Header, file_key: &Key) -> Result<(Header, Payload)> {
        if self.own.format.is_some_and(|format| format != old.format())
            || self.own.chunk_size.is_some_and(|size| size != old.chunk_size())
        {
            return Err(FileError::KeptFormat.into());
        }
        if self.own.algorithm.is_some_and(|algorithm| algorithm != old.algorithm()) {
            return Err(FileError::KeptAlgorithm.into());
        }
        if self.has_passphrase() && old.has_passphrase() {
            return Err(FileError::SecondPassphrase.into());
        }
        self.check_for(old.format(), Some(old))?;
        let fields = match &old.fields {
            Fields::Age(old) => self.age_header(&old.stanzas, file_key)?,
            Fields::Ccb3(old) => {
                let header = ccb3::Header { slots: WipedVec::with_capacity(0), ..*old };
                self.our_header(header, &old.slots, file_key)?
            }
        };
        self.finish(fields, file_key, Some(old))
    }

    /// Gives `header` its slots and its MAC.
    fn our_header(
        &self,
        mut header: ccb3::Header,
        kept: &[ccb3::Slot],
        file_key: &Key,
    ) -> Result<Fields> {
        use ccb3::Wrapper;
        let preamble = header.preamble();
        let added = (self.keys.iter().map(|key| Wrapper::from_key(key)))
            .chain(self.passphrase.iter().map(|passphrase| Wrapper::for_passphrase(passphrase)))
            .chain(self.own.recipients.iter().map(Wrapper::for_recipient))
            .map(|wrapper| wrapper?.seal(&preamble, file_key));
        header.slots = kept.iter().cloned().map(Ok).chain(added).collect::<Result<_>>()?;
        header.mac = header.compute_mac(file_key, &self.aad)?;
        Ok(Fields::Ccb3(header))
    }

    fn age_header(&self, kept: &[age::Stanza], file_key: &Key) -> Result<Fields> {
        use age::Stanza;
        let stanzas = (kept.iter().cloned().map(Ok))
            .chain(
                self.passphrase
                    .iter()
                    .map(|passphrase| Stanza::for_passphrase(passphrase, file_key)),
            )
            .chain(self.own.recipients.iter().map(|key| Stanza::for_recipient(key, file_key)));
        age::Header::new(stanzas.collect::<Result<_>>()?, file_key).map(Fields::Age)
    }

    fn finish(
        &self,
        fields: Fields,
        file_key: &Key,
        old: Option<&Header>,
    ) -> Result<(Header, Payload)> {
        let header =
            Header::new(fields, self.own.armor.unwrap_or(old.is_some_and(Header::is_armored)));
        Payload::new(&header, file_key).map(|payload| (header, payload))
    }
}
