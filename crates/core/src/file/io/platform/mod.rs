//! The file operations that the standard library lacks.

#[cfg(unix)]
mod fifo;
#[cfg_attr(not(target_os = "linux"), path = "not_linux.rs")]
mod linux;
#[cfg_attr(not(unix), path = "not_unix.rs")]
mod unix;

use std::time::Duration;

#[cfg(unix)]
pub(super) use fifo::Opening;
pub(super) use linux::*;
pub use unix::read_at;
pub(super) use unix::*;

/// How long a job works, or waits for a pipe, before it returns to its caller.
pub(super) const STEP: Duration = Duration::from_millis(20);

/// Who may read an output file. A replaced file never becomes more widely readable than it was.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// Only its owner: for plaintext and keys.
    Private,
    /// Whoever the umask allows, or the replaced file did: for ciphertext.
    Ordinary,
}

#[cfg(unix)]
impl Access {
    fn mode(self) -> u32 {
        if self == Self::Private { 0o600 } else { 0o666 }
    }
}
