//! Encrypting or decrypting a whole source, a little at a time.

use std::fmt;
use std::io::{ErrorKind, Read, Write};
use std::time::Instant;

use super::header;
use super::pipeline::Pipeline;
use super::platform::STEP;
use crate::file::format::{Latch, Lock, Transform, Unlock, payload};
use crate::runtime::error::{Error, FileError, Result};
use crate::runtime::os::Process;
use crate::runtime::scratch::Scratch;

/// What a job does.
#[derive(Clone, Debug)]
pub enum Task {
    /// Plaintext in, encrypted file out.
    Encrypt(Lock),
    /// Encrypted file in, plaintext out. No byte is written before its chunk is authenticated.
    Decrypt(Unlock),
    /// Encrypts a file again under a fresh file key. The plaintext stays in memory.
    Rekey(Unlock, Lock),
    /// Like `Rekey`, but whatever opened the file still does. The file key stays, so this revokes
    /// nobody. The algorithm cannot change, and a file has at most one passphrase.
    AddKeys(Unlock, Lock),
}

impl Task {
    /// Reports any mistake, without doing any work.
    pub fn check(&self) -> Result<()> {
        match self {
            Self::Encrypt(lock) => lock.check(),
            Self::Decrypt(unlock) => unlock.check(),
            Self::Rekey(unlock, lock) | Self::AddKeys(unlock, lock) => {
                unlock.check().and(lock.check())
            }
        }
    }

    /// The work on each chunk, and the header to write. `seen` is as for [`header::resume`].
    fn begin(&self, source: &mut impl Read, seen: &mut Scratch) -> Result<(Transform, Vec<u8>)> {
        Ok(match self {
            Self::Encrypt(lock) => {
                let (header, payload) = lock.create(None)?;
                (Transform::Encrypt(payload), header.to_bytes())
            }
            Self::Decrypt(unlock) => {
                (Transform::Decrypt(unlock.open(&header::resume(source, seen)?)?), Vec::new())
            }
            Self::Rekey(unlock, lock) => {
                let old_header = header::resume(source, seen)?;
                let old = unlock.open(&old_header)?;
                let (header, new) = lock.create(Some(&old_header))?;
                (Transform::Reencrypt(old, new), header.to_bytes())
            }
            Self::AddKeys(unlock, lock) => {
                let old_header = header::resume(source, seen)?;
                let file_key = unlock.file_key(&old_header)?;
                let (header, new) = lock.extend(&old_header, &file_key)?;
                (Transform::Reencrypt(payload(&file_key, &old_header)?, new), header.to_bytes())
            }
        })
    }
}

/// A [`Task`] from any source to any sink, on several threads and in constant memory.
///
/// Call [`advance`](Self::advance) until it returns true, and report progress in between. To
/// cancel, drop the job. A source or sink may answer `WouldBlock` after a short wait of its own.
pub struct Job<R, W> {
    latch: Latch,
    /// The task, the source, and what has been read of the header, until the body begins.
    waiting: Option<(Task, R, Scratch)>,
    pipeline: Option<Pipeline<R>>,
    sink: W,
    finished: bool,
    /// A child shares its parent's file offsets.
    owner: Process,
}

impl<R: Read + Send, W: Write + Send> Job<R, W> {
    /// Checks the task. Nothing is read or written yet.
    pub fn new(task: Task, source: R, sink: W) -> Result<Self> {
        task.check()?;
        let waiting = Some((task, source, Scratch::default()));
        Ok(Self {
            latch: Latch::default(),
            waiting,
            pipeline: None,
            sink,
            finished: false,
            owner: Process::current(),
        })
    }

    /// Works for about 20 ms (longer for Argon2), and says whether the job is finished.
    pub fn advance(&mut self) -> Result<bool> {
        self.owner.check_not_forked()?;
        let Self { latch, waiting, pipeline, sink, finished, .. } = self;
        let mut step = || {
            if let Some((task, source, seen)) = waiting {
                let (transform, header) = task.begin(source, seen)?;
                let (_, source, seen) = waiting.take().expect("matched above");
                *pipeline = Some(Pipeline::new(source, seen.len() as u64, transform, &header)?);
            }
            let pipeline = pipeline.as_mut().expect("the body has begun");
            *finished =
                pipeline.run(sink, Instant::now() + STEP)? && sink.flush().map(|()| true)?;
            Ok(*finished)
        };
        latch.guard(|| match step() {
            Err(Error::File(FileError::Io { error, .. }))
                if error.kind() == ErrorKind::WouldBlock =>
            {
                Ok(false)
            }
            result => result,
        })
    }

    /// Does the rest of the job, and returns the sink.
    pub fn run(mut self) -> Result<W> {
        while !self.advance()? {}
        self.into_sink()
    }

    /// The bytes read from the source so far.
    pub fn done(&self) -> u64 {
        self.pipeline.as_ref().map_or(0, |pipeline| pipeline.position())
    }

    /// The sink of a finished job.
    pub fn into_sink(self) -> Result<W> {
        self.latch.check()?;
        if self.finished { Ok(self.sink) } else { Err(FileError::Unfinished.into()) }
    }
}

impl<R, W> fmt::Debug for Job<R, W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Job").field("finished", &self.finished).finish_non_exhaustive()
    }
}
