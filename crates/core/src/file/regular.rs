//! A source for a reader that survives a `fork`.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Seek, SeekFrom};
use std::path::PathBuf;

use super::error::at;
use super::platform;
use crate::Result;

/// A regular file to read and seek in. Its errors name its path.
///
/// It keeps its own position, because the kernel's is shared with every forked child.
#[derive(Debug)]
pub struct RegularFile {
    file: File,
    path: PathBuf,
    position: u64,
}

impl RegularFile {
    /// Opens `path` at its start.
    pub fn open(path: impl Into<PathBuf>) -> Result<Self> {
        let path = path.into();
        Ok(Self { file: File::open(&path).map_err(at(&path))?, path, position: 0 })
    }
}

impl Read for RegularFile {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let len = platform::read_at(&self.file, out, self.position).map_err(at(&self.path))?;
        self.position += len as u64;
        Ok(len)
    }
}

impl Seek for RegularFile {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let (base, offset) = match to {
            SeekFrom::Start(position) => (position, 0),
            SeekFrom::Current(offset) => (self.position, offset),
            SeekFrom::End(offset) => (self.file.metadata().map_err(at(&self.path))?.len(), offset),
        };
        self.position = base.checked_add_signed(offset).ok_or(ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}
