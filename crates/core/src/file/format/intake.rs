//! The start of a file as it arrives, until its header is whole.

use super::header::{Fields, Header, Taken};
use super::unarmor::Unarmor;
use super::{age, ccb3};
use crate::runtime::error::{FileError, Result};
use crate::runtime::scratch::Scratch;
use crate::runtime::vec;

/// Each read may be a request to a server, so we make few. The first read is enough for most headers.
/// The second is enough for any header with up to 64 slots of the kinds that we write.
const FIRST_READ: usize = 4 << 10;
const LATER_READS: usize = 160 << 10;

/// We give up after this many bytes, which is more than the longest header takes in armor.
const MAX_TAKEN: usize = 3 << 20;

#[derive(Default)]
pub(crate) struct Intake {
    taken: Scratch,
    /// A file that starts like neither format is taken to be armored. This holds its decoder, and the
    /// bytes decoded so far.
    armored: Option<(Unarmor, Scratch)>,
    /// How many bytes of `taken` have been passed to the armor's decoder.
    decoded: usize,
    at_end: bool,
    /// Our header is not parsed again until it has this many bytes.
    least_len: usize,
    scanner: age::Scanner,
}

impl Intake {
    /// How many bytes to ask for.
    pub fn wanted(&self) -> usize {
        if self.taken.len() < FIRST_READ { FIRST_READ } else { LATER_READS }
    }

    pub fn space(&mut self, len: usize) -> Result<&mut [u8]> {
        self.taken.spare(len)
    }

    /// Notes that `len` bytes have been put in the space. 0 means the end.
    pub fn received(&mut self, len: usize) {
        self.taken.advance(len);
        self.at_end = len == 0;
    }

    /// The header, or `None` if it needs more bytes.
    pub fn header(&mut self) -> Result<Option<Header>> {
        self.unarmor()?;
        let Self { taken, armored, least_len, scanner, .. } = self;
        let bytes: &[u8] = armored.as_ref().map_or(taken, |(_, bytes)| bytes);
        let fields = if bytes.starts_with(age::MAGIC) {
            scanner.parse(bytes)?.map(Fields::Age)
        } else if bytes.starts_with(ccb3::MAGIC) {
            parse_ours(bytes, least_len)?.map(Fields::Ccb3)
        } else if !age::MAGIC.starts_with(bytes) && !ccb3::MAGIC.starts_with(bytes) {
            return Err(FileError::NotEncrypted.into());
        } else {
            None
        };
        let armor = armored.as_ref().map(|(armor, _)| armor);
        let Some(fields) = fields else {
            return match armor.and_then(Unarmor::fault) {
                Some(fault) => Err(fault),
                None if !self.at_end && taken.len() <= MAX_TAKEN => Ok(None),
                None if bytes.len() < ccb3::MAGIC.len() => Err(FileError::NotEncrypted.into()),
                None => Err(FileError::Damaged { at: bytes.len() as u64 }.into()),
            };
        };

        let mut header = Header::new(fields, armor.is_some());
        if armor.is_some_and(|armor| armor.format != header.format()) {
            return Err(FileError::BadArmor("its BEGIN line names the other format").into());
        }
        header.taken = Taken {
            bytes: vec::concat(&[taken])?,
            body: vec::concat(&[&bytes[header.size()..]])?,
            armor: armor.map(Unarmor::try_clone).transpose()?,
        };
        Ok(Some(header))
    }

    fn unarmor(&mut self) -> Result<()> {
        if self.taken.first().is_none_or(|first| [age::MAGIC[0], ccb3::MAGIC[0]].contains(first)) {
            return Ok(());
        }
        let (armor, bytes) =
            self.armored.get_or_insert_with(|| (Unarmor::new(), Scratch::default()));
        let new = &self.taken[self.decoded..];
        if !new.is_empty() || self.at_end {
            armor.space(new.len())?.copy_from_slice(new);
            armor.received(new.len(), bytes);
            self.decoded = self.taken.len();
        }
        Ok(())
    }
}

fn parse_ours(bytes: &[u8], least_len: &mut usize) -> Result<Option<ccb3::Header>> {
    if bytes.len() >= *least_len {
        match ccb3::Header::parse(bytes)? {
            ccb3::Parsed::Whole(header) => return Ok(Some(header)),
            ccb3::Parsed::Incomplete(len) => *least_len = len,
        }
    }
    Ok(None)
}
