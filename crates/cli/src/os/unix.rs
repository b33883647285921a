//! Descriptors and permissions on Unix.

use std::fs::{DirBuilder, File, Metadata, Permissions};
use std::io;
use std::os::fd::AsFd;
use std::os::unix::fs::{DirBuilderExt, FileTypeExt, MetadataExt, PermissionsExt};
use std::path::Path;

use rustix::event::{PollFd, PollFlags, Timespec, poll};

pub fn duplicate(stream: impl AsFd) -> io::Result<File> {
    stream.as_fd().try_clone_to_owned().map(File::from)
}

/// Makes a pipe's end non-blocking. No other process may share that end, since it would be affected
/// too.
pub fn never_block(file: &File) -> io::Result<()> {
    Ok(rustix::io::ioctl_fionbio(file, true)?)
}

/// Waits briefly on a pipe's writing end. Returns `Some(true)` once everything has been read,
/// `Some(false)` if the reader has gone without doing so, and `None` if it is too early to tell.
pub fn wait_until_read(pipe: &File) -> Option<bool> {
    let mut event = [PollFd::new(pipe, PollFlags::empty())];
    let has_no_reader =
        poll(&mut event, Some(&Timespec { tv_sec: 0, tv_nsec: 1_000_000 })) == Ok(1);
    match rustix::io::ioctl_fionread(pipe) {
        Ok(1..) => has_no_reader.then_some(false),
        _ => Some(true),
    }
}

/// A standard input for a child on which every read fails. An empty one could be mistaken for real
/// data.
pub fn unreadable() -> io::Result<File> {
    File::options().write(true).open("/dev/null")
}

pub fn most_open_files() -> Option<u64> {
    rustix::process::getrlimit(rustix::process::Resource::Nofile).current
}

pub fn is_same_file(a: &Metadata, b: &Metadata) -> bool {
    (a.dev(), a.ino()) == (b.dev(), b.ino())
}

pub fn is_character_device(metadata: &Metadata) -> bool {
    metadata.file_type().is_char_device()
}

pub fn make_private(file: &File) -> io::Result<()> {
    file.set_permissions(Permissions::from_mode(0o600))
}

/// Makes a directory that is private, or else has the permissions of `like`. Either way, nobody new can
/// see the names of the files.
pub fn create_directory(path: &Path, like: Option<&Metadata>) -> io::Result<()> {
    DirBuilder::new().mode(0o700 | like.map_or(0, |like| like.mode() & 0o77)).create(path)
}
