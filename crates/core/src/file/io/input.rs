//! The source of a job.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, ErrorKind, Read, Seek};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::path::{at, check_path};
use super::platform::{self, Opening, STEP};
use crate::file::format::Header;
use crate::runtime::error::Result;

/// A file, pipe or device to read. Its errors name its path.
#[derive(Debug)]
pub struct Input {
    file: File,
    /// Outside Linux, a FIFO is not open until it has a writer.
    opening: Option<Opening>,
    name: PathBuf,
    /// The size, which only a regular file has.
    size: Option<u64>,
    /// In a job, the time spent reading since we last answered `WouldBlock`.
    waited: Option<Duration>,
    /// The bytes that `peek_header` took, which are read again first.
    unread: VecDeque<u8>,
}

impl Input {
    /// Opens `path`, without waiting for a FIFO's writer.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        check_path(path)?;
        let (file, opening) = platform::open_to_read(path).map_err(at(path))?;
        Ok(Self { opening, ..Self::from_file(file, path)? })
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
        Ok(Self { file, opening: None, name, size, waited: None, unread: VecDeque::new() })
    }

    /// The bytes that a regular file had left when it was opened.
    pub fn size(&self) -> Option<u64> {
        self.size
    }

    /// Makes a slow pipe answer `WouldBlock` now and then, so that a [`Job`](super::Job) on it can be
    /// cancelled. A [`FileJob`](super::FileJob) does this itself.
    pub fn wait_briefly(&mut self) {
        self.waited = Some(Duration::ZERO);
    }

    /// Waits for the header of an encrypted file, and leaves it to be read again, even from a pipe.
    /// Call it before anything else is read.
    pub fn peek_header(&mut self) -> Result<Header> {
        let waited = self.waited.take();
        let header = Header::read(&mut *self);
        self.waited = waited;
        header.inspect(|header| self.unread = header.taken().to_vec().into())
    }

    /// The name in its errors.
    pub fn name(&self) -> &Path {
        &self.name
    }

    /// The open file, for its metadata.
    pub fn file(&self) -> &File {
        &self.file
    }

    fn wait_to_read(&mut self) -> io::Result<()> {
        if let Some(opening) = &mut self.opening {
            self.file = opening.wait()?;
            self.opening = None;
        }
        platform::wait_to_read(&self.file)
    }

    fn read_pipe(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        // Count the total wait. A pipe that gives a byte now and then never times out, and would
        // otherwise keep its job from returning.
        while self.waited.is_none_or(|waited| waited < STEP) {
            let began = Instant::now();
            let result = self.wait_to_read().and_then(|()| self.file.read(buffer));
            self.waited = self.waited.map(|waited| waited + began.elapsed());
            if !result.as_ref().is_err_and(|error| error.kind() == ErrorKind::WouldBlock) {
                return result;
            }
        }
        self.wait_briefly();
        Err(ErrorKind::WouldBlock.into())
    }
}

impl Read for Input {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if !self.unread.is_empty() {
            return self.unread.read(buffer);
        }
        let result =
            if self.size.is_some() { self.file.read(buffer) } else { self.read_pipe(buffer) };
        Ok(result.map_err(at(&self.name))?)
    }
}
