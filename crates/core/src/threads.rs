//! Sharing one large job between cores.
//!
//! The caller starts on the job at once and invites the pool's workers to join. It never waits for
//! a worker to wake, or to finish another caller's job: only for pieces that are already under way.

use std::cell::Cell;
use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread;

use crate::error::{Error, Result, check_range};
use crate::os::{Loan, PerProcess};
use crate::wiped_vec::WipedVec;

pub(crate) const MAX: usize = 1024;

/// Each thread must have this much to do to repay the cost of waking it.
pub(crate) const MIN_SHARE: usize = 64 << 10;

const PIECES_PER_THREAD: usize = 6;

/// From this size, trying in vain costs under 1%.
const ALWAYS_SHARED: usize = 1 << 20;

/// A call this long asks for every thread, since the other callers may soon be gone.
const OUTLASTS_OTHERS: usize = 16 << 20;

/// How many jobs in a row one thread has done alone.
static UNSHARED: AtomicUsize = AtomicUsize::new(0);
/// 0 until first used.
static THREADS: AtomicUsize = AtomicUsize::new(0);
static POOL: PerProcess<Pool> = PerProcess::new();

thread_local! {
    /// A large message in a batch is part of a call that has been counted.
    static IN_PIECE: Cell<bool> = const { Cell::new(false) };
}

/// The most threads that one call uses, the caller's included.
///
/// The default is the environment variable `CHACHA20BLAKE3_THREADS`, or else the number of cores
/// that this process may use.
pub fn threads() -> Result<usize> {
    if THREADS.load(Relaxed) == 0 {
        let count = match crate::settings::variable("CHACHA20BLAKE3_THREADS") {
            Some(text) => (text.to_str().and_then(|text| text.trim().parse().ok()))
                .filter(|count| (1..=MAX).contains(count))
                .ok_or(Error::ThreadsVariable)?,
            None => thread::available_parallelism().map_or(1, |cores| cores.get().min(MAX)),
        };
        // If this fails, `set_threads` came first and stands.
        let _ = THREADS.compare_exchange(0, count, Relaxed, Relaxed);
    }
    Ok(THREADS.load(Relaxed))
}

/// Sets [`threads`] for the whole process, from 1 to 1,024. With 1, no thread is started.
pub fn set_threads(count: usize) -> Result<()> {
    check_range("threads", 1, MAX, count)?;
    if THREADS.swap(count, Relaxed) != count {
        UNSHARED.store(0, Relaxed);
    }
    Ok(())
}

/// How one call uses the threads. It must live until the call's work is done, shared or not.
///
/// Large calls that run at the same time divide the threads between them, since a worker could only
/// take its core from another caller.
pub(crate) struct Plan {
    /// The size of the pieces to cut the bytes into, or `None` if one thread is best.
    ///
    /// It is a power of two, and gives each thread at least `PIECES_PER_THREAD` pieces, so that all
    /// finish at about the same time.
    pub piece_len: Option<usize>,
    threads: usize,
    /// The count of large calls, if this is one of them.
    callers: Option<&'static AtomicUsize>,
}

impl Plan {
    /// For `len` bytes of ChaCha20-BLAKE3, or as much work.
    #[inline]
    pub fn new(len: usize) -> Self {
        let mut plan = Self::at_most(len / MIN_SHARE);
        if plan.threads > 1 && (len >= ALWAYS_SHARED || worth_asking()) {
            let piece_len = 1 << (len / plan.threads / PIECES_PER_THREAD).ilog2();
            // The upper limit is a huge page: threads that fault on the same one each zero a copy.
            plan.piece_len = Some(piece_len.clamp(16 << 10, 2 << 20));
        }
        plan
    }

    /// For work that is in pieces already, and repays at most `limit` threads.
    #[inline]
    pub fn at_most(limit: usize) -> Self {
        if limit < 2 {
            return Self { piece_len: None, threads: 1, callers: None };
        }
        let (callers, is_new) = (&POOL.get().callers, !IN_PIECE.get());
        let count = callers.fetch_add(is_new.into(), Relaxed) + usize::from(is_new);
        let sharers = if limit >= OUTLASTS_OTHERS / MIN_SHARE { 1 } else { count.max(1) };
        let threads = (threads().unwrap_or(1) / sharers).min(limit);
        Self { piece_len: None, threads, callers: is_new.then_some(callers) }
    }

    /// Applies `work` to each piece, and returns the results in order.
    pub fn map<P, R: Send>(
        &self,
        pieces: impl ExactSizeIterator<Item = P> + Send,
        work: impl Fn(P) -> R + Sync,
    ) -> WipedVec<R> {
        let mut results: WipedVec<_> = (0..pieces.len()).map(|_| None).collect();
        let (count, most) = (pieces.len(), AtomicUsize::new(0));
        let queue = Mutex::new(pieces.zip(results.iter_mut()));
        let job = || {
            let was_in_piece = IN_PIECE.replace(true);
            let pieces = std::iter::from_fn(|| lock(&queue).next());
            most.fetch_max(
                pieces.map(|(piece, result)| *result = Some(work(piece))).count(),
                Relaxed,
            );
            IN_PIECE.set(was_in_piece);
        };
        if self.threads > 1 {
            POOL.get().share(self.threads - 1, &job);
            // A worker that takes over the caller's own core does all the pieces but one.
            match most.load(Relaxed) + 1 >= count.max(3) {
                true => _ = UNSHARED.fetch_add(1, Relaxed),
                false => UNSHARED.store(0, Relaxed),
            }
        } else {
            job();
        }
        drop(queue);
        results.drain().map(|result| result.expect("a worker thread panicked")).collect()
    }
}

impl Drop for Plan {
    #[inline]
    fn drop(&mut self) {
        if let Some(callers) = self.callers {
            callers.fetch_sub(1, Relaxed);
        }
    }
}

/// When the other cores are busy, cutting up a small job and waking a worker is only a loss. So
/// after a run of jobs that no worker really shared, only an occasional one tries again.
fn worth_asking() -> bool {
    const PATIENCE: usize = 32;
    UNSHARED.load(Relaxed) < PATIENCE || UNSHARED.fetch_add(1, Relaxed).is_multiple_of(16)
}

/// Runs `job` on this thread, and on as many as `threads - 1` others if they come free in time.
#[cfg(feature = "file")]
pub(crate) fn together(threads: usize, job: impl Fn() + Sync) {
    let unfinished = AtomicUsize::new(0);
    POOL.get().share(threads - 1, &|| {
        unfinished.fetch_add(1, Relaxed);
        job();
        unfinished.fetch_sub(1, Relaxed);
    });
    assert_eq!(unfinished.into_inner(), 0, "a worker thread panicked");
}

#[derive(Default)]
struct Pool {
    state: Mutex<State>,
    invited: Condvar,
    callers: AtomicUsize,
}

#[derive(Default)]
struct State {
    workers: usize,
    invitations: VecDeque<Arc<Loan>>,
}

impl Pool {
    /// Runs `job` on this thread, and on up to `helpers` workers that come free in time.
    fn share(&'static self, helpers: usize, job: &(dyn Fn() + Sync)) {
        Loan::during(job, |loan| {
            self.invite(loan, helpers);
            job();
            lock(&self.state).invitations.retain(|other| !Arc::ptr_eq(other, loan));
        });
    }

    fn invite(&'static self, loan: &Arc<Loan>, helpers: usize) {
        let mut state = lock(&self.state);
        state.invitations.extend(std::iter::repeat_n(loan, helpers).cloned());
        // If the system refuses a thread, the job is only slower.
        while state.workers < helpers
            && thread::Builder::new().name("chacha20blake3".into()).spawn(|| self.serve()).is_ok()
        {
            state.workers += 1;
        }
        drop(state);
        (0..helpers).for_each(|_| self.invited.notify_one());
    }

    fn serve(&self) {
        let mut state = lock(&self.state);
        loop {
            if let Some(loan) = state.invitations.pop_front() {
                drop(state);
                // The job's owner notices the missing result; this worker lives on.
                let _ = catch_unwind(AssertUnwindSafe(|| loan.call()));
                state = lock(&self.state);
            } else {
                state = self.invited.wait(state).unwrap_or_else(PoisonError::into_inner);
            }
        }
    }
}

/// A panic elsewhere shows as a missing result, so poisoning adds nothing.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The only unit test that makes large calls, so it has the count to itself.
    #[test]
    fn callers_divide_the_threads() {
        set_threads(6).unwrap();
        let share = || Plan::at_most(100).threads;
        let first = Plan::at_most(100);
        assert_eq!(first.threads, 6);
        assert_eq!(*first.map(0..20, |_| share()), [6; 20], "a piece is no new caller");

        let _small = Plan::new(2 * MIN_SHARE - 1);
        let second = Plan::at_most(2);
        assert_eq!((second.threads, share()), (2, 2));
        assert_eq!(Plan::new(OUTLASTS_OTHERS).threads, 6);
        drop(first);
        assert_eq!(share(), 3);
        drop(second);
        assert_eq!(share(), 6);
    }
}
