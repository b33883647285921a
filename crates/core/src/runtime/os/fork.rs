//! Noticing a `fork`, and preparing for one.

use core::sync::atomic::Ordering;

use portable_atomic::AtomicUsize;

use crate::runtime::error::{Error, Result};

/// Tells a process from the children that it forks, without a system call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Process(usize);

static FORKS: AtomicUsize = AtomicUsize::new(0);

impl Process {
    /// Fails in a child of this process.
    #[inline]
    pub fn check_not_forked(self) -> Result<()> {
        if self == Self::current() { Ok(()) } else { Err(Error::Forked) }
    }

    /// This process.
    #[inline]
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

/// Has `handler` run in the parent just before each `fork`.
#[cfg(feature = "std")]
pub(crate) fn before_each_fork(handler: extern "C" fn()) {
    #[cfg(unix)]
    // SAFETY: before a fork, a handler may do whatever its thread could. A refusal leaves it out.
    unsafe {
        libc::pthread_atfork(Some(handler), None, None);
    }
    let _ = handler;
}

/// The kernel's name for a thread.
#[cfg(feature = "std")]
pub(crate) struct ThreadId(#[cfg(target_os = "linux")] libc::c_long);

#[cfg(feature = "std")]
impl ThreadId {
    pub fn current() -> Self {
        Self(
            #[cfg(target_os = "linux")]
            // SAFETY: this call takes no argument.
            unsafe {
                libc::syscall(libc::SYS_gettid)
            },
        )
    }

    /// Linux still counts a thread for a moment after it has been joined.
    pub fn wait_until_gone(self) {
        #[cfg(target_os = "linux")]
        for _ in 0..100 {
            // SAFETY: signal 0 is never sent; the call only says whether the thread exists.
            if unsafe { libc::syscall(libc::SYS_tgkill, libc::getpid(), self.0, 0) } != 0 {
                break;
            }
            std::thread::sleep(std::time::Duration::from_micros(50));
        }
    }
}
