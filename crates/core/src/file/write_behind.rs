//! Writing to a regular file on a thread of its own, while the caller encrypts what comes next.

use std::fs::File;
use std::io::{self, Write};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread::{self, JoinHandle};
use std::{fmt, mem};

use super::scratch::Scratch;

/// Enough that waking the thread costs little. A smaller file never starts it.
const RUN_LEN: usize = 512 << 10;
const MAX_IN_FLIGHT: usize = 2;

/// An error shows in a later call than the one that caused it, and then in every call.
#[derive(Default)]
pub(super) struct WriteBehind {
    filling: Scratch,
    in_flight: usize,
    worker: Option<Worker>,
}

struct Worker {
    runs: Sender<Scratch>,
    written: Receiver<io::Result<Scratch>>,
    thread: JoinHandle<()>,
}

impl WriteBehind {
    pub fn write(&mut self, file: &File, data: &[u8]) -> io::Result<usize> {
        if self.filling.len() == RUN_LEN {
            self.hand_over(file)?;
        }
        let len = data.len().min(RUN_LEN - self.filling.len());
        self.filling.extend(&data[..len]);
        Ok(len)
    }

    pub fn flush(&mut self, mut file: &File) -> io::Result<()> {
        while self.in_flight > 0 {
            self.take_back()?;
        }
        // Counted as in flight, so that a failure here sticks too.
        self.in_flight = 1;
        if let Err(error) = file.write_all(&self.filling) {
            self.stop();
            return Err(error);
        }
        self.in_flight = 0;
        self.filling.clear();
        Ok(())
    }

    fn hand_over(&mut self, file: &File) -> io::Result<()> {
        if self.worker.is_none() && self.in_flight == 0 && crate::threads()? > 1 {
            self.worker = Worker::start(file).ok();
        }
        if self.worker.is_none() {
            return self.flush(file);
        }
        let spare =
            if self.in_flight >= MAX_IN_FLIGHT { self.take_back()? } else { Scratch::default() };
        let run = mem::replace(&mut self.filling, spare);
        self.in_flight += 1;
        // A worker that has gone has left its error, which `take_back` finds.
        self.worker.iter().zip([run]).for_each(|(worker, run)| _ = worker.runs.send(run));
        Ok(())
    }

    fn take_back(&mut self) -> io::Result<Scratch> {
        let written = self.worker.as_ref().and_then(|worker| worker.written.recv().ok());
        let mut run = written.ok_or(crate::Error::from(super::FileError::Failed))??;
        self.in_flight -= 1;
        run.clear();
        Ok(run)
    }

    fn stop(&mut self) {
        if let Some(Worker { runs, thread, .. }) = self.worker.take() {
            drop(runs);
            let _ = thread.join();
        }
    }
}

impl Drop for WriteBehind {
    fn drop(&mut self) {
        self.stop();
    }
}

impl Worker {
    fn start(file: &File) -> io::Result<Self> {
        let mut file = file.try_clone()?;
        let ((runs, inbox), (outbox, written)) = (channel::<Scratch>(), channel());
        let thread = thread::Builder::new().name("chacha20blake3".into()).spawn(move || {
            for run in inbox {
                let result = file.write_all(&run).map(|()| run);
                if result.is_err() | outbox.send(result).is_err() {
                    break;
                }
            }
        })?;
        Ok(Self { runs, written, thread })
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
            let (file, mut behind) = (File::create("/dev/full").unwrap(), WriteBehind::default());
            let written =
                (0..runs).try_for_each(|_| behind.write(&file, &vec![1; RUN_LEN]).map(drop));
            assert_eq!(
                written.and_then(|()| behind.flush(&file)).unwrap_err().kind(),
                io::ErrorKind::StorageFull
            );
            assert!(behind.flush(&File::create("/dev/null").unwrap()).is_err());
        }
    }
}
