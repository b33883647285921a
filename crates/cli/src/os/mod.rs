//! What the standard library lacks, for each kind of system.

#[cfg(unix)]
mod family;
mod raw;
#[cfg(unix)]
mod terminal;
#[cfg_attr(not(unix), path = "not_unix.rs")]
mod unix;

#[cfg(unix)]
pub use family::Family;
pub use raw::{end_if_signalled, is_signalled, note_signals, prepare, prepare_child};
#[cfg(unix)]
pub use terminal::HiddenTerminal;
pub use unix::*;
