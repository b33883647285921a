//! Signals and terminal modes: the only unsafe code in this crate.
//!
//! A signal ends the process at once, until there is something to undo. From [`defer_signals`] on it
//! is only noted, the work unwinds through [`check_signals`], and [`end_if_signalled`] obeys it.
#![allow(unsafe_code, reason = "calls the C library")]

use std::ffi::c_int;
use std::sync::atomic::{AtomicI32, Ordering::Relaxed};

use crate::failure::{Failure, Result};

#[cfg(unix)]
const DEFERRED: &[c_int] = &[libc::SIGINT, libc::SIGTERM, libc::SIGHUP, libc::SIGQUIT];
#[cfg(not(unix))]
const DEFERRED: &[c_int] = &[libc::SIGINT, libc::SIGTERM];

static RECEIVED: AtomicI32 = AtomicI32::new(0);

/// Keeps keys out of core files, and makes a file size limit an error rather than a signal.
pub fn prepare() {
    #[cfg(unix)]
    // SAFETY: the limit outlives the call, and no handler is installed.
    unsafe {
        libc::setrlimit(libc::RLIMIT_CORE, &libc::rlimit { rlim_cur: 0, rlim_max: 0 });
        libc::signal(libc::SIGXFSZ, libc::SIG_IGN);
    }
}

/// From here on, nothing may block for long without calling [`check_signals`].
pub fn defer_signals() {
    extern "C" fn note(signal: c_int) {
        RECEIVED.store(signal, Relaxed);
    }
    replace_handlers(note as extern "C" fn(c_int) as libc::sighandler_t);
}

/// Undoes [`defer_signals`], and fails if one has arrived.
pub fn resume_signals() -> Result {
    replace_handlers(libc::SIG_DFL);
    check_signals()
}

fn replace_handlers(handler: libc::sighandler_t) {
    for &signal in DEFERRED {
        // SAFETY: the handler is the default, or `note`, whose atomic store is async-signal-safe.
        unsafe {
            // What the parent ignores, as `nohup` does, stays ignored.
            if libc::signal(signal, handler) == libc::SIG_IGN {
                libc::signal(signal, libc::SIG_IGN);
            }
        }
    }
}

pub fn check_signals() -> Result {
    if RECEIVED.load(Relaxed) == 0 { Ok(()) } else { Err(Failure::Quiet) }
}

/// Dies of the signal itself, which is how a shell knows to stop its script too.
pub fn end_if_signalled() {
    if resume_signals().is_err() {
        // SAFETY: `raise` takes any signal number.
        unsafe { libc::raise(RECEIVED.load(Relaxed)) };
    }
}

/// Notes the terminal's mode, and returns what restores it. That also discards a half-typed line,
/// which the shell would otherwise read.
#[cfg(unix)]
pub fn save_terminal() -> std::io::Result<impl Fn()> {
    use std::os::fd::AsRawFd;

    let terminal = std::fs::File::open("/dev/tty")?;
    let mut mode = std::mem::MaybeUninit::uninit();
    // SAFETY: the descriptor is open, and `mode` has room for a `termios`.
    if unsafe { libc::tcgetattr(terminal.as_raw_fd(), mode.as_mut_ptr()) } != 0 {
        return Err(std::io::Error::last_os_error());
    }
    Ok(move || {
        // SAFETY: the closure owns the descriptor, and `tcgetattr` has filled `mode`.
        unsafe { libc::tcsetattr(terminal.as_raw_fd(), libc::TCSAFLUSH, mode.as_ptr()) };
    })
}

#[cfg(not(unix))]
pub fn save_terminal() -> std::io::Result<impl Fn()> {
    Ok(|| ())
}
