//! Encrypting piece by piece.

use std::fmt;
use std::io::{self, Write};

use super::output::Output;
use crate::file::format::{Encryptor, Lock};
use crate::runtime::error::Result;

/// The most that one call to `write` takes.
const MAX_RUN: usize = 2 << 20;

/// Encrypts what is written to it.
///
/// **Call [`finish`](Self::finish).** A writer that is dropped, or has failed once, never makes the
/// last chunk, so no reader takes its output for a whole file. For the same reason `flush` cannot
/// pass on the chunk that is being filled. A forked child cannot use its parent's writer.
///
/// ```
/// use std::io::{Read, Write};
/// use chacha20blake3::file::{Lock, Reader, Unlock, Writer};
///
/// let key = chacha20blake3::generate_key()?;
/// let mut writer = Writer::new(Vec::new(), &Lock::new().key(&key))?;
/// writer.write_all(b"text")?;
/// let file = writer.finish()?;
///
/// let mut text = String::new();
/// Reader::new(&file[..], &Unlock::new().key(&key))?.read_to_string(&mut text)?;
/// assert_eq!(text, "text");
/// # Ok::<(), chacha20blake3::Error>(())
/// ```
pub struct Writer<W> {
    encryptor: Encryptor,
    sink: W,
}

/// What a [`Writer`] writes to: anything that has `Write`, or an [`Output`].
pub trait Sink {
    /// What [`Writer::finish`] returns: the writer that it was given, or nothing for an `Output`.
    type Finished;

    /// Takes all of `bytes`.
    fn deliver(&mut self, bytes: &[u8]) -> Result<()>;
    /// Passes on what it has taken.
    fn pass_on(&mut self) -> Result<()>;
    /// Ends a whole file.
    fn finish(self) -> Result<Self::Finished>;
}

impl<W: Write> Sink for W {
    type Finished = Self;

    fn deliver(&mut self, bytes: &[u8]) -> Result<()> {
        Ok(self.write_all(bytes)?)
    }

    fn pass_on(&mut self) -> Result<()> {
        Ok(self.flush()?)
    }

    fn finish(mut self) -> Result<Self> {
        self.pass_on().map(|()| self)
    }
}

impl Sink for Output {
    type Finished = ();

    fn deliver(&mut self, bytes: &[u8]) -> Result<()> {
        self.write_all(bytes)
    }

    fn pass_on(&mut self) -> Result<()> {
        self.flush()
    }

    fn finish(self) -> Result<()> {
        self.commit()
    }
}

impl<W: Sink> Writer<W> {
    /// Starts a file. Nothing is written to `sink` yet.
    pub fn new(sink: W, lock: &Lock) -> Result<Self> {
        Ok(Self { encryptor: Encryptor::new(lock)?, sink })
    }

    /// Writes the last chunk. It then commits an [`Output`], or flushes any other sink and returns it.
    pub fn finish(mut self) -> Result<W::Finished> {
        self.encryptor.finish()?;
        self.sink.deliver(self.encryptor.output())?;
        self.sink.finish()
    }

    /// The sink.
    pub fn get_ref(&self) -> &W {
        &self.sink
    }
}

impl<W: Sink> Write for Writer<W> {
    fn write(&mut self, data: &[u8]) -> io::Result<usize> {
        let len = data.len().min(MAX_RUN);
        self.encryptor.update(&data[..len])?;
        self.sink.deliver(self.encryptor.output()).inspect_err(|_| self.encryptor.fail())?;
        self.encryptor.delivered();
        Ok(len)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.encryptor.check()?;
        Ok(self.sink.pass_on().inspect_err(|_| self.encryptor.fail())?)
    }
}

impl<W> fmt::Debug for Writer<W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Writer").finish_non_exhaustive()
    }
}
