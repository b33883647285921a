//! A task that may still need passphrases from the terminal, and the order in which they are asked for.

use std::path::Path;

use chacha20blake3::file::{FileError, Format, Header, Task};

use super::lock::PendingLock;
use super::unlock::PendingUnlock;
use crate::failure::{Failure, Result};

pub enum PendingTask {
    Encrypt(PendingLock),
    Decrypt(PendingUnlock),
    Rekey { unlock: PendingUnlock, lock: PendingLock, keep: bool },
}

impl PendingTask {
    pub fn unlock(&self) -> Option<&PendingUnlock> {
        match self {
            Self::Encrypt(_) => None,
            Self::Decrypt(unlock) | Self::Rekey { unlock, .. } => Some(unlock),
        }
    }

    /// The format that the task writes. It is `None` if the task writes plaintext, or keeps the format
    /// of its input.
    pub fn new_format(&self) -> Option<Format> {
        match self {
            Self::Encrypt(lock) => Some(lock.format.unwrap_or_default()),
            _ => self.lock()?.format,
        }
    }

    pub fn writes_armor(&self, input: Option<&Header>) -> bool {
        self.lock().is_some_and(|lock| lock.armor.unwrap_or(input.is_some_and(Header::is_armored)))
    }

    pub fn has_passphrase(&self) -> bool {
        self.unlock().is_some_and(PendingUnlock::has_passphrase)
            || self.lock().is_some_and(|lock| lock.asks || lock.value.has_passphrase())
    }

    /// Asks for what one file needs. `header` is that of the input, if it is encrypted. A wrong old
    /// secret is reported before a new passphrase is asked for.
    pub fn ask(mut self, header: Option<&Header>) -> Result<Task> {
        self.lock().map_or(Ok(()), |lock| lock.check(header))?;
        if let Self::Rekey { lock, keep: true, .. } = &self
            && lock.asks
            && header.is_some_and(Header::has_passphrase)
        {
            return Err(FileError::SecondPassphrase.into());
        }
        if let (Self::Decrypt(unlock) | Self::Rekey { unlock, .. }, Some(header)) =
            (&mut self, header)
        {
            unlock.ask(header)?.check_opens(header)?;
        }
        self.finish()
    }

    /// Asks for what a tree needs. `headers` gives the headers of its encrypted files, and only as many
    /// are read as are needed.
    pub fn ask_for_many<'a, Headers>(mut self, headers: impl Fn() -> Headers) -> Result<Task>
    where
        Headers: Iterator<Item = (Header, &'a Path)>,
    {
        match &mut self {
            Self::Encrypt(lock) => lock.check(None)?,
            Self::Decrypt(unlock) => unlock.ask_for_many(headers())?,
            Self::Rekey { unlock, lock, .. } => {
                lock.check(headers().next().as_ref().map(|(header, _)| header))?;
                unlock.ask_for_many(headers())?;
                if lock.asks {
                    check_opens_some(unlock, headers())?;
                }
            }
        }
        self.finish()
    }

    fn lock(&self) -> Option<&PendingLock> {
        match self {
            Self::Encrypt(lock) | Self::Rekey { lock, .. } => Some(lock),
            Self::Decrypt(_) => None,
        }
    }

    fn finish(self) -> Result<Task> {
        Ok(match self {
            Self::Encrypt(lock) => Task::Encrypt(lock.ask()?),
            Self::Decrypt(unlock) => Task::Decrypt(unlock.value),
            Self::Rekey { unlock, lock, keep: false } => Task::Rekey(unlock.value, lock.ask()?),
            Self::Rekey { unlock, lock, keep: true } => Task::AddKeys(unlock.value, lock.ask()?),
        })
    }
}

fn check_opens_some<'a>(
    unlock: &PendingUnlock,
    headers: impl Iterator<Item = (Header, &'a Path)>,
) -> Result {
    let mut verdict = Ok(());
    for (header, name) in headers {
        match unlock.value.check_opens(&header) {
            Ok(()) => return Ok(()),
            Err(error) => verdict = verdict.and(Err(Failure::from(error).about(name))),
        }
    }
    verdict
}
