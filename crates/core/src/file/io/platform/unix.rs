//! What every Unix offers.

use std::fs::{File, Metadata, OpenOptions, Permissions};
use std::io;
use std::os::unix::fs::{FileTypeExt, MetadataExt, OpenOptionsExt, PermissionsExt, fchown};
use std::path::Path;

use rustix::event::PollFlags;
use rustix::io::Errno;
use rustix::process::geteuid;

use super::linux::{has_access_list, widen_pipe};
use super::{Access, Opening, STEP};
#[cfg(target_vendor = "apple")]
use crate::runtime::os::select::is_ready;

/// With an `Opening`, the file is only a stand-in for the one that it will give.
pub fn open_to_read(path: &Path) -> io::Result<(File, Option<Opening>)> {
    // Only Linux's `poll` waits for the first writer of a FIFO that was opened without blocking.
    let is_linux = cfg!(target_os = "linux");
    if !is_linux && path.metadata()?.file_type().is_fifo() {
        return Opening::start(path).map(|(stand_in, opening)| (stand_in, Some(opening)));
    }
    let flags = if is_linux { libc::O_NONBLOCK } else { 0 };
    match OpenOptions::new().read(true).custom_flags(flags).open(path) {
        // A file server has a lease on it, which an ordinary `open` waits for.
        Err(error) if error.kind() == io::ErrorKind::WouldBlock => Ok((File::open(path)?, None)),
        file => Ok((file?, None)),
    }
}

/// Reads at `position`, whatever the file's own position is.
#[doc(hidden)]
pub fn read_at(file: &File, out: &mut [u8], position: u64) -> io::Result<usize> {
    std::os::unix::fs::FileExt::read_at(file, out, position)
}

pub fn write_all_at(file: &File, data: &[u8], position: u64) -> io::Result<()> {
    std::os::unix::fs::FileExt::write_all_at(file, data, position)
}

/// Syncs a file. It is not an error if the file system has no way to. On macOS `sync_all` asks for
/// `F_FULLFSYNC`, which SMB lacks, so a plain `fsync` is tried next.
pub fn sync(file: &File) -> io::Result<()> {
    const UNSUPPORTED: [Errno; 5] =
        [Errno::INVAL, Errno::NOSYS, Errno::NOTSUP, Errno::OPNOTSUPP, Errno::NOTTY];
    let unsupported = |error: &io::Error| {
        Errno::from_io_error(error).is_some_and(|errno| UNSUPPORTED.contains(&errno))
    };
    match file.sync_all() {
        Err(error) if unsupported(&error) => match rustix::fs::fsync(file).map_err(io::Error::from)
        {
            Err(error) if unsupported(&error) => Ok(()),
            result => result,
        },
        result => result,
    }
}

/// Renames a file unless `to` exists. Not every system can.
pub fn rename_if_free(from: &Path, to: &Path) -> io::Result<()> {
    #[cfg(any(target_os = "linux", target_vendor = "apple"))]
    {
        use rustix::fs::{CWD, RenameFlags, renameat_with};
        Ok(renameat_with(CWD, from, CWD, to, RenameFlags::NOREPLACE)?)
    }
    #[cfg(not(any(target_os = "linux", target_vendor = "apple")))]
    {
        let _ = (from, to);
        Err(io::ErrorKind::Unsupported.into())
    }
}

/// Opens a device, a FIFO or another descriptor's file. `None` for a FIFO with no reader yet.
pub fn open_direct(path: &Path) -> io::Result<Option<File>> {
    let metadata = path.metadata()?;
    let is_fifo = metadata.file_type().is_fifo();
    if is_fifo && metadata.uid() != geteuid().as_raw() && is_in_shared_directory(path) {
        return Err(Errno::ACCESS.into());
    }
    let flags = libc::O_NOCTTY | if is_fifo { libc::O_NONBLOCK } else { 0 };
    match OpenOptions::new().write(true).append(metadata.is_file()).custom_flags(flags).open(path) {
        Err(error) if is_fifo && error.raw_os_error() == Some(libc::ENXIO) => Ok(None),
        file => file.inspect(widen_pipe).map(Some),
    }
}

/// In a directory like `/tmp`, anyone could have planted a FIFO under the name that we were given.
fn is_in_shared_directory(path: &Path) -> bool {
    let directory = path.canonicalize().and_then(|path| path.with_file_name(".").metadata());
    directory.is_ok_and(|directory| directory.mode() & 0o1002 == 0o1002)
}

pub fn wait_to_read(file: &File) -> io::Result<()> {
    wait(file, PollFlags::IN)
}

pub fn wait_to_write(file: &File) -> io::Result<()> {
    wait(file, PollFlags::OUT)
}

/// `WouldBlock` if `file` is not ready within a step, or a signal arrives first.
fn wait(file: &File, flags: PollFlags) -> io::Result<()> {
    let timeout = STEP.try_into().expect("a step is short");
    match is_ready(file, flags, &timeout) {
        Ok(false) | Err(Errno::INTR) => Err(io::ErrorKind::WouldBlock.into()),
        ready => Ok(ready.map(drop)?),
    }
}

#[cfg(not(target_vendor = "apple"))]
fn is_ready(file: &File, flags: PollFlags, timeout: &rustix::fs::Timespec) -> Result<bool, Errno> {
    use rustix::event::{PollFd, poll};
    Ok(poll(&mut [PollFd::new(file, flags)], Some(timeout))? > 0)
}

pub fn is_block_device(file: &File) -> bool {
    file.metadata().is_ok_and(|metadata| metadata.file_type().is_block_device())
}

/// Whether writing `output` would change what `input` has yet to read.
pub fn is_same_storage(input: &File, output: &File) -> bool {
    let (Ok(a), Ok(b)) = (input.metadata(), output.metadata()) else { return false };
    match is_block_device(input) && is_block_device(output) {
        true => a.rdev() == b.rdev(),
        false => a.is_file() && (a.dev(), a.ino()) == (b.dev(), b.ino()),
    }
}

pub fn already_exists() -> io::Error {
    Errno::EXIST.into()
}

pub fn check_writable(path: &Path) -> io::Result<()> {
    use rustix::fs::{Access, AtFlags, CWD, accessat};
    Ok(accessat(CWD, path, Access::WRITE_OK, AtFlags::EACCESS)?)
}

pub fn create_new(path: &Path, access: Access) -> io::Result<File> {
    File::options().write(true).mode(access.mode()).create_new(true).open(path)
}

/// Gives a private `file` the owner and permissions of the one at `path`, as far as that is safe.
pub fn inherit_access(file: &File, path: &Path, old: &Metadata, access: Access) {
    // Plaintext stays ours: whoever owns the old file may have planted it. Only root can give a
    // file away, and only a member can give it to a group. Under another group or an access list,
    // the same bits would let other people in.
    let give = |owner| fchown(file, owner, Some(old.gid())).is_ok();
    let shared = access == Access::Ordinary
        && (give(Some(old.uid())) || give(None))
        && !has_access_list(file, path);
    // A file system that refuses this has no permissions to keep, and otherwise the file stays private.
    let _ = file
        .set_permissions(Permissions::from_mode(old.mode() & if shared { 0o777 } else { 0o700 }));
}
