//! What we need of the operating system and safe Rust does not offer: quick randomness, huge
//! pages, noticing a `fork`, and lending a closure to a thread that is already running.
#![allow(unsafe_code)]

#[cfg(all(
    target_os = "linux",
    target_env = "gnu",
    any(target_arch = "x86_64", target_arch = "aarch64")
))]
mod vdso;

use std::marker::PhantomData;
use std::sync::atomic::{AtomicPtr, AtomicUsize, Ordering};
use std::sync::{Arc, PoisonError, RwLock};
use std::time::{Duration, Instant};

/// Fills `out` from the operating system's random generator.
pub(crate) fn random(out: &mut [u8]) -> crate::Result<()> {
    #[cfg(all(
        target_os = "linux",
        target_env = "gnu",
        any(target_arch = "x86_64", target_arch = "aarch64")
    ))]
    if vdso::fill(out) {
        return Ok(());
    }
    Ok(getrandom::fill(out)?)
}

/// Asks for huge pages under a large buffer that is newly allocated and about to be filled.
///
/// Page faults otherwise cost more than the encryption. This does nothing to a small buffer, or
/// outside Linux. The calls that return a `Vec` do it themselves.
#[inline]
pub fn prepare_output(buffer: &mut [u8]) {
    const HUGE_PAGE: usize = 2 << 20;
    if buffer.len() >= 2 * HUGE_PAGE {
        let start = buffer.as_ptr().addr().wrapping_neg() % HUGE_PAGE;
        let len = (buffer.len() - start) / HUGE_PAGE * HUGE_PAGE;
        let _pages = &mut buffer[start..][..len];
        #[cfg(target_os = "linux")]
        // SAFETY: the range is ours, and this advice changes no byte. A refusal only costs time.
        unsafe {
            libc::madvise(_pages.as_mut_ptr().cast(), len, libc::MADV_HUGEPAGE);
        }
    }
}

/// Tells a process from the children that it forks, without a system call.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Process(usize);

static FORKS: AtomicUsize = AtomicUsize::new(0);

impl Process {
    pub fn current() -> Self {
        #[cfg(unix)]
        {
            use std::sync::atomic::AtomicBool;
            static WATCHING: AtomicBool = AtomicBool::new(false);
            extern "C" fn count_fork() {
                FORKS.fetch_add(1, Ordering::Relaxed);
            }
            // Two threads may both register the handler; the count only has to change.
            if !WATCHING.load(Ordering::Acquire) {
                // SAFETY: the handler only touches an atomic, which is allowed after a fork.
                let status = unsafe { libc::pthread_atfork(None, None, Some(count_fork)) };
                assert_eq!(status, 0, "no memory for a fork handler");
                WATCHING.store(true, Ordering::Release);
            }
        }
        Self(FORKS.load(Ordering::Relaxed))
    }
}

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
