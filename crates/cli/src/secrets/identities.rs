//! Files of identities, some of which are locked with a passphrase.

use std::path::PathBuf;

use chacha20blake3::Identity;
use chacha20blake3::file::{Header, KeyFile};

use super::origin::Origin;
use super::prompt;
use crate::failure::{Failure, Result};

/// A file of identities that has been read, but not yet decoded.
pub struct IdentityFile {
    file: KeyFile,
    name: PathBuf,
    pub is_locked: bool,
}

impl IdentityFile {
    pub fn read(origin: &Origin) -> Result<Self> {
        let (mut file, name) = (origin.open()?, origin.name());
        let is_locked =
            file.needs_passphrase().map_err(|error| Failure::from(error).about(&name))?;
        Ok(Self { file, name, is_locked })
    }

    pub fn may_open(&self, header: &Header) -> bool {
        self.file.may_open(header)
    }

    /// Asks for the passphrase of a locked file, unless it is `given`.
    pub fn identities(self, given: Option<&str>) -> Result<Vec<Identity>> {
        let asks = self.is_locked && given.is_none();
        let typed = asks.then(|| prompt::ask_for_identity(&self.name)).transpose()?;
        let identities = self.file.identities(typed.as_deref().map(String::as_str).or(given));
        identities.map_err(|error| Failure::from(error).about(&self.name))
    }
}
