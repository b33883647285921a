//! Saying at exit that files were never sealed.
//!
//! A writer that is dropped warns for itself, but Python never drops what a daemon thread holds.

use std::io::{self, Write};
use std::process;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::interpreter;

/// A process id in the high half, and how many writers it has open in the low half.
static OPEN: AtomicU64 = AtomicU64::new(0);

/// Counts one open writer for as long as it lives.
pub(super) struct Unsealed {
    process: u64,
}

impl Unsealed {
    pub fn new() -> Self {
        let process = u64::from(process::id());
        let add = |open: u64| Some(if open >> 32 == process { open } else { process << 32 } + 1);
        if OPEN.fetch_update(Relaxed, Relaxed, add) == Ok(0) {
            interpreter::at_exit(report);
        }
        Self { process }
    }
}

impl Drop for Unsealed {
    fn drop(&mut self) {
        _ = OPEN
            .fetch_update(Relaxed, Relaxed, |open| (open >> 32 == self.process).then(|| open - 1));
    }
}

extern "C" fn report() {
    let open = OPEN.load(Relaxed);
    if open >> 32 == u64::from(process::id()) && open as u32 != 0 {
        _ = writeln!(
            io::stderr(),
            "chacha20blake3: {} encrypted file(s) still open at exit, and so not sealed",
            open as u32
        );
    }
}
