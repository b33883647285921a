//! Signals and settings of the process: the only unsafe code in this crate.
#![allow(unsafe_code, reason = "calls the C library")]

use std::ffi::c_int;
use std::process::Command;
use std::sync::atomic::{AtomicI32, Ordering::Relaxed};

#[cfg(unix)]
const NOTED: &[c_int] = &[
    libc::SIGINT,
    libc::SIGTERM,
    libc::SIGHUP,
    libc::SIGQUIT,
    libc::SIGUSR1,
    libc::SIGUSR2,
    libc::SIGALRM,
    libc::SIGXCPU,
];
#[cfg(not(unix))]
const NOTED: &[c_int] = &[libc::SIGINT, libc::SIGTERM];

static RECEIVED: AtomicI32 = AtomicI32::new(0);

/// Keeps keys out of core dumps, and makes a file size limit an error rather than a signal.
pub fn prepare() {
    #[cfg(unix)]
    {
        use rustix::process;

        // Linux does not use a limit on the core's size: that would not stop a dump that is piped to a
        // handler, and the program of `--exec` would inherit it.
        #[cfg(target_os = "linux")]
        let _ = process::set_dumpable_behavior(process::DumpableBehavior::NotDumpable);
        #[cfg(not(target_os = "linux"))]
        let _ = process::setrlimit(
            process::Resource::Core,
            process::Rlimit { current: Some(0), ..process::getrlimit(process::Resource::Core) },
        );
        // Unlike `SIG_IGN`, a handler is not passed on to a child.
        extern "C" fn ignore(_: c_int) {}
        set_handler(libc::SIGXFSZ, Some(ignore));
        // SAFETY: this installs no handler. If the signal were ignored, a child would leave no status.
        unsafe { libc::signal(libc::SIGCHLD, libc::SIG_DFL) };
    }
}

/// Has the kernel kill the child if we die. Otherwise it would see its input end, and take the data to
/// be whole.
pub fn prepare_child(command: &mut Command) {
    #[cfg(target_os = "linux")]
    // SAFETY: the closure makes one system call, and neither allocates nor locks.
    unsafe {
        use rustix::process::{Signal, set_parent_process_death_signal};
        let die_with_us = || Ok(set_parent_process_death_signal(Some(Signal::KILL))?);
        std::os::unix::process::CommandExt::pre_exec(command, die_with_us);
    }
    let _ = command;
}

/// Sets whether the signals that would end the process are only recorded.
pub fn note_signals(wanted: bool) {
    extern "C" fn note(signal: c_int) {
        RECEIVED.store(signal, Relaxed);
        // If we are in the background at a prompt, using the terminal would stop us again before we
        // could exit.
        #[cfg(unix)]
        for stop in [libc::SIGTTIN, libc::SIGTTOU] {
            // SAFETY: `signal` is async-signal-safe, and this installs no handler.
            unsafe { libc::signal(stop, libc::SIG_IGN) };
        }
    }
    NOTED.iter().for_each(|&signal| set_handler(signal, wanted.then_some(note)));
}

fn set_handler(signal: c_int, handler: Option<extern "C" fn(c_int)>) {
    let handler = handler.map_or(libc::SIG_DFL, |handler| handler as libc::sighandler_t);
    // SAFETY: the handlers in this file do only what is async-signal-safe.
    unsafe {
        // What the parent ignores, as `nohup` does, stays ignored.
        if libc::signal(signal, handler) == libc::SIG_IGN {
            libc::signal(signal, libc::SIG_IGN);
        }
    }
}

pub fn is_signalled() -> bool {
    RECEIVED.load(Relaxed) != 0
}

/// Dies of the signal itself, which is how a shell knows to stop its script too.
pub fn end_if_signalled() {
    note_signals(false);
    if is_signalled() {
        // SAFETY: `raise` takes any signal number.
        unsafe { libc::raise(RECEIVED.load(Relaxed)) };
    }
}
