//! A pipe, a device or an open file, which gets its bytes as they come.

use std::fs::File;
use std::io::{self, ErrorKind, Write};
use std::path::Path;

use crate::file::io::platform::{self, STEP};

#[derive(Debug, Default)]
pub(super) struct Direct {
    /// `None` while a FIFO has no reader.
    pub file: Option<File>,
    waits_briefly: bool,
}

impl Direct {
    pub fn new(file: Option<File>) -> Self {
        Self { file, waits_briefly: false }
    }

    /// Makes a full pipe answer `WouldBlock` after a short wait.
    pub fn wait_briefly(&mut self) {
        self.waits_briefly = true;
        if let Some(reopened) = self.file.as_ref().and_then(platform::reopen_pipe) {
            self.file = Some(reopened);
        }
    }

    pub fn write(&mut self, path: &Path, data: &[u8]) -> io::Result<usize> {
        self.when_ready(path, |file| file.write(data))
    }

    /// A FIFO is opened even if nothing was written, so that its reader sees the end.
    pub fn flush(&mut self, path: &Path) -> io::Result<()> {
        self.when_ready(path, File::flush)
    }

    pub fn commit(&self) -> io::Result<()> {
        self.file
            .as_ref()
            .filter(|file| platform::is_block_device(file))
            .map_or(Ok(()), platform::sync)
    }

    /// Runs `action` once the other end is there and has room.
    fn when_ready<T>(
        &mut self,
        path: &Path,
        action: impl Fn(&mut File) -> io::Result<T>,
    ) -> io::Result<T> {
        loop {
            if self.file.is_none() {
                self.file = platform::open_direct(path)?;
            }
            let result = match &mut self.file {
                Some(file) => match action(file) {
                    Err(error) if error.kind() == ErrorKind::WouldBlock => {
                        platform::wait_to_write(file).and_then(|()| action(file))
                    }
                    result => result,
                },
                None => {
                    std::thread::sleep(STEP);
                    Err(ErrorKind::WouldBlock.into())
                }
            };
            match result {
                Err(error) if error.kind() == ErrorKind::WouldBlock && !self.waits_briefly => {}
                result => return result,
            }
        }
    }
}
