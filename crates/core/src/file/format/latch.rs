//! Remembering a failure, so that every later call fails too.

use crate::runtime::error::{Error, FileError, Result};

#[derive(Default)]
pub(crate) struct Latch {
    failed: bool,
    damaged_at: Option<u64>,
}

impl Latch {
    #[inline]
    pub fn has_failed(&self) -> bool {
        self.failed
    }

    pub fn fail(&mut self) {
        self.failed = true;
    }

    #[inline]
    pub fn check(&self) -> Result<()> {
        match (self.failed, self.damaged_at) {
            (false, _) => Ok(()),
            (true, Some(at)) => Err(FileError::Damaged { at }.into()),
            (true, None) => Err(FileError::Failed.into()),
        }
    }

    /// Runs `work` unless an earlier one failed or panicked.
    pub fn guard<T>(&mut self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.check()?;
        self.failed = true;
        let result = work();
        match result {
            Ok(_) => self.failed = false,
            Err(Error::File(FileError::Damaged { at })) => self.damaged_at = Some(at),
            Err(_) => {}
        }
        result
    }
}
