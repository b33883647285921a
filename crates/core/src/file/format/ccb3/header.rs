//! The bytes of a header.

use std::ops::RangeInclusive;

use constant_time_eq::constant_time_eq_32;
use zeroize::Zeroizing;

use super::slot::{HYBRID_LEN, SEALED_LEN, Slot};
use crate::aead::{Algorithm, KEY_SIZE};
use crate::file::format::passphrase::PassphraseCost;
use crate::file::format::slot_kind::SlotKind;
use crate::keys::{Key, derive_key};
use crate::runtime::error::{FileError, Result};
use crate::runtime::vec::WipedVec;

pub(crate) const MAGIC: &[u8; 8] = b"\x89CCB3\r\n\x1a";
const VERSION: u8 = 1;

pub(crate) const CHUNK_SHIFTS: RangeInclusive<u8> = 12..=20;
pub(crate) const MAX_SLOTS: usize = 64;

/// From kind 4 on, a slot states its own length. This is the most that it may state.
const MAX_SLOT_LEN: usize = 16 << 10;

#[derive(Debug)]
pub(crate) struct Header {
    pub algorithm: Algorithm,
    pub chunk_shift: u8,
    pub salt: [u8; 32],
    pub slots: WipedVec<Slot>,
    pub mac: [u8; 32],
}

pub(crate) enum Parsed {
    Whole(Header),
    /// The header has at least this many bytes.
    Incomplete(usize),
}

impl Header {
    /// Parses the start of a file that begins with [`MAGIC`].
    pub fn parse(bytes: &[u8]) -> Result<Parsed> {
        match (Parser { bytes, at: MAGIC.len() }).header() {
            Ok(header) => Ok(Parsed::Whole(header)),
            Err(Stop::Bad(error)) => Err(error.into()),
            Err(Stop::Short(len)) => Ok(Parsed::Incomplete(len)),
        }
    }

    pub fn preamble(&self) -> Vec<u8> {
        [&MAGIC[..], &[VERSION, self.algorithm.number(), self.chunk_shift], &self.salt].concat()
    }

    /// Encodes the header. There is only one valid encoding, so a parsed header gives back the bytes
    /// that were read.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = self.preamble();
        bytes.push(self.slots.len() as u8);
        self.slots.iter().for_each(|slot| bytes.extend(&slot.bytes));
        bytes.extend(self.mac);
        bytes
    }

    pub fn compute_mac(&self, file_key: &[u8], aad: &[u8]) -> Result<[u8; 32]> {
        let key = derive_key("chacha20blake3 file v1 header mac", file_key, KEY_SIZE)?;
        let mut hasher = Zeroizing::new(blake3::Hasher::new_keyed(&key.as_chunks().0[0]));
        let bytes = self.to_bytes();
        for part in [&bytes[..bytes.len() - self.mac.len()], aad] {
            hasher.update(&(part.len() as u64).to_be_bytes()).update(part);
        }
        Ok(hasher.finalize().into())
    }

    pub fn check_mac(&self, file_key: &[u8], aad: &[u8]) -> Result<()> {
        let is_good = constant_time_eq_32(&self.compute_mac(file_key, aad)?, &self.mac);
        if is_good { Ok(()) } else { Err(FileError::WrongAad.into()) }
    }

    pub fn payload_key(&self, file_key: &[u8]) -> Result<Key> {
        let material = Key::copy_of(&[file_key, &self.mac]);
        derive_key("chacha20blake3 file v1 payload key", &material, self.algorithm.key_size())
    }
}

struct Parser<'a> {
    bytes: &'a [u8],
    at: usize,
}

enum Stop {
    Short(usize),
    Bad(FileError),
}

impl Parser<'_> {
    fn header(&mut self) -> Result<Header, Stop> {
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
        let slots: WipedVec<_> = (0..count).map(|_| self.slot()).collect::<Result<_, _>>()?;
        if slots.iter().filter(|slot| slot.kind.is_passphrase()).count() > 1 {
            return bad("there may be only one passphrase slot");
        }
        Ok(Header { algorithm, chunk_shift, salt, slots, mac: self.array()? })
    }

    fn slot(&mut self) -> Result<Slot, Stop> {
        let start = self.at;
        let (kind, rest) = match self.array()? {
            [0] => return bad("no kind of key slot has the number 0"),
            [1] => (SlotKind::Key, SEALED_LEN),
            [2] => {
                let (salt, memory, [passes, lanes]) = (self.array()?, self.array()?, self.array()?);
                let cost = PassphraseCost { memory_kib: u32::from_be_bytes(memory), passes, lanes };
                if !cost.is_allowed() {
                    return bad("Argon2 may use 1 MiB to 1 GiB, 1 to 10 passes and 1 to 16 lanes");
                }
                (SlotKind::Passphrase { salt, cost }, SEALED_LEN)
            }
            [3] => (SlotKind::Recipient { ephemeral: self.array()? }, SEALED_LEN),
            [kind] => match (kind, u16::from_be_bytes(self.array()?).into()) {
                (4, HYBRID_LEN) => (SlotKind::PostQuantum, HYBRID_LEN),
                (4, _) => return bad("a post-quantum slot has the wrong length"),
                (_, len @ ..=MAX_SLOT_LEN) => (SlotKind::Unknown, len),
                _ => return bad("a key slot may have at most 16 KiB"),
            },
        };
        self.take(rest)?;
        Ok(Slot { kind, bytes: self.bytes[start..self.at].into() })
    }

    fn array<const N: usize>(&mut self) -> Result<[u8; N], Stop> {
        Ok(self.take(N)?.try_into().expect("it has that length"))
    }

    fn take(&mut self, len: usize) -> Result<&[u8], Stop> {
        self.at += len;
        self.bytes.get(self.at - len..self.at).ok_or(Stop::Short(self.at))
    }
}

fn bad<T>(why: &'static str) -> Result<T, Stop> {
    Err(Stop::Bad(FileError::BadHeader(why)))
}
