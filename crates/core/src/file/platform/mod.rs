//! The file operations that the standard library lacks.

#[cfg_attr(not(target_os = "linux"), path = "not_linux.rs")]
mod linux;
#[cfg_attr(not(unix), path = "not_unix.rs")]
mod unix;

pub(super) use linux::*;
pub(super) use unix::*;

use super::Access;
