//! The body: runs of chunks, encrypted and decrypted.

use std::sync::Arc;

use super::header::{Fields, Header};
use crate::aead::{MAX_NONCE_SIZE, MAX_TAG_SIZE, Nonce};
use crate::message::Cipher;
use crate::runtime::error::{FileError, Result};
use crate::runtime::foreign::Source;
use crate::runtime::os::Process;
use crate::runtime::scratch::Scratch;
use crate::runtime::threads::{MIN_SHARE, Plan};

/// The cipher of one file's body.
#[derive(Clone)]
pub(crate) struct Payload {
    /// On the heap, so that moving a reader or writer leaves no copy of the key behind.
    cipher: Arc<Cipher>,
    pub chunk_size: usize,
    pub header_size: u64,
    owner: Process,
}

impl Payload {
    pub fn new(header: &Header, file_key: &[u8]) -> Result<Self> {
        let key = match &header.fields {
            Fields::Ccb3(header) => header.payload_key(file_key)?,
            Fields::Age(header) => header.payload_key(file_key),
        };
        let cipher = Cipher::with_algorithm(header.algorithm(), &key)?.into();
        let (chunk_size, header_size) = (header.chunk_size(), header.size() as u64);
        Ok(Self { cipher, chunk_size, header_size, owner: Process::current() })
    }

    /// The length of a whole chunk in the file.
    pub fn stride(&self) -> usize {
        self.chunk_size + self.cipher.tag_size()
    }

    /// Where a chunk starts in the file.
    pub fn offset(&self, index: u64) -> u64 {
        self.header_size.saturating_add(index.saturating_mul(self.stride() as u64))
    }

    /// Fails in a forked child, which would encrypt other chunks than its parent under the same nonces.
    #[inline]
    pub fn check_not_forked(&self) -> Result<()> {
        self.owner.check_not_forked()
    }

    fn nonce(&self, place: Place) -> Nonce {
        let mut nonce = [0; MAX_NONCE_SIZE];
        nonce[MAX_NONCE_SIZE - 9..MAX_NONCE_SIZE - 1].copy_from_slice(&place.index.to_be_bytes());
        nonce[MAX_NONCE_SIZE - 1] = place.last.into();
        Nonce::new(&nonce[MAX_NONCE_SIZE - self.cipher.nonce_size()..])
    }

    fn decrypt(&self, place: Place, chunk: Source<'_>, out: &mut [u8]) -> Result<usize> {
        match self.cipher.decrypt_into(&self.nonce(place), chunk, b"", out) {
            // Only an empty file has an empty chunk.
            Ok(len) if len > 0 || place.index == 0 => Ok(len),
            _ => Err(FileError::Damaged { at: self.offset(place.index) }.into()),
        }
    }
}

/// Where a run of chunks lies in the body: the index of its first, and whether it ends the file.
#[derive(Clone, Copy, Default)]
pub(crate) struct Place {
    pub index: u64,
    pub last: bool,
}

impl Place {
    /// When the chunk size changes, `self` is the place of one large chunk, which holds `count` small
    /// ones, or `per_unit` if it is full. This returns the place of small chunk `i` among them.
    fn part(self, per_unit: usize, i: usize, count: usize) -> Self {
        Self { index: self.index * per_unit as u64 + i as u64, last: self.last && i + 1 == count }
    }
}

/// What is done to each chunk.
pub(crate) enum Transform {
    Encrypt(Payload),
    Decrypt(Payload),
    /// From an old file to a new one. If their chunk sizes differ, the work is done in units of the
    /// larger size, and each unit holds several of the smaller chunks.
    Reencrypt(Payload, Payload),
}

impl Transform {
    /// The file that is read, or else the one that is written.
    #[inline]
    pub fn payload(&self) -> &Payload {
        match self {
            Self::Encrypt(payload) | Self::Decrypt(payload) | Self::Reencrypt(payload, _) => {
                payload
            }
        }
    }

    /// The plaintext in a whole chunk.
    pub fn chunk_size(&self) -> usize {
        match self {
            Self::Encrypt(payload) | Self::Decrypt(payload) => payload.chunk_size,
            Self::Reencrypt(old, new) => old.chunk_size.max(new.chunk_size),
        }
    }

    /// The length of a whole chunk in the input, and in the output.
    pub fn strides(&self) -> (usize, usize) {
        match self {
            Self::Encrypt(new) => (new.chunk_size, new.stride()),
            Self::Decrypt(old) => (old.stride(), old.chunk_size),
            Self::Reencrypt(old, new) => {
                let stride = |file: &Payload| self.chunk_size() / file.chunk_size * file.stride();
                (stride(old), stride(new))
            }
        }
    }

    /// Appends to `out` the result of each chunk of `input`, up to the first that fails. The two
    /// parts of `input` are whole chunks, unless they end the file. With `share`, threads share the work.
    pub fn apply(
        &self,
        place: Place,
        input: [Source<'_>; 2],
        out: &mut Scratch,
        share: bool,
    ) -> Result<()> {
        let ((before, after), [mut first, mut second]) = (self.strides(), input);
        let input_len = first.len() + second.len();
        let count = input_len.div_ceil(before).max(place.last.into());
        // A short last chunk needs no more room than its own length and its tags.
        let tags = MAX_TAG_SIZE.max(after.saturating_sub(self.chunk_size()));
        let room = out.spare((count * after).min(input_len + count * tags))?;
        let chunks = (0..count).zip(room.chunks_mut(after)).map(|(i, out)| {
            let place = Place { index: place.index + i as u64, last: place.last && i + 1 == count };
            let part = if first.is_empty() { &mut second } else { &mut first };
            (place, part.take(before.min(part.len())), out)
        });
        let apply = |(place, chunk, out)| self.apply_one(place, chunk, out);

        let mut len = 0;
        let add = |result: Result<usize>| result.map(|chunk_len| len += chunk_len);
        let result = match input_len / (2 * MIN_SHARE * self.relative_speed()) {
            limit @ 2.. if share => {
                Plan::at_most(limit).map(chunks, apply).drain().try_for_each(add)
            }
            _ => chunks.map(apply).try_for_each(add),
        };
        out.advance(len);
        result
    }

    /// The speed of the cipher, or of the slower one if there are two.
    fn relative_speed(&self) -> usize {
        let speed = |payload: &Payload| payload.cipher.algorithm().relative_speed();
        match self {
            Self::Encrypt(payload) | Self::Decrypt(payload) => speed(payload),
            Self::Reencrypt(old, new) => speed(old).min(speed(new)),
        }
    }

    fn apply_one(&self, place: Place, chunk: Source<'_>, out: &mut [u8]) -> Result<usize> {
        match self {
            Self::Decrypt(old) => old.decrypt(place, chunk, out),
            Self::Encrypt(new) => {
                new.check_not_forked()?;
                new.cipher.encrypt_into(&new.nonce(place), chunk, b"", out)
            }
            Self::Reencrypt(old, new) if old.chunk_size != new.chunk_size => {
                self.rechunk(old, new, place, chunk, out)
            }
            Self::Reencrypt(old, new) => {
                new.check_not_forked()?;
                let len = old.decrypt(place, chunk, &mut *out)?;
                new.cipher.encrypt_in_place(&new.nonce(place), out, len, b"")
            }
        }
    }

    #[cold]
    fn rechunk(
        &self,
        old: &Payload,
        new: &Payload,
        place: Place,
        mut input: Source<'_>,
        out: &mut [u8],
    ) -> Result<usize> {
        new.check_not_forked()?;
        let (mut plaintext, mut written) = (Scratch::default(), 0);
        let (per_unit, count) =
            (self.chunk_size() / old.chunk_size, input.len().div_ceil(old.stride()).max(1));
        plaintext.spare(input.len())?;
        for i in 0..count {
            let chunk = input.take(old.stride().min(input.len()));
            let len =
                old.decrypt(place.part(per_unit, i, count), chunk, plaintext.spare(chunk.len())?)?;
            plaintext.advance(len);
        }
        let (per_unit, count) =
            (self.chunk_size() / new.chunk_size, plaintext.len().div_ceil(new.chunk_size).max(1));
        let mut rest = Source::from(&*plaintext);
        for i in 0..count {
            let (nonce, chunk) = (
                new.nonce(place.part(per_unit, i, count)),
                rest.take(new.chunk_size.min(rest.len())),
            );
            written += new.cipher.encrypt_into(&nonce, chunk, b"", &mut out[written..])?;
        }
        Ok(written)
    }
}
