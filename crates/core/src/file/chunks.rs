//! The body: runs of chunks, sealed and opened.

use super::scratch::Scratch;
use super::{FileError, Header};
use crate::os::Process;
use crate::threads::{MIN_SHARE, Plan};
use crate::{Cipher, NONCE_SIZE, Nonce, Result};

/// The cipher of one file's body.
pub(super) struct Payload {
    /// Boxed, so that moving a reader or writer leaves no copy of the key behind.
    cipher: Box<Cipher>,
    pub chunk_size: usize,
    pub header_size: u64,
    owner: Process,
}

impl Payload {
    pub fn new(cipher: Cipher, header: &Header) -> Self {
        let (chunk_size, header_size) = (header.chunk_size(), header.size() as u64);
        Self { cipher: cipher.into(), chunk_size, header_size, owner: Process::current() }
    }

    /// The length of a whole chunk in the file.
    pub fn stride(&self) -> usize {
        self.chunk_size + self.cipher.tag_size()
    }

    /// Where a chunk starts in the file.
    pub fn offset(&self, index: u64) -> u64 {
        self.header_size.saturating_add(index.saturating_mul(self.stride() as u64))
    }

    /// Parent and child would seal different chunks under the same nonces.
    pub fn check_not_forked(&self) -> Result<()> {
        self.owner.check_not_forked()
    }

    fn nonce(&self, place: Place) -> Nonce {
        let mut nonce = [0; NONCE_SIZE];
        nonce[NONCE_SIZE - 9..NONCE_SIZE - 1].copy_from_slice(&place.index.to_be_bytes());
        nonce[NONCE_SIZE - 1] = place.last.into();
        Nonce::new(&nonce[NONCE_SIZE - self.cipher.nonce_size()..])
    }

    fn open(&self, place: Place, chunk: &[u8], out: &mut [u8]) -> Result<usize> {
        match self.cipher.decrypt_into(&self.nonce(place), chunk, b"", out) {
            // Only an empty file has an empty chunk.
            Ok(len) if len > 0 || place.index == 0 => Ok(len),
            _ => Err(FileError::Damaged { at: self.offset(place.index) }.into()),
        }
    }
}

/// Where a run of chunks lies in the body: the index of its first, and whether it ends the file.
#[derive(Clone, Copy, Default)]
pub(super) struct Place {
    pub index: u64,
    pub last: bool,
}

/// What is done to each chunk.
pub(super) enum Transform {
    Seal(Payload),
    Open(Payload),
    /// The two payloads have the same chunk size.
    Reseal(Payload, Payload),
}

impl Transform {
    /// The file that is read, or else the one that is written.
    pub fn payload(&self) -> &Payload {
        match self {
            Self::Seal(payload) | Self::Open(payload) | Self::Reseal(payload, _) => payload,
        }
    }

    /// The length of a whole chunk before and after.
    pub fn strides(&self) -> (usize, usize) {
        match self {
            Self::Seal(new) => (new.chunk_size, new.stride()),
            Self::Open(old) => (old.stride(), old.chunk_size),
            Self::Reseal(old, new) => (old.stride(), new.stride()),
        }
    }

    /// Replaces `out` with the result of each chunk of `input` up to the first that fails.
    /// `input` is whole chunks, unless it ends the file. With `share`, threads share the work.
    pub fn apply(&self, place: Place, input: &[u8], out: &mut Scratch, share: bool) -> Result<()> {
        let (before, after) = self.strides();
        let count = input.len().div_ceil(before).max(place.last.into());
        // A short last chunk needs no more room than its own length and a tag.
        let room = out.resize((count * after).min(input.len() + count * crate::TAG_SIZE));
        let chunks = (0..count).zip(room.chunks_mut(after)).map(|(i, out)| {
            let place = Place { index: place.index + i as u64, last: place.last && i + 1 == count };
            (place, &input[i * before..input.len().min((i + 1) * before)], out)
        });
        let apply = |(place, chunk, out)| self.apply_one(place, chunk, out);

        let mut len = 0;
        let add = |result: Result<usize>| result.map(|chunk_len| len += chunk_len);
        let result = match input.len() / (2 * MIN_SHARE) {
            limit @ 2.. if share => {
                Plan::at_most(limit).map(chunks, apply).drain().try_for_each(add)
            }
            _ => chunks.map(apply).try_for_each(add),
        };
        out.resize(len);
        result
    }

    fn apply_one(&self, place: Place, chunk: &[u8], out: &mut [u8]) -> Result<usize> {
        match self {
            Self::Open(old) => old.open(place, chunk, out),
            Self::Seal(new) => {
                new.check_not_forked()?;
                new.cipher.encrypt_into(&new.nonce(place), chunk, b"", out)
            }
            Self::Reseal(old, new) => {
                new.check_not_forked()?;
                let len = old.open(place, chunk, out)?;
                new.cipher.encrypt_in_place(&new.nonce(place), out, len, b"")
            }
        }
    }
}
