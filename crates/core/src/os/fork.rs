//! Noticing a `fork`.

use core::sync::atomic::Ordering;

use portable_atomic::AtomicUsize;

/// Tells a process from the children that it forks, without a system call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Process(usize);

static FORKS: AtomicUsize = AtomicUsize::new(0);

impl Process {
    /// Fails in a child of this process.
    #[inline]
    pub fn check_not_forked(self) -> crate::Result<()> {
        if self == Self::current() { Ok(()) } else { Err(crate::Error::Forked) }
    }

    pub fn current() -> Self {
        #[cfg(unix)]
        {
            use core::sync::atomic::AtomicBool;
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
