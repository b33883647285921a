//! The source of a job.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::path::{Path, PathBuf};

use super::error::at;
use super::platform;
use crate::Result;

/// A file, pipe or device to read. Its errors name its path.
///
/// A silent pipe answers `WouldBlock` after 20 ms, so that a job on it can be cancelled.
#[derive(Debug)]
pub struct Input {
    file: File,
    name: PathBuf,
    /// Only a regular file has one.
    size: Option<u64>,
}

impl Input {
    /// Opens `path`, without waiting for a FIFO's writer.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        Self::from_file(platform::open_to_read(path).map_err(at(path))?, path)
    }

    /// Reads a file that is already open, such as standard input. `name` is for errors.
    pub fn from_file(mut file: File, name: impl Into<PathBuf>) -> Result<Self> {
        let name = name.into();
        let metadata = file.metadata().map_err(at(&name))?;
        let mut size = None;
        if metadata.is_file() {
            size = Some(metadata.len().saturating_sub(file.stream_position().map_err(at(&name))?));
        } else {
            platform::widen_pipe(&file);
        }
        Ok(Self { file, name, size })
    }

    /// The bytes that a regular file had left when it was opened.
    pub fn size(&self) -> Option<u64> {
        self.size
    }

    pub(super) fn file(&self) -> &File {
        &self.file
    }
}

impl Read for Input {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let ready = if self.size.is_none() { platform::wait_to_read(&self.file) } else { Ok(()) };
        Ok(ready.and_then(|()| self.file.read(buffer)).map_err(at(&self.name))?)
    }
}
