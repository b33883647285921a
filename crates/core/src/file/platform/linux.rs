//! What only Linux offers.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::fd::AsRawFd;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use rustix::fs::{Advice, AtFlags, CWD, fadvise, fgetxattr, getxattr, linkat};

use super::Access;
use super::unix::options;

/// `None` where the file system has no unnamed files, or there is no `/proc` to name one by.
pub fn create_unnamed(directory: &Path, access: Access) -> Option<File> {
    let file = options(access).custom_flags(libc::O_TMPFILE).open(directory).ok()?;
    Path::new(&proc_path(&file)).exists().then_some(file)
}

pub fn link(file: &File, path: &Path) -> io::Result<()> {
    Ok(linkat(CWD, proc_path(file), CWD, path, AtFlags::SYMLINK_FOLLOW)?)
}

fn proc_path(file: &File) -> String {
    format!("/proc/self/fd/{}", file.as_raw_fd())
}

/// This advice starts writing dirty pages out, and drops only clean ones.
pub fn start_write_back(file: &File, range: Range<u64>) {
    let _ = fadvise(file, range.start, (range.end - range.start).try_into().ok(), Advice::DontNeed);
}

/// With the default 64 KiB, the two ends of a pipe mostly wait for each other.
pub fn widen_pipe(file: &File) {
    let _ = rustix::pipe::fcntl_setpipe_size(file, 1 << 20);
}

pub fn has_access_list(file: &File, path: &Path) -> bool {
    const NAME: &str = "system.posix_acl_access";
    fgetxattr(file, NAME, &mut [0; 0]).is_ok() || getxattr(path, NAME, &mut [0; 0]).is_ok()
}
