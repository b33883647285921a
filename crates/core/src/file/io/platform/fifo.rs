//! Waiting for the first writer of a FIFO, outside Linux.
//!
//! There, a FIFO that is opened without blocking looks the same before its first writer as after
//! its last. Only a blocking `open` can tell them apart, so another thread makes that call.

use std::fs::File;
use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};

use super::STEP;
use crate::runtime::os::Process;

/// A FIFO that is being opened for reading.
#[derive(Debug)]
pub struct Opening {
    path: PathBuf,
    /// The mutex only makes this type `Sync`.
    opened: Mutex<Receiver<io::Result<File>>>,
    process: Process,
}

impl Opening {
    /// Also returns an empty pipe, to stand for the FIFO until it is open.
    pub fn start(path: &Path) -> io::Result<(File, Self)> {
        let stand_in = File::from(OwnedFd::from(io::pipe()?.0));
        let path = std::path::absolute(path)?;
        let ((sender, opened), name) = (channel(), path.clone());
        std::thread::Builder::new().spawn(move || sender.send(File::open(name)))?;
        Ok((stand_in, Self { path, opened: opened.into(), process: Process::current() }))
    }

    /// `WouldBlock` if no writer comes within a step.
    pub fn wait(&mut self) -> io::Result<File> {
        self.process.check_not_forked().map_err(io::Error::other)?;
        match self.opened.get_mut().expect("it is never locked").recv_timeout(STEP) {
            Ok(result) => result,
            Err(RecvTimeoutError::Timeout) => Err(io::ErrorKind::WouldBlock.into()),
            Err(RecvTimeoutError::Disconnected) => Err(io::Error::other("it could not be opened")),
        }
    }
}

impl Drop for Opening {
    /// Ends the thread's wait by being a writer for a moment, or the thread would take the place of
    /// the FIFO's next reader. If we may not write to it, the thread stays until someone does.
    fn drop(&mut self) {
        // The thread may not have reached its `open` yet, so one try is not enough.
        for _ in 0..10 {
            if !self.wait().is_err_and(|error| error.kind() == io::ErrorKind::WouldBlock) {
                break;
            }
            let _ = File::options().write(true).custom_flags(libc::O_NONBLOCK).open(&self.path);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::io::Read;

    use super::*;

    fn waiting(directory: &Path) -> (PathBuf, Opening) {
        let path = directory.join("fifo");
        assert!(std::process::Command::new("mkfifo").arg(&path).status().unwrap().success());
        let (_, mut opening) = Opening::start(&path).unwrap();
        assert_eq!(opening.wait().unwrap_err().kind(), io::ErrorKind::WouldBlock);
        (path, opening)
    }

    #[test]
    fn it_opens_when_a_writer_comes_even_one_with_nothing_to_say() {
        for text in ["", "text"] {
            let directory = tempfile::tempdir().unwrap();
            let (path, mut opening) = waiting(directory.path());
            std::fs::write(path, text).unwrap();
            let mut read = String::new();
            let mut file = (0..500).find_map(|_| opening.wait().ok()).unwrap();
            file.read_to_string(&mut read).unwrap();
            assert_eq!(read, text);
        }
    }

    #[test]
    fn giving_up_leaves_no_reader_behind() {
        let directory = tempfile::tempdir().unwrap();
        let (path, opening) = waiting(directory.path());
        drop(opening);
        assert!(super::super::open_direct(&path).unwrap().is_none());
    }
}
