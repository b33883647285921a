//! Jobs between files.

use std::path::Path;

use super::input::Input;
use super::job::{Job, Task};
use super::output::{Existing, Output, Uncommitted};
use super::platform::Access;
use crate::file::format::{Lock, Unlock};
use crate::runtime::error::Result;

/// Encrypts the file `source` to `destination`, which may be the same file. See [`Output`].
pub fn encrypt_file(
    source: impl AsRef<Path>,
    destination: impl AsRef<Path>,
    lock: Lock,
) -> Result<()> {
    FileJob::open(Task::Encrypt(lock), source, destination)?.run()
}

/// Decrypts the file `source` to `destination`, which may be the same file. See [`Output`].
pub fn decrypt_file(
    source: impl AsRef<Path>,
    destination: impl AsRef<Path>,
    unlock: Unlock,
) -> Result<()> {
    FileJob::open(Task::Decrypt(unlock), source, destination)?.run()
}

/// A [`Job`] between files, pipes or devices. A destination file changes only in
/// [`commit`](Self::commit), so to cancel, drop the job.
///
/// ```no_run
/// # use chacha20blake3::file::{FileJob, Lock, Task};
/// let mut job = FileJob::open(Task::Encrypt(Lock::new().passphrase("…")), "in", "out")?;
/// while !job.advance()? {
///     eprintln!("{} of {:?} bytes", job.done(), job.total());
/// }
/// job.commit()?;
/// # Ok::<(), chacha20blake3::Error>(())
/// ```
#[derive(Debug)]
pub struct FileJob {
    job: Job<Input, Uncommitted<Output>>,
    total: Option<u64>,
}

impl FileJob {
    /// Opens both paths. The destination is replaced if it exists, and plaintext is private.
    pub fn open(
        task: Task,
        source: impl AsRef<Path>,
        destination: impl AsRef<Path>,
    ) -> Result<Self> {
        task.check()?;
        let access =
            if matches!(task, Task::Decrypt(_)) { Access::Private } else { Access::Ordinary };
        Self::new(
            task,
            Input::open(source)?,
            Output::create(destination, access, Existing::Replace)?,
        )
    }

    /// Like [`open`](Self::open), for an input and an output that are already open.
    pub fn new(task: Task, mut input: Input, mut output: Output) -> Result<Self> {
        output.check_apart_from(input.file())?;
        input.wait_briefly();
        output.join_job()?;
        Ok(Self { total: input.size(), job: Job::new(task, input, Uncommitted(output))? })
    }

    /// Works for about 20 ms (longer for a passphrase), and says whether only the commit remains.
    pub fn advance(&mut self) -> Result<bool> {
        self.job.advance()
    }

    /// The bytes read from the source so far.
    pub fn done(&self) -> u64 {
        self.job.done()
    }

    /// The size of the source, if it is a regular file. It is never less than [`done`](Self::done).
    pub fn total(&self) -> Option<u64> {
        self.total.map(|total| total.max(self.done()))
    }

    /// Syncs the output of a finished job, and puts it in place.
    pub fn commit(self) -> Result<()> {
        self.job.into_sink()?.0.commit()
    }

    /// Does the rest of the job, and commits it.
    pub fn run(self) -> Result<()> {
        self.job.run()?.0.commit()
    }
}
