//! What the thread pool shares: one value for each process, and borrowed closures.

use std::marker::PhantomData;
use std::sync::atomic::{AtomicPtr, Ordering};
use std::sync::{Arc, PoisonError, RwLock};
use std::time::{Duration, Instant};

use super::fork::Process;

/// A global that a forked child makes afresh, since the parent's may be locked by a thread that
/// the child does not have. Values are never dropped.
pub(crate) struct PerProcess<T: 'static>(AtomicPtr<(Process, T)>, PhantomData<&'static T>);

impl<T: Default + Sync> PerProcess<T> {
    pub const fn new() -> Self {
        Self(AtomicPtr::new(std::ptr::null_mut()), PhantomData)
    }

    pub fn get(&self) -> &'static T {
        let process = Process::current();
        loop {
            let seen = self.0.load(Ordering::Acquire);
            // SAFETY: the pointer is null or a box that was leaked below and is only ever read.
            match unsafe { seen.as_ref() } {
                Some((owner, value)) if *owner == process => return value,
                _ => {
                    let fresh = Box::into_raw(Box::new((process, T::default())));
                    let _ =
                        self.0.compare_exchange(seen, fresh, Ordering::AcqRel, Ordering::Acquire);
                }
            }
        }
    }
}

/// A borrowed closure that other threads may call until the lender takes it back.
pub(crate) struct Loan(RwLock<Option<&'static (dyn Fn() + Sync)>>);

impl Loan {
    /// Lends `job` while `body` runs, then waits for the calls that have begun.
    ///
    /// Like any scoped thread, this relies on its frame not being jumped over. An interpreter that
    /// jumps out of a stack overflow must make sure of the stack before it calls us.
    pub fn during(job: &(dyn Fn() + Sync), body: impl FnOnce(&Arc<Self>)) {
        struct Lender(Arc<Loan>);
        impl Drop for Lender {
            fn drop(&mut self) {
                // The last calls are usually about to end, sooner than a sleeping thread can wake.
                let start = Instant::now();
                while self.0.0.try_write().is_err() && start.elapsed() < Duration::from_micros(50) {
                    std::hint::spin_loop();
                }
                *self.0.0.write().unwrap_or_else(PoisonError::into_inner) = None;
            }
        }
        // SAFETY: `job` is reached only in `call`, under the read lock. `Lender` removes it under
        // the write lock before this function returns or unwinds.
        let job =
            unsafe { std::mem::transmute::<&(dyn Fn() + Sync), &'static (dyn Fn() + Sync)>(job) };
        body(&Lender(Arc::new(Self(RwLock::new(Some(job))))).0);
    }

    /// Calls the closure, unless it has been taken back.
    pub fn call(&self) {
        let lent = self.0.read().unwrap_or_else(PoisonError::into_inner);
        if let Some(job) = *lent {
            job();
        }
    }
}
