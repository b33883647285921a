//! Systems without Linux's extras.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::path::Path;

use super::Access;

pub fn create_unnamed(_: &Path, _: Access) -> Option<File> {
    None
}

pub fn link(_: &File, _: &Path) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

pub fn check_not_mounted(_: &Path) -> io::Result<()> {
    Ok(())
}

pub fn is_descriptor_link(_: &Path) -> bool {
    false
}

pub fn reopen_pipe(_: &File) -> Option<File> {
    None
}

pub fn start_write_back(_: &File, _: Range<u64>) {}

pub fn widen_pipe(_: &File) {}

/// We cannot read access lists here. Assuming that there is one makes a replaced file private.
#[cfg(unix)]
pub fn has_access_list(_: &File, _: &Path) -> bool {
    true
}
