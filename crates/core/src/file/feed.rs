//! Cutting a source into runs of chunks.

use std::io::{self, ErrorKind, Read};

use super::chunks::Place;
use super::scratch::Scratch;

/// A chunk is the last if nothing follows it, so this always reads at least one byte ahead.
pub(super) struct Feed<R> {
    pub source: R,
    /// The bytes taken from the source, or skipped by [`Self::restart`].
    pub position: u64,
    stride: usize,
    next: Place,
    ahead: Scratch,
}

impl<R: Read> Feed<R> {
    pub fn new(source: R, position: u64, stride: usize) -> Self {
        Self { source, position, stride, next: Place::default(), ahead: Scratch::default() }
    }

    /// Whether the last chunk has been handed out.
    pub fn has_ended(&self) -> bool {
        self.next.last
    }

    /// Notes that the source has been moved to the start of chunk `index`.
    pub fn restart(&mut self, index: u64, position: u64) {
        (self.next, self.position) = (Place { index, last: false }, position);
        self.ahead.clear();
    }

    /// Replaces `run` with one to `max_chunks` chunks. It waits for no more than the first, so a
    /// slow pipe is passed on promptly. After an error it can be called again, and nothing is lost.
    pub fn read(&mut self, max_chunks: usize, run: &mut Scratch) -> io::Result<Place> {
        run.clear();
        run.extend(&self.ahead);
        let mut len = run.len();
        // Starting with one chunk spares a small file the cost of a large buffer.
        let max_chunks = if self.next.index == 0 { 1 } else { max_chunks };
        let buffer = run.resize(max_chunks * self.stride + 1);

        let mut result = Ok(self.next);
        while len <= self.stride {
            match self.source.read(&mut buffer[len..]) {
                Ok(0) => {
                    result = Ok(Place { last: true, ..self.next });
                    break;
                }
                Ok(count) => (len, self.position) = (len + count, self.position + count as u64),
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) => {
                    result = Err(error);
                    break;
                }
            }
        }

        let last = result.as_ref().is_ok_and(|place| place.last);
        let chunks = len.saturating_sub(1) / self.stride;
        let end = if last { len } else { chunks * self.stride };
        self.ahead.clear();
        self.ahead.extend(&buffer[end..len]);
        run.resize(end);
        self.next = Place { index: self.next.index + chunks as u64, last };
        result
    }
}
