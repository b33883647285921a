//! Cutting bytes, as they arrive, into runs of chunks.

use super::chunks::Place;
use super::header::Header;
use super::unarmor::Unarmor;
use crate::runtime::error::Result;
use crate::runtime::scratch::Scratch;

/// Collects bytes until they make whole chunks. A chunk is the last if nothing follows it, so the
/// cutter always reads at least one byte past a run.
///
/// The caller owns the buffer, `run`, so that each thread of a job can use its own.
pub(crate) struct Cutter {
    /// The offset in the file of the next byte to arrive.
    pub position: u64,
    stride: usize,
    next: Place,
    at_end: bool,
    /// What arrived after the last run.
    ahead: Scratch,
    armor: Option<Unarmor>,
}

impl Cutter {
    pub fn new(stride: usize) -> Self {
        let (next, ahead) = Default::default();
        Self { position: 0, stride, next, at_end: false, ahead, armor: None }
    }

    /// Goes on from what was read with `header`.
    pub fn after(header: &Header, stride: usize) -> Result<Self> {
        let armor = header.taken.armor.as_ref().map(Unarmor::try_clone).transpose()?;
        let mut cutter = Self { position: header.bytes_read() as u64, armor, ..Self::new(stride) };
        cutter.ahead.extend(&header.taken.body).map(|()| cutter)
    }

    pub fn is_armored(&self) -> bool {
        self.armor.is_some()
    }

    /// Whether the last chunk has been handed out.
    pub fn has_ended(&self) -> bool {
        self.next.last
    }

    /// Goes on from chunk `index`, which is at `position`.
    pub fn restart(&mut self, index: u64, position: u64) {
        (self.next, self.position, self.at_end) = (Place { index, last: false }, position, false);
        self.ahead.clear();
    }

    /// Replaces `run` with what has already arrived of the next run.
    pub fn begin(&mut self, run: &mut Scratch) -> Result<()> {
        run.clear();
        run.extend(&*self.ahead)?;
        self.ahead.clear();
        Ok(())
    }

    /// How many more bytes would make `run` `max_chunks` long, or `None` if it can be cut. It waits
    /// for no more than one chunk, so a slow pipe is passed on promptly.
    pub fn wanted(&self, run: &Scratch, max_chunks: usize) -> Option<usize> {
        // Starting with one chunk spares a small file the cost of a large buffer.
        let max_chunks = if self.next.index == 0 { 1 } else { max_chunks };
        let len = (run.len() <= self.stride && !self.at_end)
            .then(|| max_chunks * self.stride + 1 - run.len());
        match &self.armor {
            Some(armor) => len.filter(|_| armor.fault().is_none()).map(Unarmor::text_for),
            None => len,
        }
    }

    /// Room for `len` bytes from the source.
    pub fn space<'a>(&'a mut self, run: &'a mut Scratch, len: usize) -> Result<&'a mut [u8]> {
        match &mut self.armor {
            Some(armor) => armor.space(len),
            None => run.spare(len),
        }
    }

    /// Notes that `len` bytes have been put in the [`space`](Self::space). 0 means the end.
    pub fn received(&mut self, run: &mut Scratch, len: usize) {
        match &mut self.armor {
            Some(armor) => armor.received(len, run),
            None => run.advance(len),
        }
        (self.position, self.at_end) = (self.position + len as u64, len == 0);
    }

    /// Leaves whole chunks in `run`, or all that remains of the file, and keeps the rest for the
    /// next [`begin`](Self::begin). A run that is cut too early is empty, and nothing is lost.
    pub fn cut(&mut self, run: &mut Scratch) -> Result<Place> {
        let chunks = run.len().saturating_sub(1) / self.stride;
        let last = match self.armor.as_ref().and_then(Unarmor::fault) {
            Some(fault) if chunks == 0 => return Err(fault),
            fault => self.at_end && fault.is_none(),
        };
        let end = if last { run.len() } else { chunks * self.stride };
        self.ahead.extend(&run[end..])?;
        run.truncate(end);
        let place = Place { last, ..self.next };
        self.next = Place { index: place.index + chunks as u64, ..place };
        Ok(place)
    }

    /// The memory that it takes.
    pub fn capacity(&self) -> usize {
        self.ahead.capacity()
    }
}
