//! Windows and the like: pipes block, and a new file has its directory's access list.

use std::fs::{File, Metadata, OpenOptions};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;

use super::Access;

// With the system's own numbers, a binding raises what its language would have raised.
const ERROR_ACCESS_DENIED: i32 = 5;
const ERROR_FILE_EXISTS: i32 = 80;

/// There are no FIFOs, so no `open` is ever left to finish later.
#[derive(Debug)]
pub enum Opening {}

impl Opening {
    pub fn wait(&mut self) -> io::Result<File> {
        match *self {}
    }
}

pub fn open_to_read(path: &Path) -> io::Result<(File, Option<Opening>)> {
    Ok((File::open(path)?, None))
}

/// With no `fork`, nothing else moves the file's own position.
#[doc(hidden)]
pub fn read_at(mut file: &File, out: &mut [u8], position: u64) -> io::Result<usize> {
    file.seek(SeekFrom::Start(position))?;
    file.read(out)
}

pub fn write_all_at(file: &File, mut data: &[u8], mut position: u64) -> io::Result<()> {
    while !data.is_empty() {
        match std::os::windows::fs::FileExt::seek_write(file, data, position)? {
            0 => return Err(io::ErrorKind::WriteZero.into()),
            len => (data, position) = (&data[len..], position + len as u64),
        }
    }
    Ok(())
}

pub fn sync(file: &File) -> io::Result<()> {
    file.sync_all()
}

pub fn rename_if_free(_: &Path, _: &Path) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

pub fn open_direct(path: &Path) -> io::Result<Option<File>> {
    OpenOptions::new().write(true).open(path).map(Some)
}

pub fn wait_to_read(_: &File) -> io::Result<()> {
    Ok(())
}

pub fn wait_to_write(_: &File) -> io::Result<()> {
    Ok(())
}

pub fn is_block_device(_: &File) -> bool {
    false
}

pub fn is_same_storage(_: &File, _: &File) -> bool {
    false
}

pub fn already_exists() -> io::Error {
    io::Error::from_raw_os_error(ERROR_FILE_EXISTS)
}

pub fn check_writable(path: &Path) -> io::Result<()> {
    match path.metadata()?.permissions().readonly() {
        true => Err(io::Error::from_raw_os_error(ERROR_ACCESS_DENIED)),
        false => Ok(()),
    }
}

pub fn create_new(path: &Path, _: Access) -> io::Result<File> {
    File::create_new(path)
}

pub fn inherit_access(_: &File, _: &Path, _: &Metadata, _: Access) {}
