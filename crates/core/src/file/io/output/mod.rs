//! A destination that changes all at once or not at all.

mod destination;
mod direct;
mod key_guard;
mod staged;
mod write_behind;

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::mem;
use std::path::{Path, PathBuf};

use super::path::{at, check_path};
use super::platform::{self, Access};
use crate::runtime::error::{FileError, Result};
use crate::runtime::os::Process;
use destination::Destination;
pub use destination::Existing;
use direct::Direct;
pub(super) use key_guard::MAX_KEY_FILE_LEN;
use staged::Staged;

/// A file, pipe or device to write. Its errors name its path.
///
/// A file is written beside its destination, and takes its place only in [`commit`](Self::commit).
/// On Linux it has no name until then. A symlink is followed. A device, a FIFO or `/dev/stdout` is
/// written to directly.
///
/// It does not implement `Write`, since code that takes any writer would not know to commit it. A
/// [`Writer`](super::Writer) or a [`FileJob`](super::FileJob) does.
#[derive(Debug)]
#[must_use = "a file does not appear until it is committed"]
pub struct Output {
    name: PathBuf,
    target: Target,
    owner: Process,
}

#[derive(Debug)]
enum Target {
    Staged(Box<Staged>),
    Direct(Direct),
}

impl Output {
    /// Prepares to write `path`.
    pub fn create(path: impl AsRef<Path>, access: Access, existing: Existing) -> Result<Self> {
        let path = path.as_ref();
        check_path(path)?;
        let old = match fs::metadata(path) {
            Err(error) if error.kind() == ErrorKind::NotFound && path.file_name().is_some() => None,
            metadata => Some(metadata.map_err(at(path))?),
        };
        let is_file = old.as_ref().is_none_or(|old| old.is_file());
        let target = match Destination::resolve(path, existing).filter(|_| is_file) {
            Some(destination) => {
                key_guard::check(&destination, path)?;
                Staged::new(destination, old.as_ref(), access)
                    .map(|staged| Target::Staged(staged.into()))
            }
            None => platform::open_direct(path).map(|file| Target::Direct(Direct::new(file))),
        };
        Ok(Self { name: path.into(), target: target.map_err(at(path))?, owner: Process::current() })
    }

    /// Writes directly to a file that is already open, such as standard output. `name` is for errors.
    pub fn from_file(file: File, name: impl Into<PathBuf>) -> Self {
        platform::widen_pipe(&file);
        let target = Target::Direct(Direct::new(Some(file)));
        Self { name: name.into(), target, owner: Process::current() }
    }

    /// Writes all of `data`.
    pub fn write_all(&mut self, data: &[u8]) -> Result<()> {
        Ok(Uncommitted(self).write_all(data)?)
    }

    /// Passes on what has been written. A file still does not appear.
    pub fn flush(&mut self) -> Result<()> {
        self.owner.check_not_forked()?;
        match &mut self.target {
            Target::Staged(staged) => staged.flush(),
            Target::Direct(direct) => direct.flush(&self.name),
        }
        .map_err(at(&self.name))
    }

    /// Syncs a file and puts it in place.
    pub fn commit(mut self) -> Result<()> {
        self.flush()?;
        match self.take_target() {
            Target::Staged(staged) => {
                key_guard::check(&staged.destination, &self.name)?;
                staged.commit()
            }
            Target::Direct(direct) => direct.commit(),
        }
        .map_err(at(&self.name))
    }

    /// Fails if writing would change `source`, as appending to it would.
    pub fn check_apart_from(&self, source: &File) -> Result<()> {
        match &self.target {
            Target::Direct(Direct { file: Some(file), .. })
                if platform::is_same_storage(source, file) =>
            {
                Err(FileError::OutputIsInput.into())
            }
            _ => Ok(()),
        }
    }

    /// The memory that its buffers take.
    pub fn capacity(&self) -> usize {
        if let Target::Staged(staged) = &self.target { staged.capacity() } else { 0 }
    }

    /// Prepares the output for a job. A job has threads of its own for writing, and must not be held up
    /// by a full pipe.
    pub(super) fn join_job(&mut self) -> Result<()> {
        self.owner.check_not_forked()?;
        match &mut self.target {
            Target::Staged(staged) => staged.stop_writing_behind().map_err(at(&self.name))?,
            Target::Direct(direct) => direct.wait_briefly(),
        }
        Ok(())
    }

    fn take_target(&mut self) -> Target {
        mem::replace(&mut self.target, Target::Direct(Direct::default()))
    }
}

impl Drop for Output {
    /// A forked child must not remove its parent's temporary file, or wait for its parent's threads.
    fn drop(&mut self) {
        if self.owner.check_not_forked().is_err() && matches!(self.target, Target::Staged(_)) {
            mem::forget(self.take_target());
        }
    }
}

/// An [`Output`] with `Write`, for our own code, which commits it.
#[derive(Debug)]
pub(super) struct Uncommitted<O>(pub O);

impl<O: std::borrow::BorrowMut<Output>> Write for Uncommitted<O> {
    fn write(&mut self, data: &[u8]) -> io::Result<usize> {
        let Output { name, target, owner } = self.0.borrow_mut();
        owner.check_not_forked()?;
        let result = match target {
            Target::Staged(staged) => staged.write(data),
            Target::Direct(direct) => direct.write(name, data),
        };
        Ok(result.map_err(at(name))?)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(self.0.borrow_mut().flush()?)
    }
}
