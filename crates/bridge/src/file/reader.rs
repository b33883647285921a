//! A file that is open for reading.

use std::io::{self, ErrorKind, SeekFrom};
use std::mem;
use std::ops::Range;
use std::path::Path;

use chacha20blake3::file::{Decryptor, Need, Unlock};
use chacha20blake3::{Result, Source};

use super::regular::RegularFile;
use super::writer::piece_at;

/// The most that is read ahead. It is enough work to divide between the threads.
const MAX_READ_AHEAD: u64 = 1 << 20;

/// What a step works towards.
#[derive(Clone, Copy)]
pub enum Goal {
    /// An authenticated header.
    Header,
    /// Some plaintext, of which this much is wanted, or the authentic end.
    Plaintext(usize),
    /// The size.
    Size,
}

/// What the language must do with its IO object: seek to `offset`, if there is one, read up to
/// `len` bytes, and [`feed`](Reader::feed) them.
pub struct Request {
    /// Where to read.
    pub offset: Option<u64>,
    /// The most to read.
    pub len: usize,
}

/// Decrypts a regular file, or whatever it is fed.
pub struct Reader {
    decryptor: Decryptor,
    file: Option<RegularFile>,
    in_call: bool,
    requested: usize,
    /// Where the current run of sequential reads began. It is `None` for a source on which reading
    /// ahead could block.
    run_start: Option<u64>,
    /// For a reader from [`another`](Self::another), where its next read of the source starts.
    own_offset: Option<u64>,
    /// Whether the header is still to be opened with a passphrase.
    must_derive: bool,
}

impl Reader {
    /// Reads nothing yet. `may_read_ahead` says that the source never waits for more to be written.
    pub fn new(unlock: Unlock, path: Option<&Path>, may_read_ahead: bool) -> Result<Self> {
        Ok(Self {
            must_derive: unlock.has_passphrase(),
            decryptor: Decryptor::new(unlock)?,
            file: path.map(RegularFile::open).transpose()?,
            in_call: false,
            requested: 0,
            run_start: may_read_ahead.then_some(0),
            own_offset: None,
        })
    }

    /// A reader of the same file at `position`, for a `pread`. It shares no state with this one, so
    /// each of its requests has an offset. An IO object must have been measured.
    pub fn another(&mut self, position: i64) -> Result<Self> {
        self.measure_path()?;
        let mut another = Self {
            decryptor: self.decryptor.another()?,
            file: self.file.clone(),
            in_call: false,
            requested: 0,
            run_start: None,
            own_offset: Some(0),
            must_derive: false,
        };
        another.seek(position, 0).map(|_| another)
    }

    /// Notes that the IO object has been moved on behalf of [`another`](Self::another) reader.
    pub fn displaced(&mut self) {
        self.decryptor.displaced();
    }

    /// Whether the next step may run Argon2 or scrypt.
    pub fn must_derive(&self) -> bool {
        self.must_derive
    }

    /// The plaintext that can be taken without a call. There is none while one is under way.
    #[inline]
    pub fn at_hand(&self) -> &[u8] {
        if self.in_call { &[] } else { self.plaintext() }
    }

    /// Begins a call. If the last one never ended, it may have taken bytes that nobody got.
    pub fn begin(&mut self) -> Result<()> {
        if mem::replace(&mut self.in_call, true) {
            self.fail();
        }
        self.decryptor.check()
    }

    /// Ends a call.
    pub fn end(&mut self) {
        self.in_call = false;
    }

    /// Makes every later call fail.
    pub fn fail(&mut self) {
        self.decryptor.fail();
    }

    /// Whether its steps read a file, and so may wait for a disk.
    pub fn has_path(&self) -> bool {
        self.file.is_some()
    }

    /// Decrypts at most 2 MiB. `None` means that the goal is reached, as it always is for a path.
    pub fn step(&mut self, goal: Goal) -> Result<Option<Request>> {
        let mut offset = self.own_offset;
        if self.must_derive {
            self.must_derive = self.decryptor.open()? != Need::Nothing;
        }
        loop {
            let need = match goal {
                Goal::Header => self.decryptor.open(),
                Goal::Plaintext(wanted) => self.decryptor.fill(self.widened(wanted)),
                Goal::Size => self.measure_path().and_then(|()| self.decryptor.find_size()),
            };
            match (need?, &mut self.file) {
                (Need::Nothing, _) => return Ok(None),
                (Need::Seek(to), None) => offset = Some(to),
                (Need::Seek(to), Some(file)) => file.position = to,
                (Need::Bytes(len), None) => {
                    self.requested = len;
                    self.own_offset = self.own_offset.and(offset);
                    return Ok(Some(Request { offset, len }));
                }
                (Need::Bytes(len), Some(file)) => {
                    let len = file.read(self.decryptor.space(len)?)?;
                    self.decryptor.received(len);
                }
            }
        }
    }

    /// Takes what was read for a [`Request`]. Empty `bytes` mean that the source has ended.
    pub fn feed(&mut self, bytes: Source<'_>) -> Result<()> {
        let (len, requested) = (bytes.len(), mem::take(&mut self.requested));
        if len > requested {
            return Err(
                io::Error::other(format!("the source gave {len} of {requested} bytes")).into()
            );
        }
        bytes.copy_to(self.decryptor.space(len)?);
        self.decryptor.received(len);
        self.own_offset = self.own_offset.map(|offset| offset + len as u64);
        Ok(())
    }

    /// Feeds it `bytes` from `offset` on, until they are used up or it has some plaintext. Returns
    /// the offset that it has reached.
    pub fn push(&mut self, bytes: Source<'_>, mut offset: usize) -> Result<usize> {
        while let Some(Request { len, .. }) = self.step(Goal::Plaintext(usize::MAX))? {
            let piece = piece_at(bytes, offset);
            let piece = piece.split_at(len).map_or(piece, |(piece, _)| piece);
            if piece.is_empty() {
                break;
            }
            self.feed(piece)?;
            offset += piece.len();
        }
        Ok(offset)
    }

    /// The plaintext that the steps of this call have brought.
    #[inline]
    pub fn plaintext(&self) -> &[u8] {
        self.decryptor.plaintext()
    }

    /// Moves past `len` bytes of plaintext.
    #[inline]
    pub fn consume(&mut self, len: usize) {
        self.decryptor.consume(len);
    }

    /// Whether the language must find its IO object's end, and say that it is
    /// [`measured`](Self::measured), before a seek or [`Goal::Size`].
    pub fn needs_measuring(&self) -> bool {
        self.file.is_none() && !self.decryptor.is_measured() && !self.is_armored()
    }

    /// See [`Decryptor::check_not_armored`].
    pub fn check_not_armored(&self) -> Result<()> {
        self.decryptor.check_not_armored()
    }

    /// Whether the file is text, and so can be read only from its start to its end.
    pub fn is_armored(&self) -> bool {
        self.decryptor.check_not_armored().is_err()
    }

    /// See [`Decryptor::measured`].
    pub fn measured(&mut self, here: u64, end: u64) -> Result<()> {
        self.decryptor.measured(here, end)
    }

    /// `whence` is 0, 1 or 2: from the start, from here, or from the end, which needs the size.
    pub fn seek(&mut self, offset: i64, whence: i32) -> Result<u64> {
        let invalid = |why| Err(io::Error::new(ErrorKind::InvalidInput, why).into());
        let to = match (whence, offset.try_into()) {
            (0, Ok(position)) => SeekFrom::Start(position),
            (0, Err(_)) => return invalid("negative seek position"),
            (1, _) => SeekFrom::Current(offset),
            (2, _) => SeekFrom::End(offset),
            _ => return invalid("whence must be 0, 1 or 2"),
        };
        self.measure_path()?;
        let position = self.decryptor.seek(to)?;
        self.run_start = self.run_start.and(Some(position));
        Ok(position)
    }

    /// See [`Decryptor::position`].
    #[inline]
    pub fn position(&self) -> u64 {
        self.decryptor.position()
    }

    /// See [`Decryptor::size`].
    pub fn size(&self) -> Option<u64> {
        self.decryptor.size()
    }

    /// See [`Decryptor::stored_range`].
    pub fn stored_range(&self, plaintext: Range<u64>) -> Option<Range<u64>> {
        self.decryptor.stored_range(plaintext)
    }

    /// The memory that its buffers take.
    pub fn capacity(&self) -> usize {
        self.decryptor.capacity()
    }

    /// How much to ask for. A `pread` asks for every chunk that it touches, so that one read brings them.
    fn widened(&self, wanted: usize) -> usize {
        let plaintext = self.position()..self.position().saturating_add(wanted as u64);
        match self.own_offset.and_then(|_| self.stored_range(plaintext)) {
            Some(stored) => usize::try_from(stored.end - stored.start).unwrap_or(usize::MAX),
            None => wanted.max(self.read_ahead()),
        }
    }

    /// How far to read ahead: a quarter of what has been read in sequence. So at most a fifth of
    /// what is fetched goes unused.
    fn read_ahead(&self) -> usize {
        self.run_start
            .map_or(0, |start| ((self.position() - start) / 4).min(MAX_READ_AHEAD) as usize)
    }

    fn measure_path(&mut self) -> Result<()> {
        match &self.file {
            Some(file) if !self.decryptor.is_measured() && !self.is_armored() => {
                self.decryptor.measured(file.position, file.len()?)
            }
            _ => Ok(()),
        }
    }
}
