//! Decrypting piece by piece, from anywhere in a file.

use std::fmt;
use std::io::{self, BufRead, ErrorKind, Read, Seek, SeekFrom};

use crate::file::format::{Decryptor, Header, Need, Unlock};
use crate::runtime::error::Result;

/// Decrypts as it is read, and seeks if its source can and the file is not armored.
///
/// It reads only the chunks that are asked for, and gives out no byte before its chunk is
/// authenticated. It reports the end of the file, or the size, only once the last chunk is. After
/// one failure every call fails. `Error::from` takes the cause out of an `io::Error`.
pub struct Reader<R> {
    source: R,
    decryptor: Decryptor,
    /// The source's `seek` method, which the first seek stores here. The code that reads needs it from
    /// then on, but cannot require `R: Seek`.
    seek: Option<fn(&mut R, SeekFrom) -> io::Result<u64>>,
}

impl<R: Read> Reader<R> {
    /// Reads and authenticates the header. The file runs from here to the end of `source`.
    pub fn new(mut source: R, unlock: &Unlock) -> Result<Self> {
        unlock.check()?;
        let header = Header::read(&mut source)?;
        Self::after_header(source, &header, unlock)
    }

    /// Like [`new`](Self::new), for a source whose `header` has just been read. This does no I/O, but
    /// it may run Argon2 or scrypt.
    pub fn after_header(source: R, header: &Header, unlock: &Unlock) -> Result<Self> {
        Ok(Self { source, decryptor: Decryptor::after_header(header, unlock)?, seek: None })
    }

    /// The offset of the next byte in the plaintext.
    pub fn position(&self) -> u64 {
        self.decryptor.position()
    }

    /// The source.
    pub fn get_ref(&self) -> &R {
        &self.source
    }

    /// The plaintext from the position on, which is empty only at the end. If none is at hand, up
    /// to `wanted` bytes are decrypted, and at least one chunk.
    pub fn fill(&mut self, wanted: usize) -> Result<&[u8]> {
        if self.decryptor.plaintext().is_empty() {
            self.drive(|decryptor| decryptor.fill(wanted))?;
        }
        Ok(self.decryptor.plaintext())
    }

    /// Supplies what `step` needs, until that is nothing.
    fn drive(&mut self, step: impl Fn(&mut Decryptor) -> Result<Need>) -> Result<()> {
        loop {
            let result = match step(&mut self.decryptor)? {
                Need::Nothing => return Ok(()),
                Need::Bytes(len) => (self.source.read(self.decryptor.space(len)?))
                    .map(|len| self.decryptor.received(len))
                    .or_else(|error| {
                        if error.kind() == ErrorKind::Interrupted { Ok(()) } else { Err(error) }
                    }),
                Need::Seek(offset) => {
                    let seek = self.seek.expect("set when the source was measured");
                    seek(&mut self.source, SeekFrom::Start(offset)).map(drop)
                }
            };
            result.inspect_err(|_| self.decryptor.fail())?;
        }
    }
}

impl<R: Read + Seek> Reader<R> {
    /// The length of the plaintext. This authenticates the last chunk.
    pub fn size(&mut self) -> Result<u64> {
        if self.decryptor.size().is_none() {
            self.measure()?;
        }
        self.drive(Decryptor::find_size)?;
        Ok(self.decryptor.size().expect("the last chunk has been authenticated"))
    }

    /// Finds where the source ends. For a source that cannot seek, this fails before it changes
    /// anything, so the file can still be read.
    fn measure(&mut self) -> Result<()> {
        self.decryptor.check()?;
        self.decryptor.check_not_armored()?;
        if !self.decryptor.is_measured() {
            let here = self.source.stream_position()?;
            let end = self.source.seek(SeekFrom::End(0)).inspect_err(|_| self.decryptor.fail())?;
            self.seek = Some(R::seek);
            self.decryptor.measured(here, end)?;
        }
        Ok(())
    }
}

impl<R: Read> Read for Reader<R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        if out.is_empty() {
            return Ok(self.decryptor.check().map(|()| 0)?);
        }
        let len = self.fill(out.len())?.read(out)?;
        self.consume(len);
        Ok(len)
    }
}

impl<R: Read> BufRead for Reader<R> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        Ok(self.fill(0)?)
    }

    fn consume(&mut self, len: usize) {
        self.decryptor.consume(len);
    }
}

impl<R: Read + Seek> Seek for Reader<R> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.measure()?;
        if let SeekFrom::End(_) = to {
            self.size()?;
        }
        Ok(self.decryptor.seek(to)?)
    }

    fn stream_position(&mut self) -> io::Result<u64> {
        Ok(self.position())
    }
}

impl<R> fmt::Debug for Reader<R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Reader")
            .field("position", &self.decryptor.position())
            .finish_non_exhaustive()
    }
}
