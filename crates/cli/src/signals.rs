//! Signals such as Ctrl-C. At first they end the process at once. When there is something to clean up,
//! we call [`defer`], and a signal is then only recorded. The next [`check`] fails, everything is
//! dropped, and `main` raises the signal again.

use crate::failure::{Failure, Result};
use crate::os;

/// From here on, nothing may block for long without calling [`check`].
pub fn defer() {
    os::note_signals(true);
}

/// Undoes [`defer`], and fails if one has arrived.
pub fn resume() -> Result {
    os::note_signals(false);
    check()
}

pub fn check() -> Result {
    if os::is_signalled() { Err(Failure::Quiet) } else { Ok(()) }
}
