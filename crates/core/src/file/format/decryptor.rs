//! The state of a file that is being read.

use std::fmt;
use std::io::{self, ErrorKind, SeekFrom};
use std::ops::Range;

use super::header::Header;
use super::intake::Intake;
use super::latch::Latch;
use super::secrets::Unlock;
use super::window::{Goal, Need, Window};
use crate::runtime::error::Result;

/// Turns a file into plaintext, from any position, and does no I/O.
///
/// [`open`](Self::open), [`fill`](Self::fill) and [`find_size`](Self::find_size) each say what they
/// [`Need`] of the source. Supply that, and call again until they need nothing. No byte is given
/// out before its chunk is authenticated, and after one failure every call fails.
///
/// ```
/// use chacha20blake3::file::{Decryptor, Lock, Need, Unlock, Writer};
/// use std::io::{Read, Write};
///
/// let key = chacha20blake3::generate_key()?;
/// let mut writer = Writer::new(Vec::new(), &Lock::new().key(&key))?;
/// writer.write_all(b"text")?;
/// let file = writer.finish()?;
///
/// let (mut decryptor, mut source) = (Decryptor::new(Unlock::new().key(&key))?, &file[..]);
/// while let Need::Bytes(len) = decryptor.fill(0)? {
///     let len = source.read(decryptor.space(len)?)?;
///     decryptor.received(len);
/// }
/// assert_eq!(decryptor.plaintext(), b"text");
/// # Ok::<(), chacha20blake3::Error>(())
/// ```
pub struct Decryptor {
    latch: Latch,
    position: u64,
    stage: Stage,
}

enum Stage {
    Header { unlock: Unlock, intake: Intake },
    Body(Window),
}

impl Decryptor {
    /// Expects a file from its first byte on.
    pub fn new(unlock: Unlock) -> Result<Self> {
        unlock.check()?;
        Ok(Self::at(Stage::Header { unlock, intake: Intake::default() }))
    }

    /// Expects what follows the bytes that were read with `header`. With a passphrase, this runs Argon2
    /// or scrypt.
    pub fn after_header(header: &Header, unlock: &Unlock) -> Result<Self> {
        unlock.check()?;
        Ok(Self::at(Stage::Body(Window::after(header, unlock.open(header)?)?)))
    }

    /// Another decryptor of the same file, at its start, for reading elsewhere in it or on another
    /// thread. It costs no I/O and no key derivation. The source must have been
    /// [`measured`](Self::measured), and the first thing that it needs is a seek.
    pub fn another(&self) -> Result<Self> {
        self.check_seekable()?;
        Ok(Self::at(Stage::Body(self.window().expect("it has been measured").another())))
    }

    fn at(stage: Stage) -> Self {
        Self { latch: Latch::default(), position: 0, stage }
    }

    /// Works until the header is authenticated. With a passphrase, the last call runs Argon2 or scrypt.
    pub fn open(&mut self) -> Result<Need> {
        let Self { latch, stage, .. } = self;
        latch.guard(|| {
            if let Stage::Header { unlock, intake } = stage {
                let Some(header) = intake.header()? else {
                    return Ok(Need::Bytes(intake.wanted()));
                };
                *stage = Stage::Body(Window::after(&header, unlock.open(&header)?)?);
            }
            Ok(Need::Nothing)
        })
    }

    /// Works until there is [`plaintext`](Self::plaintext) at the position, or the end of the file has
    /// been authenticated. If it needs more of the source, it asks for up to `wanted` bytes, but for at
    /// least one chunk.
    pub fn fill(&mut self, wanted: usize) -> Result<Need> {
        self.reach(Goal::Position(self.position), wanted)
    }

    /// Works towards the [`size`](Self::size), which takes the last chunk. Unless that has been
    /// read already, the source must have been [`measured`](Self::measured).
    pub fn find_size(&mut self) -> Result<Need> {
        if self.size().is_some() {
            return self.latch.check().map(|()| Need::Nothing);
        }
        self.check_seekable()?;
        self.reach(Goal::End, 0)
    }

    fn reach(&mut self, goal: Goal, wanted: usize) -> Result<Need> {
        match (self.open()?, &mut self.stage) {
            (Need::Nothing, Stage::Body(window)) => self.latch.guard(|| window.reach(goal, wanted)),
            (need, _) => Ok(need),
        }
    }

    /// Room for the `len` bytes that were asked for.
    pub fn space(&mut self, len: usize) -> Result<&mut [u8]> {
        match &mut self.stage {
            Stage::Header { intake, .. } => intake.space(len),
            Stage::Body(window) => window.space(len),
        }
    }

    /// Notes that the first `len` bytes of the [`space`](Self::space) have been written. 0 means
    /// that the source has ended.
    pub fn received(&mut self, len: usize) {
        match &mut self.stage {
            Stage::Header { intake, .. } => intake.received(len),
            Stage::Body(window) => window.received(len),
        }
    }

    /// Fails for an open file that is armored, and so cannot seek or tell its size before its end. That
    /// changes nothing, and the file can still be read.
    pub fn check_not_armored(&self) -> Result<()> {
        const WHY: &str = "an armored file can be read only from its start to its end";
        match self.window().is_some_and(Window::is_armored) {
            true => Err(io::Error::new(ErrorKind::NotSeekable, WHY).into()),
            false => Ok(()),
        }
    }

    /// Whether [`measured`](Self::measured) has been called.
    pub fn is_measured(&self) -> bool {
        self.window().is_some_and(Window::is_measured)
    }

    /// Notes that the source, which was at `here`, has been moved to its end and is now at `end`.
    /// An open file can seek from then on.
    pub fn measured(&mut self, here: u64, end: u64) -> Result<()> {
        let unarmored = self.check_not_armored();
        let Self { latch, stage, .. } = self;
        latch.guard(|| match stage {
            Stage::Body(window) => unarmored.and_then(|()| window.measured(here, end)),
            Stage::Header { .. } => Err(io::Error::from(ErrorKind::NotSeekable).into()),
        })
    }

    /// Notes that something else has moved a [`measured`](Self::measured) source, so that the next
    /// read begins with a seek.
    pub fn displaced(&mut self) {
        if let Stage::Body(window) = &mut self.stage {
            window.displace();
        }
    }

    /// Moves in the plaintext, and returns the position. From the end, it needs the size. A mistake
    /// here changes nothing, and the file can still be read.
    pub fn seek(&mut self, to: SeekFrom) -> Result<u64> {
        self.check_seekable()?;
        let position = match to {
            SeekFrom::Start(position) => Some(position),
            SeekFrom::Current(offset) => self.position.checked_add_signed(offset),
            SeekFrom::End(offset) => self.size().and_then(|size| size.checked_add_signed(offset)),
        };
        let out_of_range =
            || io::Error::new(ErrorKind::InvalidInput, "seek to a position out of range");
        self.position = position.ok_or_else(out_of_range)?;
        if let Stage::Body(window) = &mut self.stage {
            window.forget_aim();
        }
        Ok(self.position)
    }

    /// The authentic plaintext that is at hand, from the position on.
    #[inline]
    pub fn plaintext(&self) -> &[u8] {
        self.window()
            .filter(|_| !self.latch.has_failed())
            .map_or(&[], |window| window.at(self.position))
    }

    /// Moves past `len` bytes of the [`plaintext`](Self::plaintext).
    #[inline]
    pub fn consume(&mut self, len: usize) {
        self.position += len as u64;
    }

    /// The offset of the next byte in the plaintext.
    #[inline]
    pub fn position(&self) -> u64 {
        self.position
    }

    /// The length of the plaintext, once the last chunk has been authenticated.
    pub fn size(&self) -> Option<u64> {
        self.window()?.size()
    }

    /// The bytes of the encrypted file that must be read to get the range `plaintext`, if the file is
    /// that long. Returns `None` before the file is open, and for an armored file.
    pub fn stored_range(&self, plaintext: Range<u64>) -> Option<Range<u64>> {
        self.window()
            .filter(|window| !window.is_armored())
            .map(|window| window.stored_range(plaintext))
    }

    /// Fails if an earlier call has.
    #[inline]
    pub fn check(&self) -> Result<()> {
        self.latch.check()
    }

    /// Makes every later call fail, as it must once the source has.
    pub fn fail(&mut self) {
        self.latch.fail();
    }

    /// The memory that its buffers take.
    pub fn capacity(&self) -> usize {
        self.window().map_or(0, Window::capacity)
    }

    fn check_seekable(&self) -> Result<()> {
        self.latch.check().and(self.check_not_armored())?;
        if self.is_measured() {
            Ok(())
        } else {
            Err(io::Error::from(ErrorKind::NotSeekable).into())
        }
    }

    #[inline]
    fn window(&self) -> Option<&Window> {
        if let Stage::Body(window) = &self.stage { Some(window) } else { None }
    }
}

impl fmt::Debug for Decryptor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Decryptor").field("position", &self.position).finish_non_exhaustive()
    }
}
