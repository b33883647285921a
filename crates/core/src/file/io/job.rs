//! Encrypting or decrypting a whole source, a little at a time.

use std::fmt;
use std::io::{ErrorKind, Read, Write};
use std::time::Instant;

use super::header;
use super::pipeline::Pipeline;
use super::platform::STEP;
use crate::file::format::{Header, Intake, Latch, Lock, Payload, Transform, Unlock};
use crate::runtime::error::{Error, FileError, Result};
use crate::runtime::os::Process;

/// What a job does.
#[derive(Clone, Debug)]
pub enum Task {
    /// Plaintext in, encrypted file out.
    Encrypt(Lock),
    /// Encrypted file in, plaintext out. No byte is written before its chunk is authenticated.
    Decrypt(Unlock),
    /// Encrypts a file again under a fresh file key. It can change the format too. The plaintext
    /// stays in memory.
    Rekey(Unlock, Lock),
    /// Like `Rekey`, but whatever opened the file still does. The file key stays, so this revokes
    /// nobody. The format, algorithm and chunk size cannot change, and a file has at most one passphrase.
    AddKeys(Unlock, Lock),
}

impl Task {
    /// Reports any mistake, without doing any work.
    pub fn check(&self) -> Result<()> {
        match self {
            Self::Encrypt(lock) => lock.check(),
            Self::Decrypt(unlock) => unlock.check(),
            Self::Rekey(unlock, lock) | Self::AddKeys(unlock, lock) => {
                unlock.check().and(lock.check_for_rekeying())
            }
        }
    }

    /// Reads and makes the headers. Returns the work to do on each chunk, the header that was read, and
    /// the header to write.
    fn begin(
        &self,
        source: &mut impl Read,
        intake: &mut Intake,
    ) -> Result<(Transform, Option<Header>, Option<Header>)> {
        Ok(match self {
            Self::Encrypt(lock) => {
                let (header, payload) = lock.create(None)?;
                (Transform::Encrypt(payload), None, Some(header))
            }
            Self::Decrypt(unlock) => {
                let header = header::resume(source, intake)?;
                (Transform::Decrypt(unlock.open(&header)?), Some(header), None)
            }
            Self::Rekey(unlock, lock) | Self::AddKeys(unlock, lock) => {
                let old = header::resume(source, intake)?;
                let file_key = unlock.file_key(&old)?;
                let (new, payload) = match self {
                    Self::AddKeys(..) => lock.extend(&old, &file_key)?,
                    _ => lock.create(Some(&old))?,
                };
                (
                    Transform::Reencrypt(Payload::new(&old, &file_key)?, payload),
                    Some(old),
                    Some(new),
                )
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
    waiting: Option<(Task, R, Intake)>,
    pipeline: Option<Pipeline<R>>,
    sink: W,
    finished: bool,
    /// A forked child must not go on with the job, because it shares its parent's file offsets.
    owner: Process,
}

impl<R: Read + Send, W: Write + Send> Job<R, W> {
    /// Checks the task. Nothing is read or written yet.
    pub fn new(task: Task, source: R, sink: W) -> Result<Self> {
        task.check()?;
        let waiting = Some((task, source, Intake::default()));
        Ok(Self {
            latch: Latch::default(),
            waiting,
            pipeline: None,
            sink,
            finished: false,
            owner: Process::current(),
        })
    }

    /// Works for about 20 ms (longer for a passphrase), and says whether the job is finished.
    pub fn advance(&mut self) -> Result<bool> {
        self.owner.check_not_forked()?;
        let Self { latch, waiting, pipeline, sink, finished, .. } = self;
        let mut step = || {
            if let Some((task, source, intake)) = waiting {
                let (transform, old, new) = task.begin(source, intake)?;
                let (_, source, _) = waiting.take().expect("matched above");
                *pipeline = Some(Pipeline::new(source, transform, old.as_ref(), new.as_ref())?);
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
