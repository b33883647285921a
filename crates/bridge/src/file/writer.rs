//! A file that is open for writing.

use std::mem;
use std::path::Path;

use chacha20blake3::file::{Access, Encryptor, Existing, Lock, Output, WriterState};
use chacha20blake3::{Result, Source};

/// The most that a step takes: about a millisecond of work.
pub const MAX_PIECE: usize = 1 << 20;

/// Up to [`MAX_PIECE`] bytes from `offset` on.
pub(super) fn piece_at(bytes: Source<'_>, offset: usize) -> Source<'_> {
    let rest = bytes.split_at(offset).map_or(Source::from(&[]), |(_, rest)| rest);
    rest.split_at(MAX_PIECE).map_or(rest, |(piece, _)| piece)
}

/// Encrypts to a path, or to [`output`](Self::output) for the language to pass on.
///
/// A write is `begin`, then `write` and `deliver` for each piece, then `end`. Sealing is `begin`,
/// `finish`, `deliver`, `commit` and `end`.
pub struct Writer {
    encryptor: Encryptor,
    /// Dropping it leaves the path as it was.
    file: Option<Output>,
    in_call: bool,
}

impl Writer {
    /// With a passphrase, this runs Argon2 or scrypt. The path is opened first, so that a bad one
    /// fails without that wait.
    pub fn new(lock: &Lock, path: Option<(&Path, Existing)>) -> Result<Self> {
        let file = path.map(|(path, existing)| Output::create(path, Access::Ordinary, existing));
        Ok(Self { file: file.transpose()?, encryptor: Encryptor::new(lock)?, in_call: false })
    }

    /// Takes `plaintext` and returns true, if that needs no call.
    #[inline]
    pub fn try_write(&mut self, plaintext: Source<'_>) -> Result<bool> {
        if self.in_call || plaintext.len() > self.encryptor.room() {
            return Ok(false);
        }
        self.encryptor.update(plaintext).map(|()| true)
    }

    /// Begins a call. If the last one never ended, the file may have a gap.
    pub fn begin(&mut self) -> Result<()> {
        if mem::replace(&mut self.in_call, true) {
            self.fail();
        }
        self.encryptor.check()
    }

    /// Ends a call, all of whose output has been passed on.
    pub fn end(&mut self) {
        self.encryptor.delivered();
        self.in_call = false;
    }

    /// Encrypts the piece of `plaintext` from `offset` on, and returns the offset after it. The
    /// output of the piece before has been passed on.
    pub fn write(&mut self, plaintext: Source<'_>, offset: usize) -> Result<usize> {
        let piece = piece_at(plaintext, offset);
        self.encryptor.delivered();
        self.encryptor.update(piece).map(|()| offset + piece.len())
    }

    /// Makes the last chunk.
    pub fn finish(&mut self) -> Result<()> {
        self.encryptor.finish()
    }

    /// Whether it writes a path, and so may wait for a disk.
    pub fn has_path(&self) -> bool {
        self.file.is_some()
    }

    /// The ciphertext that the last step made.
    pub fn output(&self) -> &[u8] {
        self.encryptor.output()
    }

    /// Writes the output to the path, if there is one.
    pub fn deliver(&mut self) -> Result<()> {
        self.file.as_mut().map_or(Ok(()), |file| file.write_all(self.encryptor.output()))
    }

    /// Flushes the path, if there is one.
    pub fn flush(&mut self) -> Result<()> {
        self.file.as_mut().map_or(Ok(()), Output::flush)
    }

    /// Puts a finished file at its path, if it has one.
    pub fn commit(&mut self) -> Result<()> {
        self.encryptor.check()?;
        self.file.take().map_or(Ok(()), Output::commit)
    }

    /// Makes an open file fail.
    pub fn fail(&mut self) {
        // In a forked child this leaves the state alone, so that later errors still name the fork.
        if self.encryptor.check().is_ok() {
            self.encryptor.fail();
        }
        self.file = None;
    }

    /// Gives an open file up, and says whether this process thereby loses one that it could have
    /// sealed. If the user did not ask for that, they must be told.
    pub fn abort(&mut self) -> bool {
        let was_open = self.encryptor.check().is_ok();
        self.encryptor.abort();
        self.file = None;
        was_open
    }

    /// See [`Encryptor::state`].
    pub fn state(&self) -> WriterState {
        self.encryptor.state()
    }

    /// See [`Encryptor::position`].
    pub fn position(&self) -> u64 {
        self.encryptor.position()
    }

    /// The memory that its buffers take.
    pub fn capacity(&self) -> usize {
        self.encryptor.capacity() + self.file.as_ref().map_or(0, Output::capacity)
    }
}
