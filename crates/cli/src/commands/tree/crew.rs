//! Working on the files of a tree with several threads.

use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use super::plan::Entry;
use crate::failure::Result;
use crate::progress::Progress;
use crate::{os, signals};

/// A small file mostly waits for its sync, and the disk serves many of those at once.
const WORKERS: usize = 48;

/// A large file has threads and buffers of its own, so only a few workers take those.
const LARGE: u64 = 1 << 20;
const WORKERS_FOR_LARGE: usize = 2;

#[derive(Default)]
struct Queue<'a> {
    entries: Vec<&'a Entry>,
    next: AtomicUsize,
}

impl<'a> Queue<'a> {
    fn take(&self) -> Option<&'a Entry> {
        self.entries.get(self.next.fetch_add(1, Relaxed)).copied()
    }
}

/// Calls `work` on each entry. `work` adds the bytes that it reads to a counter, for the progress bar.
/// Each failure is reported, and the number of failures is returned.
pub fn run(
    entries: &[Entry],
    most_workers: Option<usize>,
    work: impl Fn(&Entry, &AtomicU64) -> Result + Sync,
) -> Result<usize> {
    let [mut small, mut large] = <[Queue<'_>; 2]>::default();
    (small.entries, large.entries) = entries.iter().partition(|entry| entry.metadata.len() < LARGE);
    let (total, done) =
        (entries.iter().map(|entry| entry.metadata.len()).sum::<u64>(), AtomicU64::new(0));
    let (small, large, done, work) = (&small, &large, &done, &work);
    let (sender, failures) = mpsc::channel();

    // Each worker has up to four files open, and together they must stay within the process's limit.
    let room =
        os::most_open_files().map(|most| (most.saturating_sub(16) / 4).clamp(1, 999) as usize);
    let workers =
        [most_workers, room, Some(entries.len())].into_iter().flatten().fold(WORKERS, usize::min);

    thread::scope(|scope| {
        for worker in 0..workers {
            let sender = sender.clone();
            let started = thread::Builder::new().spawn_scoped(scope, move || {
                let large = || Some(large).filter(|_| worker < WORKERS_FOR_LARGE)?.take();
                while signals::check().is_ok()
                    && let Some(entry) = large().or_else(|| small.take())
                {
                    if let Err(failure) = work(entry, done) {
                        let _ = sender.send(failure.about(&entry.source));
                    }
                }
            });
            // One worker is enough to finish, so only the first has to start.
            if worker == 0 {
                started?;
            }
        }
        drop(sender);

        let (mut progress, mut failed) = (Progress::new(true), 0);
        loop {
            match failures.recv_timeout(Duration::from_millis(20)) {
                Ok(failure) => {
                    progress.aside(|| _ = failure.report());
                    failed += 1;
                }
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return signals::check().map(|()| failed),
            }
            progress.show(done.load(Relaxed).min(total), Some(total));
        }
    })
}
