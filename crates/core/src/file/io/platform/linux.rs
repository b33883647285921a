//! What only Linux offers.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::fd::AsRawFd;
use std::os::unix::fs::{FileTypeExt, OpenOptionsExt};
use std::path::Path;

use rustix::fs::{
    Advice, AtFlags, CWD, PROC_SUPER_MAGIC, StatxAttributes, StatxFlags, fadvise, fgetxattr,
    getxattr, linkat, statfs, statx,
};

use super::Access;

/// `None` where the file system has no unnamed files, or there is no `/proc` to name one by.
pub fn create_unnamed(directory: &Path, access: Access) -> Option<File> {
    let file = File::options()
        .write(true)
        .mode(access.mode())
        .custom_flags(libc::O_TMPFILE)
        .open(directory)
        .ok()?;
    Path::new(&proc_path(&file)).exists().then_some(file)
}

pub fn link(file: &File, path: &Path) -> io::Result<()> {
    Ok(linkat(CWD, proc_path(file), CWD, path, AtFlags::SYMLINK_FOLLOW)?)
}

/// A file that is mounted by itself, as a container may be given one, cannot be replaced.
pub fn check_not_mounted(path: &Path) -> io::Result<()> {
    match statx(CWD, path, AtFlags::empty(), StatxFlags::empty()) {
        Ok(status) if status.stx_attributes.contains(StatxAttributes::MOUNT_ROOT) => {
            Err(rustix::io::Errno::BUSY.into())
        }
        _ => Ok(()),
    }
}

/// Whether a symlink is one of those in `/proc/self/fd`.
pub fn is_descriptor_link(link: &Path) -> bool {
    link.parent().is_some_and(|directory| {
        statfs(directory).is_ok_and(|system| system.f_type == PROC_SUPER_MAGIC)
    })
}

/// Opens a pipe again without blocking. Setting the flag would affect every process that shares it.
pub fn reopen_pipe(file: &File) -> Option<File> {
    file.metadata().ok().filter(|metadata| metadata.file_type().is_fifo())?;
    File::options()
        .write(true)
        .custom_flags(libc::O_NONBLOCK)
        .open(proc_path(file))
        .ok()
        .inspect(widen_pipe)
}

fn proc_path(file: &File) -> String {
    format!("/proc/self/fd/{}", file.as_raw_fd())
}

/// Asks the kernel to start writing `range` to the disk. `DONTNEED` does that for dirty pages, and
/// drops only pages that are already clean.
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
