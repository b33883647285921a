//! How one call divides its work.

use std::cell::Cell;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::count::threads;
use super::pool::{POOL, lock};
use crate::runtime::foreign::Buffer;
use crate::runtime::vec::WipedVec;

/// Each thread must have this much to do to repay the cost of waking it.
pub(crate) const MIN_SHARE: usize = 64 << 10;

/// Copying is this many times as fast as encrypting, so it needs more to repay a thread.
pub(crate) const COPY_SPEED: usize = 4;

const PIECES_PER_THREAD: usize = 6;

/// A call this long asks for every thread, since the other callers may soon be gone.
const OUTLASTS_OTHERS: usize = 16 << 20;

thread_local! {
    /// Whether this thread is working on a piece of a call. A large message in a batch makes a plan
    /// of its own, and must not be counted as a second caller.
    static IN_PIECE: Cell<bool> = const { Cell::new(false) };
}

/// How one call uses the threads. It must live until the call's work is done, shared or not.
///
/// Large calls that run at the same time divide the threads between them, since a worker could only
/// take its core from another caller.
pub(crate) struct Plan {
    /// The size of the pieces to cut the bytes into, or `None` if one thread is best.
    ///
    /// It is a power of two. If there is enough work, each thread gets at least `PIECES_PER_THREAD`
    /// pieces, so that all finish at about the same time.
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
        if plan.threads > 1 {
            let piece_len = 1 << (len / plan.threads / PIECES_PER_THREAD).ilog2();
            // The lower limit fills the widest row of lanes. A piece gets its pages just before it
            // is written, and the upper limit keeps those pages in the cache until then.
            plan.piece_len = Some(piece_len.clamp(32 << 10, 2 << 20));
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
        let queue = Mutex::new(pieces.zip(results.iter_mut()));
        let job = || {
            let was_in_piece = IN_PIECE.replace(true);
            for (piece, result) in std::iter::from_fn(|| lock(&queue).next()) {
                *result = Some(work(piece));
            }
            IN_PIECE.set(was_in_piece);
        };
        if self.threads > 1 {
            POOL.get().share(self.threads - 1, &job);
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

/// Copies the input to the output, on several threads if it is large.
pub fn copy(mut data: Buffer<'_>) {
    let plan = Plan::new(data.len() / COPY_SPEED);
    match plan.piece_len {
        Some(len) => _ = plan.map(data.pieces(COPY_SPEED * len), |(_, mut piece)| piece.copy()),
        None => data.copy(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::runtime::threads::count::set_threads;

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
