//! Secrets that may still lack a typed passphrase.

use std::path::Path;

use chacha20blake3::file::{FileError, Header, Lock, Task, Unlock};

use super::prompt;
use crate::failure::{Failure, Result};
use crate::hints::SECRET_OPTIONS;

pub struct Pending<T> {
    pub(super) value: T,
    pub(super) asks: bool,
}

impl Pending<Lock> {
    fn ask(self) -> Result<Lock> {
        Ok(if self.asks { self.value.passphrase_for_many(&prompt::ask_new()?) } else { self.value })
    }
}

impl Pending<Unlock> {
    /// Fails, without asking, for a passphrase and a file that has none.
    pub fn check_suits(&self, header: &Header, name: &Path) -> Result {
        if header.has_passphrase() || !(self.asks || self.value.has_passphrase()) {
            return Ok(());
        }
        let (name, kinds) = (name.display(), header.opens_with());
        let message = format!("{name}: the file has no passphrase; it opens with {kinds}");
        Err(Failure::new(message, SECRET_OPTIONS))
    }

    /// Asks only the first time.
    pub fn ask(&mut self) -> Result<Unlock> {
        if self.asks {
            self.value = self.value.clone().passphrase_for_many(&prompt::ask("Passphrase: ")?);
            self.asks = false;
        }
        Ok(self.value.clone())
    }
}

pub enum PendingTask {
    Encrypt(Pending<Lock>),
    Decrypt(Pending<Unlock>),
    Rekey { unlock: Pending<Unlock>, lock: Pending<Lock>, keep: bool },
}

impl PendingTask {
    pub fn unlock(&self) -> Option<&Pending<Unlock>> {
        match self {
            Self::Encrypt(_) => None,
            Self::Decrypt(unlock) | Self::Rekey { unlock, .. } => Some(unlock),
        }
    }

    /// With the input's `header`, a wrong secret shows before the next question.
    pub fn ask(self, header: Option<&Header>) -> Result<Task> {
        let open = |mut unlock: Pending<Unlock>| -> Result<Unlock> {
            let unlock = unlock.ask()?;
            header.map_or(Ok(()), |header| unlock.check_opens(header))?;
            Ok(unlock)
        };
        let task = match self {
            Self::Encrypt(lock) => Task::Encrypt(lock.ask()?),
            Self::Decrypt(unlock) => Task::Decrypt(open(unlock)?),
            Self::Rekey { unlock, lock, keep: false } => Task::Rekey(open(unlock)?, lock.ask()?),
            Self::Rekey { lock, .. } if lock.asks && header.is_some_and(Header::has_passphrase) => {
                return Err(FileError::SecondPassphrase.into());
            }
            Self::Rekey { unlock, lock, .. } => Task::AddKeys(open(unlock)?, lock.ask()?),
        };
        task.check().map_err(|error| Failure::new(&error, crate::hints::hint(&error)))?;
        Ok(task)
    }
}
