//! Decrypting piece by piece, from anywhere in a file.

use std::fmt;
use std::io::{self, BufRead, Read, Seek, SeekFrom};
use std::ops::Range;

use super::chunks::Transform;
use super::error::Latch;
use super::feed::Feed;
use super::scratch::Scratch;
use super::{Header, Unlock};
use crate::buffer::copy_bytes;
use crate::{Error, Result};

/// The most that one call to `read` decrypts.
const MAX_RUN: usize = 2 << 20;

/// Decrypts as it is read, and seeks if its source can.
///
/// It reads only the chunks that are asked for, and gives out no byte before its chunk is
/// authenticated. It reports the end of the file, or the size, only once the last chunk is. After
/// one failure every call fails. `Error::from` takes the cause out of an `io::Error`.
pub struct Reader<R> {
    latch: Latch,
    position: u64,
    window: Window<R>,
}

/// A run of authenticated plaintext, and the source just past it.
struct Window<R> {
    feed: Feed<R>,
    transform: Transform,
    sealed: Scratch,
    plaintext: Scratch,
    start: u64,
    /// Why the plaintext stops short of what was read, for when the caller gets that far.
    damage: Option<Error>,
    /// Known once the last chunk has been authenticated.
    size: Option<u64>,
    /// Where the file starts in the source, and its length there. Found by the first seek.
    extent: Option<(u64, u64)>,
}

impl<R: Read> Reader<R> {
    /// Reads and authenticates the header. The file runs from here to the end of `source`.
    pub fn new(mut source: R, unlock: &Unlock) -> Result<Self> {
        unlock.check()?;
        let header = Header::read(&mut source)?;
        Self::after_header(source, &header, unlock)
    }

    /// Like [`new`](Self::new), for a source whose `header` has just been read. This does no I/O,
    /// but it may run Argon2.
    pub fn after_header(source: R, header: &Header, unlock: &Unlock) -> Result<Self> {
        unlock.check()?;
        let payload = unlock.open(header)?;
        let window = Window {
            feed: Feed::new(source, payload.header_size, payload.stride()),
            transform: Transform::Open(payload),
            sealed: Scratch::default(),
            plaintext: Scratch::default(),
            start: 0,
            damage: None,
            size: None,
            extent: None,
        };
        Ok(Self { latch: Latch::default(), position: 0, window })
    }

    /// The offset of the next byte in the plaintext.
    pub fn position(&self) -> u64 {
        self.position
    }

    /// The stretch of the encrypted file that is read for `plaintext`, were the file long enough.
    pub fn stored_range(&self, plaintext: Range<u64>) -> Range<u64> {
        let payload = self.window.transform.payload();
        let chunk_size = payload.chunk_size as u64;
        let first = plaintext.start / chunk_size;
        let end = plaintext.end.div_ceil(chunk_size).max(first + 1);
        // One more byte shows whether the last of them ends the file.
        payload.offset(first)..payload.offset(end).saturating_add(1)
    }

    /// The source.
    pub fn get_ref(&self) -> &R {
        &self.window.feed.source
    }

    /// The plaintext from the position on, which is empty only at the end. If none is at hand, up
    /// to `wanted` bytes are decrypted, and at least one chunk.
    pub fn fill(&mut self, wanted: usize) -> Result<&[u8]> {
        let Self { latch, position, window } = self;
        latch.guard(|| window.reach(*position, wanted))?;
        Ok(&window.plaintext
            [((*position).min(window.end()).saturating_sub(window.start)) as usize..])
    }
}

impl<R: Read + Seek> Reader<R> {
    /// The length of the plaintext. This authenticates the last chunk.
    pub fn size(&mut self) -> Result<u64> {
        let Self { latch, position, window } = self;
        latch.check()?;
        if window.size.is_none() {
            window.measure(latch)?;
            latch.guard(|| {
                window.aim(u64::MAX)?;
                window.reach(u64::MAX, 0)?;
                window.aim(*position)
            })?;
        }
        Ok(window.size.expect("the last chunk has been authenticated"))
    }
}

impl<R: Read> Window<R> {
    fn end(&self) -> u64 {
        self.start + self.plaintext.len() as u64
    }

    /// Reads on until the window holds `position`, or the authentic end of the file.
    fn reach(&mut self, position: u64, wanted: usize) -> Result<()> {
        while position >= self.end() {
            if let Some(damage) = self.damage.take() {
                return Err(damage);
            }
            if self.feed.has_ended() {
                self.size = Some(self.end());
                break;
            }
            let chunks = wanted.min(MAX_RUN) / self.transform.payload().chunk_size;
            let place = self.feed.read(chunks.max(1), &mut self.sealed)?;
            self.start = self.end();
            self.damage =
                self.transform.apply(place, &self.sealed, &mut self.plaintext, true).err();
        }
        Ok(())
    }
}

impl<R: Read + Seek> Window<R> {
    /// Finds the file's extent. A source that cannot seek fails here, and can still be read.
    fn measure(&mut self, latch: &mut Latch) -> Result<()> {
        if self.extent.is_none() {
            let Feed { source, position, .. } = &mut self.feed;
            let here = source.stream_position()?;
            let end = latch.guard(|| {
                let end = source.seek(SeekFrom::End(0))?;
                source.seek(SeekFrom::Start(here))?;
                Ok(end)
            })?;
            let origin =
                here.checked_sub(*position).ok_or(io::Error::from(io::ErrorKind::NotSeekable))?;
            self.extent = Some((origin, end.saturating_sub(origin)));
        }
        Ok(())
    }

    /// Makes the chunk that holds `position`, or else the last chunk, the next to be read.
    fn aim(&mut self, position: u64) -> Result<()> {
        let (origin, len) = self.extent.expect("measured before");
        let payload = self.transform.payload();
        let last = len.saturating_sub(payload.header_size + 1) / payload.stride() as u64;
        let index = last.min(position / payload.chunk_size as u64);
        let start = index * payload.chunk_size as u64;
        if !(self.start..=self.end()).contains(&start) {
            self.feed.source.seek(SeekFrom::Start(origin + payload.offset(index)))?;
            self.feed.restart(index, payload.offset(index));
            self.plaintext.clear();
            (self.start, self.damage) = (start, None);
        }
        Ok(())
    }
}

impl<R: Read> Read for Reader<R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        if out.is_empty() {
            return Ok(self.latch.check().map(|()| 0)?);
        }
        let plaintext = self.fill(out.len())?;
        let len = plaintext.len().min(out.len());
        copy_bytes(&plaintext[..len], &mut out[..len]);
        self.consume(len);
        Ok(len)
    }
}

impl<R: Read> BufRead for Reader<R> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        Ok(self.fill(0)?)
    }

    fn consume(&mut self, len: usize) {
        self.position += len as u64;
    }
}

impl<R: Read + Seek> Seek for Reader<R> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.latch.check()?;
        let position = match to {
            SeekFrom::Start(position) => Some(position),
            SeekFrom::Current(offset) => self.position.checked_add_signed(offset),
            SeekFrom::End(offset) => self.size()?.checked_add_signed(offset),
        };
        let position = position.ok_or_else(|| {
            io::Error::new(io::ErrorKind::InvalidInput, "seek to a position out of range")
        })?;
        self.window.measure(&mut self.latch)?;
        self.latch.guard(|| self.window.aim(position))?;
        self.position = position;
        Ok(position)
    }

    fn stream_position(&mut self) -> io::Result<u64> {
        Ok(self.position)
    }
}

impl<R> fmt::Debug for Reader<R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Reader").field("position", &self.position).finish_non_exhaustive()
    }
}
