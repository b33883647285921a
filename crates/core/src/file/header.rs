//! The bytes of a header.

use std::io::{self, Read};
use std::ops::RangeInclusive;

use super::FileError;
use super::slot::{PassphraseCost, SEALED_LEN, Slot, SlotKind};
use crate::wiped_vec::WipedVec;
use crate::{Algorithm, Result};

const MAGIC: &[u8; 8] = b"\x89CCB3\r\n\x1a";
const VERSION: u8 = 1;

/// An algorithm's number is its place here, from 1.
const ALGORITHMS: [Algorithm; 6] = [
    Algorithm::ChaCha20Blake3,
    Algorithm::ChaCha20Poly1305,
    Algorithm::XChaCha20Poly1305,
    Algorithm::Aes256Gcm,
    Algorithm::Aes128Gcm,
    Algorithm::Aes256GcmSiv,
];

pub(super) const CHUNK_SHIFTS: RangeInclusive<u8> = 12..=20;
pub(super) const MAX_SLOTS: usize = 64;

/// What a file says about itself. **None of it is authenticated** until a key has opened the file.
#[derive(Debug)]
pub struct Header {
    pub(super) algorithm: Algorithm,
    pub(super) chunk_shift: u8,
    pub(super) salt: [u8; 32],
    pub(super) slots: WipedVec<Slot>,
    pub(super) mac: [u8; 32],
}

impl Header {
    /// Reads a header, and nothing past it.
    pub fn read(mut source: impl Read) -> Result<Self> {
        Self::resume(&mut source, &mut Vec::new())
    }

    /// Like [`Self::read`], but can be called again after `WouldBlock`, with the same `seen`.
    pub(super) fn resume(source: &mut impl Read, seen: &mut Vec<u8>) -> Result<Self> {
        Parser { source, seen, position: 0 }.header()
    }

    /// The format version.
    pub fn version(&self) -> u8 {
        VERSION
    }

    /// The cipher of the body.
    pub fn algorithm(&self) -> Algorithm {
        self.algorithm
    }

    /// The bytes of plaintext in each chunk but the last.
    pub fn chunk_size(&self) -> usize {
        1 << self.chunk_shift
    }

    /// The ways to open the file.
    pub fn slots(&self) -> impl Iterator<Item = SlotKind> {
        self.slots.iter().map(|slot| slot.kind)
    }

    /// The length of the header, in bytes.
    pub fn size(&self) -> usize {
        self.to_bytes().len()
    }

    /// The length of the plaintext in a file of `file_size` bytes, if a whole file can be that long.
    pub fn plaintext_size(&self, file_size: u64) -> Option<u64> {
        let (chunk, tag) = (self.chunk_size() as u64, self.algorithm.tag_size() as u64);
        let body = file_size.checked_sub(self.size() as u64)?;
        let before_last = body.checked_sub(1)? / (chunk + tag);
        let last = (body - before_last * (chunk + tag)).checked_sub(tag)?;
        (last > 0 || before_last == 0).then_some(before_last * chunk + last)
    }

    pub(super) fn preamble(&self) -> Vec<u8> {
        let place = ALGORITHMS.iter().position(|&algorithm| algorithm == self.algorithm);
        let number = place.expect("every algorithm has a number") as u8 + 1;
        [&MAGIC[..], &[VERSION, number, self.chunk_shift], &self.salt].concat()
    }

    /// Everything but the MAC. A header has only one encoding, so this is what was read.
    pub(super) fn authenticated_bytes(&self) -> Vec<u8> {
        let mut bytes = self.preamble();
        bytes.push(self.slots.len() as u8);
        for slot in self.slots.iter() {
            bytes.extend(slot_prefix(&slot.kind));
            bytes.extend(slot.sealed);
        }
        bytes
    }

    pub(super) fn to_bytes(&self) -> Vec<u8> {
        [&self.authenticated_bytes(), &self.mac[..]].concat()
    }
}

/// A slot's kind and parameters.
pub(super) fn slot_prefix(kind: &SlotKind) -> Vec<u8> {
    match kind {
        SlotKind::Key => vec![1],
        SlotKind::Passphrase { salt, cost } => {
            [&[2], &salt[..], &cost.memory_kib.to_be_bytes(), &[cost.passes, cost.lanes]].concat()
        }
        SlotKind::Recipient { ephemeral } => [&[3], &ephemeral[..]].concat(),
    }
}

struct Parser<'a, R> {
    source: &'a mut R,
    seen: &'a mut Vec<u8>,
    position: usize,
}

impl<R: Read> Parser<'_, R> {
    fn header(&mut self) -> Result<Header> {
        if self.up_to(MAGIC.len())? != MAGIC {
            return Err(FileError::NotEncrypted.into());
        }
        match self.array()? {
            [VERSION] => {}
            [0] => return bad("version 0"),
            [version] => return Err(FileError::NewerVersion(version).into()),
        }
        let [number, chunk_shift] = self.array()?;
        let Some(&algorithm) = ALGORITHMS.get(usize::from(number.wrapping_sub(1))) else {
            return bad("unknown algorithm");
        };
        if !CHUNK_SHIFTS.contains(&chunk_shift) {
            return bad("chunks must be 4 KiB to 1 MiB");
        }
        let (salt, [count]) = (self.array()?, self.array()?);
        if !(1..=MAX_SLOTS).contains(&count.into()) {
            return bad("there must be 1 to 64 key slots");
        }
        let slots: WipedVec<_> = (0..count).map(|_| self.slot()).collect::<Result<_>>()?;
        if slots.iter().filter(|slot| matches!(slot.kind, SlotKind::Passphrase { .. })).count() > 1
        {
            return bad("there may be only one passphrase slot");
        }
        Ok(Header { algorithm, chunk_shift, salt, slots, mac: self.array()? })
    }

    fn slot(&mut self) -> Result<Slot> {
        let kind = match self.array()? {
            [1] => SlotKind::Key,
            [2] => {
                let (salt, memory, [passes, lanes]) = (self.array()?, self.array()?, self.array()?);
                let cost = PassphraseCost { memory_kib: u32::from_be_bytes(memory), passes, lanes };
                if !cost.is_allowed() {
                    return bad("Argon2 may use 1 MiB to 1 GiB, 1 to 10 passes and 1 to 16 lanes");
                }
                SlotKind::Passphrase { salt, cost }
            }
            [3] => SlotKind::Recipient { ephemeral: self.array()? },
            _ => return bad("unknown kind of key slot"),
        };
        Ok(Slot { kind, sealed: self.array::<SEALED_LEN>()? })
    }

    fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        let bytes = self.up_to(N)?.try_into().ok();
        Ok(bytes.ok_or(FileError::Damaged { at: self.position as u64 })?)
    }

    /// The next `len` bytes, or fewer at the end of the file.
    fn up_to(&mut self, len: usize) -> io::Result<&[u8]> {
        let (start, end) = (self.position, self.position + len);
        let missing = end.saturating_sub(self.seen.len());
        self.source.take(missing as u64).read_to_end(self.seen)?;
        self.position = end.min(self.seen.len());
        Ok(&self.seen[start..self.position])
    }
}

fn bad<T>(why: &'static str) -> Result<T> {
    Err(FileError::BadHeader(why).into())
}
