//! Having a worker write to a regular file, while the caller encrypts what comes next.

use std::collections::VecDeque;
use std::fs::File;
use std::sync::Arc;
use std::{fmt, io, mem};

use crate::file::format::Latch;
use crate::file::io::platform;
use crate::runtime::error::Result;
use crate::runtime::scratch::Scratch;
use crate::runtime::threads::{Errand, threads};

/// A worker gets this much at a time, which makes the cost of waking it small. A shorter file never
/// wakes one.
const RUN_LEN: usize = 512 << 10;
const MAX_IN_FLIGHT: usize = 2;

/// An error shows in a later call than the one that caused it, and then every call fails.
#[derive(Default)]
pub(super) struct WriteBehind {
    latch: Latch,
    runs: Runs,
}

#[derive(Default)]
struct Runs {
    filling: Scratch,
    /// Where `filling` goes in the file.
    offset: u64,
    in_flight: VecDeque<Errand<io::Result<Scratch>>>,
}

impl WriteBehind {
    pub fn write(&mut self, file: &Arc<File>, data: &[u8]) -> io::Result<usize> {
        let Self { latch, runs } = self;
        Ok(latch.guard(|| {
            if runs.filling.len() == RUN_LEN {
                runs.hand_over(file)?;
            }
            let len = data.len().min(RUN_LEN - runs.filling.len());
            runs.filling.extend(&data[..len]).map(|()| len)
        })?)
    }

    pub fn flush(&mut self, file: &File) -> io::Result<()> {
        Ok(self.latch.guard(|| self.runs.flush(file))?)
    }

    pub fn capacity(&self) -> usize {
        self.runs.filling.capacity() + self.runs.in_flight.len() * RUN_LEN
    }
}

impl Runs {
    fn flush(&mut self, file: &File) -> Result<()> {
        self.in_flight.drain(..).try_for_each(|errand| errand.finish().map(drop))?;
        platform::write_all_at(file, &self.filling, self.offset)?;
        self.offset += self.filling.len() as u64;
        self.filling.clear();
        Ok(())
    }

    fn hand_over(&mut self, file: &Arc<File>) -> Result<()> {
        if threads()? == 1 {
            return self.flush(file);
        }
        let oldest = (self.in_flight.len() == MAX_IN_FLIGHT).then(|| self.in_flight.pop_front());
        let mut spare = oldest.flatten().map_or_else(|| Ok(Scratch::default()), Errand::finish)?;
        spare.clear();
        let (run, file, offset) =
            (mem::replace(&mut self.filling, spare), file.clone(), self.offset);
        self.offset += run.len() as u64;
        let write = move || platform::write_all_at(&file, &run, offset).map(|()| run);
        self.in_flight.push_back(Errand::start(write));
        Ok(())
    }
}

impl fmt::Debug for WriteBehind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("WriteBehind").finish_non_exhaustive()
    }
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    #[test]
    fn a_failed_write_is_reported_and_sticks() {
        for runs in [1, 2, 5] {
            let (file, mut behind) =
                (Arc::new(File::create("/dev/full").unwrap()), WriteBehind::default());
            let written =
                (0..runs).try_for_each(|_| behind.write(&file, &vec![1; RUN_LEN]).map(drop));
            let error = written.and_then(|()| behind.flush(&file)).unwrap_err();
            assert_eq!(error.kind(), io::ErrorKind::StorageFull);
            assert!(behind.flush(&File::create("/dev/null").unwrap()).is_err());
        }
    }
}
