//! The worker threads.
//!
//! A caller starts on its job at once and invites the workers to join. It never waits for a worker
//! to wake, or to finish another caller's job: only for pieces that are already under way.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};

use crate::runtime::os::{self, Loan, PerProcess, ThreadId};

/// What a worker can take of the address space: its stack, and the arena that glibc's allocator
/// reserves for each thread.
const WORKER_SPACE: usize = if usize::BITS == 64 { 66 << 20 } else { 3 << 20 };

pub(super) static POOL: PerProcess<Pool> = PerProcess::new();

/// What a worker is invited to.
pub(super) trait Task: Send + Sync {
    fn run(&self);
}

impl Task for Loan {
    fn run(&self) {
        self.call();
    }
}

#[derive(Default)]
pub(super) struct Pool {
    state: Mutex<State>,
    invited: Condvar,
    /// How many large calls are under way.
    pub callers: AtomicUsize,
}

#[derive(Default)]
struct State {
    workers: Vec<JoinHandle<ThreadId>>,
    /// A worker ends when this is no longer what it was at the worker's start.
    generation: usize,
    loans: usize,
    invitations: VecDeque<Arc<dyn Task>>,
}

impl Pool {
    /// Runs `job` on this thread, and on up to `helpers` workers that come free in time.
    pub fn share(&'static self, helpers: usize, job: &(dyn Fn() + Sync)) {
        struct Invited(&'static Pool, Arc<dyn Task>);
        impl Drop for Invited {
            fn drop(&mut self) {
                let mut state = lock(&self.0.state);
                state.invitations.retain(|other| !Arc::ptr_eq(other, &self.1));
                state.loans -= 1;
            }
        }
        Loan::during(job, |loan| {
            let invited = Invited(self, loan.clone());
            self.invite_with(&invited.1, helpers, 1);
            job();
        });
    }

    /// Has a worker run `task` when one comes free, which may be never.
    #[cfg(feature = "file")]
    pub fn invite(&'static self, task: &Arc<dyn Task>) {
        self.invite_with(task, 1, 0);
    }

    fn invite_with(&'static self, task: &Arc<dyn Task>, helpers: usize, loans: usize) {
        let mut state = lock(&self.state);
        state.loans += loans;
        if state.workers.len() < helpers {
            self.grow(&mut state, helpers);
        }
        let helpers = helpers.min(state.workers.len());
        state.invitations.extend(std::iter::repeat_n(task, helpers).cloned());
        drop(state);
        (0..helpers).for_each(|_| self.invited.notify_one());
    }

    /// If the system refuses a thread, the job is only slower. Under a limit on the address space,
    /// the workers leave most of it alone, since an allocation that fails in one ends the process.
    #[cold]
    fn grow(&'static self, state: &mut State, mut wanted: usize) {
        static WATCHING: AtomicBool = AtomicBool::new(false);
        if !WATCHING.swap(true, Relaxed) {
            extern "C" fn end_workers() {
                POOL.get().end_workers();
            }
            os::before_each_fork(end_workers);
        }
        while wanted > state.workers.len() && !os::has_room(wanted.saturating_mul(4 * WORKER_SPACE))
        {
            wanted /= 2;
        }
        while state.workers.len() < wanted {
            let generation = state.generation;
            let builder = thread::Builder::new().name("chacha20blake3".into());
            let Ok(worker) = builder.spawn(move || self.serve(generation)) else { break };
            state.workers.push(worker);
        }
    }

    fn serve(&self, generation: usize) -> ThreadId {
        let mut state = lock(&self.state);
        while state.generation == generation {
            if let Some(task) = state.invitations.pop_front() {
                drop(state);
                // The job's owner notices the missing result; this worker lives on.
                let _ = catch_unwind(AssertUnwindSafe(move || task.run()));
                state = lock(&self.state);
            } else {
                state = self.invited.wait(state).unwrap_or_else(PoisonError::into_inner);
            }
        }
        ThreadId::current()
    }

    /// Ends the workers before a `fork`, which is safe only in a process with one thread. If a job
    /// is under way, the program has other threads of its own, so this does nothing.
    fn end_workers(&self) {
        // A signal handler that forks may have interrupted the lock's holder, so the wait is limited.
        let try_lock = |_| self.state.try_lock().inspect_err(|_| thread::yield_now()).ok();
        let Some(mut state) = (0..10_000).find_map(try_lock).filter(|state| state.loans == 0)
        else {
            return;
        };
        state.generation += 1;
        state.invitations.clear();
        let workers = std::mem::take(&mut state.workers);
        drop(state);
        self.invited.notify_all();
        for id in workers.into_iter().filter_map(|worker| worker.join().ok()) {
            id.wait_until_gone();
        }
    }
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

/// A panic elsewhere shows as a missing result, so poisoning adds nothing.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
