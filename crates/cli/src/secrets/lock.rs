//! The keys of a new file, which may still lack a typed passphrase.

use chacha20blake3::file::{Format, Header, Lock};

use super::prompt;
use crate::failure::{Failure, Result};
use crate::hints::hint;

pub struct PendingLock {
    pub(super) value: Lock,
    pub(super) asks: bool,
    /// The format and the armor that the options ask for. They are also set in `value`, which has no
    /// way to read them back.
    pub(super) format: Option<Format>,
    pub(super) armor: Option<bool>,
}

impl PendingLock {
    /// Reports the mistakes in the options before anyone is asked for a passphrase. `old` is the header
    /// of the file that is being rekeyed, if any.
    pub(super) fn check(&self, old: Option<&Header>) -> Result {
        let format = self.format.or(old.map(Header::format)).unwrap_or_default();
        let lock = self.value.clone().format(format);
        let lock = if self.asks { lock.passphrase("a stand-in for the answer") } else { lock };
        lock.check().map_err(|error| Failure::new(&error, hint(&error)))
    }

    pub(super) fn ask(self) -> Result<Lock> {
        Ok(if self.asks { self.value.passphrase_for_many(&prompt::ask_new()?) } else { self.value })
    }
}
