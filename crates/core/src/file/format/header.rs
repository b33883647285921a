//! The bytes of a header.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use super::passphrase::PassphraseCost;
use super::slot::{SEALED_LEN, Slot, SlotKind};
use crate::aead::Algorithm;
use crate::runtime::error::{FileError, Result};
use crate::runtime::vec::WipedVec;

const MAGIC: &[u8; 8] = b"\x89CCB3\r\n\x1a";
const VERSION: u8 = 1;

pub(super) const CHUNK_SHIFTS: RangeInclusive<u8> = 12..=20;
pub(super) const MAX_SLOTS: usize = 64;

const BEFORE_SLOTS: usize = 44;
const SHORTEST_SLOT: usize = 1 + SEALED_LEN;
const MAC_LEN: usize = 32;

/// What a file says about itself. **None of it is authenticated** until a key has opened the file.
#[derive(Debug)]
pub struct Header {
    pub(super) algorithm: Algorithm,
    pub(super) chunk_shift: u8,
    pub(super) salt: [u8; 32],
    pub(super) slots: WipedVec<Slot>,
    pub(super) mac: [u8; 32],
}

pub(crate) enum Parsed {
    Whole(Header),
    /// The header has at least this many more bytes.
    Incomplete(usize),
}

impl Header {
    /// Parses the start of a file. `at_end` says that no more will come.
    pub(crate) fn parse(bytes: &[u8], at_end: bool) -> Result<Parsed> {
        let mut parser = Parser { rest: bytes, least_len: BEFORE_SLOTS + SHORTEST_SLOT + MAC_LEN };
        match parser.header() {
            Ok(header) => Ok(Parsed::Whole(header)),
            Err(Stop::Bad(error)) => Err(error.into()),
            Err(Stop::Short) if !at_end => Ok(Parsed::Incomplete(parser.least_len - bytes.len())),
            Err(Stop::Short) if bytes.len() < MAGIC.len() => Err(FileError::NotEncrypted.into()),
            Err(Stop::Short) => Err(FileError::Damaged { at: bytes.len() as u64 }.into()),
        }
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

    /// Whether one of them is a passphrase.
    pub fn has_passphrase(&self) -> bool {
        self.slots().any(|kind| matches!(kind, SlotKind::Passphrase { .. }))
    }

    /// Their kinds in words, such as "a key or a passphrase".
    pub fn opens_with(&self) -> String {
        let name = |kind| match kind {
            SlotKind::Key => "a key",
            SlotKind::Passphrase { .. } => "a passphrase",
            SlotKind::Recipient { .. } => "an identity",
        };
        Vec::from_iter(self.slots().map(name).collect::<BTreeSet<_>>()).join(" or ")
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
        [&MAGIC[..], &[VERSION, self.algorithm.number(), self.chunk_shift], &self.salt].concat()
    }

    /// Everything but the MAC. A header has only one encoding, so this is what was read.
    pub(super) fn authenticated_bytes(&self) -> Vec<u8> {
        let mut bytes = self.preamble();
        bytes.push(self.slots.len() as u8);
        for slot in self.slots.iter() {
            bytes.extend(slot.kind.prefix());
            bytes.extend(slot.sealed);
        }
        bytes
    }

    pub(crate) fn to_bytes(&self) -> Vec<u8> {
        [&self.authenticated_bytes(), &self.mac[..]].concat()
    }
}

struct Parser<'a> {
    rest: &'a [u8],
    /// The shortest that the header can be, by what has been parsed.
    least_len: usize,
}

enum Stop {
    Short,
    Bad(FileError),
}

impl Parser<'_> {
    fn header(&mut self) -> Result<Header, Stop> {
        if !MAGIC.starts_with(&self.rest[..self.rest.len().min(MAGIC.len())]) {
            return Err(Stop::Bad(FileError::NotEncrypted));
        }
        self.array::<{ MAGIC.len() }>()?;
        match self.array()? {
            [VERSION] => {}
            [0] => return bad("version 0"),
            [version] => return Err(Stop::Bad(FileError::NewerVersion(version))),
        }
        let [number, chunk_shift] = self.array()?;
        let Some(algorithm) = Algorithm::with_number(number) else {
            return bad("unknown algorithm");
        };
        if !CHUNK_SHIFTS.contains(&chunk_shift) {
            return bad("chunks must be 4 KiB to 1 MiB");
        }
        let (salt, [count]) = (self.array()?, self.array()?);
        if !(1..=MAX_SLOTS).contains(&count.into()) {
            return bad("there must be 1 to 64 key slots");
        }
        self.least_len += (usize::from(count) - 1) * SHORTEST_SLOT;
        let slots: WipedVec<_> = (0..count).map(|_| self.slot()).collect::<Result<_, _>>()?;
        if slots.iter().filter(|slot| matches!(slot.kind, SlotKind::Passphrase { .. })).count() > 1
        {
            return bad("there may be only one passphrase slot");
        }
        Ok(Header { algorithm, chunk_shift, salt, slots, mac: self.array()? })
    }

    fn slot(&mut self) -> Result<Slot, Stop> {
        let kind = match self.array()? {
            [1] => SlotKind::Key,
            [2] => {
                let (salt, memory, [passes, lanes]) =
                    (self.parameter()?, self.parameter()?, self.parameter()?);
                let cost = PassphraseCost { memory_kib: u32::from_be_bytes(memory), passes, lanes };
                if !cost.is_allowed() {
                    return bad("Argon2 may use 1 MiB to 1 GiB, 1 to 10 passes and 1 to 16 lanes");
                }
                SlotKind::Passphrase { salt, cost }
            }
            [3] => SlotKind::Recipient { ephemeral: self.parameter()? },
            _ => return bad("unknown kind of key slot"),
        };
        Ok(Slot { kind, sealed: self.array::<SEALED_LEN>()? })
    }

    fn parameter<const N: usize>(&mut self) -> Result<[u8; N], Stop> {
        self.least_len += N;
        self.array()
    }

    fn array<const N: usize>(&mut self) -> Result<[u8; N], Stop> {
        let (&array, rest) = self.rest.split_first_chunk().ok_or(Stop::Short)?;
        self.rest = rest;
        Ok(array)
    }
}

fn bad<T>(why: &'static str) -> Result<T, Stop> {
    Err(Stop::Bad(FileError::BadHeader(why)))
}
