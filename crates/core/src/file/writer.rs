//! Encrypting piece by piece.

use std::fmt;
use std::io::{self, Write};

use super::Lock;
use super::chunks::{Place, Transform};
use super::error::Latch;
use super::scratch::Scratch;
use crate::Result;

/// The most that one call to `write` takes.
const MAX_RUN: usize = 2 << 20;

/// Encrypts what is written to it.
///
/// **Call [`finish`](Self::finish).** A writer that is dropped, or has failed once, never seals the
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
    latch: Latch,
    /// Up to a whole chunk, which is held until we know whether it is the last.
    held: Scratch,
    body: Body<W>,
}

struct Body<W> {
    sink: W,
    transform: Transform,
    /// Written with the first chunk, so that `new` does no I/O.
    header: Option<Vec<u8>>,
    index: u64,
    sealed: Scratch,
}

impl<W: Write> Writer<W> {
    /// Starts a file. Nothing is written to `sink` yet.
    pub fn new(sink: W, lock: &Lock) -> Result<Self> {
        let (header, payload) = lock.create(None)?;
        let (header, transform) = (Some(header.to_bytes()), Transform::Seal(payload));
        let body = Body { sink, transform, header, index: 0, sealed: Scratch::default() };
        Ok(Self { latch: Latch::default(), held: Scratch::default(), body })
    }

    /// Seals the last chunk, flushes the sink and returns it.
    pub fn finish(mut self) -> Result<W> {
        self.latch.check()?;
        self.body.write(&self.held, true)?;
        self.body.sink.flush()?;
        Ok(self.body.sink)
    }

    /// The sink.
    pub fn get_ref(&self) -> &W {
        &self.body.sink
    }
}

impl<W: Write> Write for Writer<W> {
    fn write(&mut self, data: &[u8]) -> io::Result<usize> {
        let Self { latch, held, body } = self;
        Ok(latch.guard(|| {
            let payload = body.transform.payload();
            payload.check_not_forked()?;
            let chunk_size = payload.chunk_size;
            if held.len() == chunk_size && !data.is_empty() {
                body.write(held, false)?;
                held.clear();
            }
            if held.is_empty() && data.len() > chunk_size {
                let len = MAX_RUN.min((data.len() - 1) / chunk_size * chunk_size);
                body.write(&data[..len], false)?;
                return Ok(len);
            }
            let len = data.len().min(chunk_size - held.len());
            held.extend(&data[..len]);
            Ok(len)
        })?)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(self.latch.guard(|| Ok(self.body.sink.flush()?))?)
    }
}

impl<W: Write> Body<W> {
    fn write(&mut self, plaintext: &[u8], last: bool) -> Result<()> {
        self.transform.apply(
            Place { index: self.index, last },
            plaintext,
            &mut self.sealed,
            true,
        )?;
        self.index += (plaintext.len() / self.transform.payload().chunk_size) as u64;
        if let Some(header) = self.header.take() {
            self.sink.write_all(&header)?;
        }
        Ok(self.sink.write_all(&self.sealed)?)
    }
}

impl<W> fmt::Debug for Writer<W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Writer").finish_non_exhaustive()
    }
}
