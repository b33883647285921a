//! A signal ends the process at once, until there is something to undo. From [`defer`] on it is only
//! noted, the work unwinds through [`check`], and `main` obeys it.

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
