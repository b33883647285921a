//! A destination that changes all at once or not at all.

use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use tempfile::TempPath;

use super::error::at;
use super::job::STEP;
use super::write_behind::WriteBehind;
use super::{FileError, key_file, platform};
use crate::Result;
use crate::os::Process;

/// How much is written before the disk is asked to start on it, which shortens the final sync.
const WRITE_BACK_EVERY: u64 = 8 << 20;

/// Who may read an output file. A replaced file never becomes more widely readable than it was.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// Only its owner: for plaintext and keys.
    Private,
    /// Whoever the umask allows, or the replaced file did: for ciphertext.
    Ordinary,
}

/// What to do if the destination is an existing regular file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Existing {
    /// Fail with `AlreadyExists`.
    Keep,
    /// Replace it, unless it is write-protected or a key file.
    Replace,
}

/// A file, pipe or device to write. Its errors name its path.
///
/// A file is written beside its destination, and takes its place only in [`commit`](Self::commit).
/// On Linux it has no name until then, so even a killed process leaves nothing behind. A symlink
/// is followed. A device, a FIFO or `/dev/stdout` is written to directly.
#[derive(Debug)]
pub struct Output {
    name: PathBuf,
    /// `None` while a FIFO has no reader.
    file: Option<File>,
    staged: Option<Staged>,
    /// Set by a job, which overlaps its own writes and must not be held up by a pipe.
    in_job: bool,
    owner: Process,
}

#[derive(Debug)]
struct Staged {
    destination: PathBuf,
    existing: Existing,
    /// `None` for a file without a name.
    temporary: Option<TempPath>,
    len: u64,
    written_back: u64,
    behind: WriteBehind,
}

impl Output {
    /// Prepares to write `path`.
    pub fn create(path: impl AsRef<Path>, access: Access, existing: Existing) -> Result<Self> {
        let path = path.as_ref();
        let old = match fs::metadata(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            metadata => Some(metadata.map_err(at(path))?),
        };
        let destination = follow_links(std::path::absolute(path).map_err(at(path))?);
        let (file, staged) = match (&old, destination) {
            (Some(old), _) if !old.is_file() => {
                (platform::open_direct(path).map_err(at(path))?, None)
            }
            (_, None) => (platform::open_direct(path).map_err(at(path))?, None),
            (_, Some(destination)) => {
                protect_key_file(path, existing)?;
                let (file, staged) =
                    Staged::new(destination, old.as_ref(), access, existing).map_err(at(path))?;
                (Some(file), Some(staged))
            }
        };
        Ok(Self { name: path.into(), file, staged, in_job: false, owner: Process::current() })
    }

    /// Writes directly to a file that is already open, such as standard output. `name` is for errors.
    pub fn from_file(file: File, name: impl Into<PathBuf>) -> Self {
        platform::widen_pipe(&file);
        Self {
            name: name.into(),
            file: Some(file),
            staged: None,
            in_job: false,
            owner: Process::current(),
        }
    }

    /// Syncs a file and puts it in place.
    pub fn commit(mut self) -> Result<()> {
        self.flush()?;
        if let Some(staged) = &self.staged {
            protect_key_file(&staged.destination, staged.existing)?;
        }
        match (self.staged.take(), self.file.take()) {
            (Some(staged), Some(file)) => staged.commit(&file),
            (_, Some(file)) if platform::is_block_device(&file) => file.sync_all(),
            _ => Ok(()),
        }
        .map_err(at(&self.name))
    }

    /// Fails if writing would change `source`, as appending to it would.
    pub fn check_apart_from(&self, source: &File) -> Result<()> {
        match self.file.as_ref().is_some_and(|file| platform::is_same_storage(source, file)) {
            true => Err(FileError::OutputIsInput.into()),
            false => Ok(()),
        }
    }

    /// Makes a full pipe answer `WouldBlock` after a short wait.
    pub(super) fn wait_briefly(&mut self) -> Result<()> {
        if self.staged.is_some() {
            self.flush()?;
        }
        self.in_job = true;
        if let Some(reopened) = self.file.as_ref().and_then(platform::reopen_pipe) {
            self.file = Some(reopened);
        }
        Ok(())
    }

    /// Runs `action` once the other end is there and has room.
    fn when_ready<T>(&mut self, action: impl Fn(&mut File) -> io::Result<T>) -> io::Result<T> {
        loop {
            if self.file.is_none() {
                self.file = platform::open_direct(&self.name).map_err(at(&self.name))?;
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
                Err(error) if error.kind() == ErrorKind::WouldBlock && !self.in_job => {}
                result => return Ok(result.map_err(at(&self.name))?),
            }
        }
    }
}

impl Write for Output {
    fn write(&mut self, data: &[u8]) -> io::Result<usize> {
        self.owner.check_not_forked()?;
        let len = match (&mut self.staged, &self.file) {
            (Some(staged), Some(file)) if !self.in_job => {
                staged.behind.write(file, data).map_err(at(&self.name))?
            }
            _ => self.when_ready(|file| file.write(data))?,
        };
        if let (Some(staged), Some(file)) = (&mut self.staged, &self.file) {
            staged.len += len as u64;
            if staged.len - staged.written_back >= WRITE_BACK_EVERY {
                platform::start_write_back(file, staged.written_back..staged.len);
                staged.written_back = staged.len;
            }
        }
        Ok(len)
    }

    /// A FIFO is opened even if nothing was written, so that its reader sees the end.
    fn flush(&mut self) -> io::Result<()> {
        self.owner.check_not_forked()?;
        match (&mut self.staged, &self.file) {
            (Some(staged), Some(file)) => Ok(staged.behind.flush(file).map_err(at(&self.name))?),
            _ => self.when_ready(File::flush),
        }
    }
}

impl Drop for Output {
    /// A forked child must not remove its parent's temporary file, or wait for its parent's thread.
    fn drop(&mut self) {
        if self.owner.check_not_forked().is_err() {
            std::mem::forget(self.staged.take());
        }
    }
}

impl Staged {
    fn new(
        destination: PathBuf,
        old: Option<&Metadata>,
        access: Access,
        existing: Existing,
    ) -> io::Result<(File, Self)> {
        match (old, existing) {
            (Some(_), Existing::Keep) => return Err(platform::already_exists()),
            (Some(_), Existing::Replace) => platform::check_writable(&destination)?,
            (None, _) => {}
        }
        let directory = directory_of(&destination);
        // A replacement starts private, and is opened up once its owner and group are settled.
        let initial = if old.is_some() { Access::Private } else { access };
        let (file, temporary) = match platform::create_unnamed(directory, initial) {
            Some(file) => (file, None),
            None => {
                let (file, name) = beside(directory, |name| platform::create_new(name, initial))?;
                (file, Some(name))
            }
        };
        if let Some(old) = old {
            platform::inherit_access(&file, &destination, old, access);
        }
        Ok((
            file,
            Self {
                destination,
                existing,
                temporary,
                len: 0,
                written_back: 0,
                behind: WriteBehind::default(),
            },
        ))
    }

    fn commit(self, file: &File) -> io::Result<()> {
        drop(self.behind);
        file.sync_all()?;
        let directory = directory_of(&self.destination);
        match (self.temporary, self.existing) {
            (Some(temporary), Existing::Keep) => temporary.persist_noclobber(&self.destination)?,
            (Some(temporary), Existing::Replace) => temporary.persist(&self.destination)?,
            (None, existing) => match platform::link(file, &self.destination) {
                // A link cannot replace a file, so the complete file has another name for a moment.
                Err(error)
                    if error.kind() == ErrorKind::AlreadyExists
                        && existing == Existing::Replace =>
                {
                    beside(directory, |name| platform::link(file, name))?
                        .1
                        .persist(&self.destination)?;
                }
                result => result?,
            },
        }
        // The file is in place, so this must not fail the job; some systems cannot sync a directory.
        let _ = File::open(directory).and_then(|directory| directory.sync_all());
        Ok(())
    }
}

/// Calls `create` with an unused name in `directory`. The name is removed when it is dropped.
fn beside<T>(
    directory: &Path,
    mut create: impl FnMut(&Path) -> io::Result<T>,
) -> io::Result<(T, TempPath)> {
    Ok(tempfile::Builder::new().prefix(".ccb3-").make_in(directory, &mut create)?.into_parts())
}

/// Where a chain of symlinks ends, even if nothing is there yet. `metadata` has refused a loop.
/// `None` for the likes of `/dev/stdout`, which stand for an open file and not for its name.
fn follow_links(mut path: PathBuf) -> Option<PathBuf> {
    for _ in 0..40 {
        let Ok(target) = fs::read_link(&path) else { break };
        if platform::is_descriptor_link(&path) {
            return None;
        }
        path = directory_of(&path).join(target);
    }
    Some(path)
}

fn protect_key_file(path: &Path, existing: Existing) -> Result<()> {
    match existing == Existing::Replace && key_file::holds_secret(path) {
        true => Err(FileError::OutputIsKeyFile(path.into()).into()),
        false => Ok(()),
    }
}

fn directory_of(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}
