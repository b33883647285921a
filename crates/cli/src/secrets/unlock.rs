//! The secrets that open files. One that has to be typed is asked for when a file first needs it.

use std::path::Path;

use chacha20blake3::Error;
use chacha20blake3::file::{FileError, Header, Unlock};
use zeroize::Zeroizing;

use super::identities::IdentityFile;
use super::prompt;
use crate::failure::{Failure, Result};
use crate::hints::SECRET_OPTIONS;

pub struct PendingUnlock {
    pub(super) value: Unlock,
    pub(super) asks: bool,
    /// The locked identity files that have not been needed yet.
    pub(super) locked: Vec<IdentityFile>,
    pub(super) identity_passphrase: Option<Zeroizing<String>>,
}

impl PendingUnlock {
    /// Fails if the file would not open whatever passphrase were typed. It asks for nothing.
    pub fn check_suits(&self, header: &Header, name: &Path) -> Result {
        if self.has_passphrase() && !header.has_passphrase() {
            let (name, kinds) = (name.display(), header.opens_with());
            let message = format!("{name}: the file has no passphrase; it opens with {kinds}");
            return Err(Failure::new(message, SECRET_OPTIONS));
        }
        if !self.locked.is_empty() && self.next_locked(header).is_none() && !self.fits(header) {
            let error = FileError::NoKeyFits { opens_with: header.opens_with() };
            return Err(Failure::from(error).about(name));
        }
        Ok(())
    }

    /// Asks for what this file needs, and never twice for the same thing.
    pub fn ask(&mut self, header: &Header) -> Result<Unlock> {
        if self.asks {
            self.value = self.value.clone().passphrase_for_many(&prompt::ask_old()?);
            self.asks = false;
        }
        while let Some(index) = self.next_locked(header)
            && !self.fits(header)
        {
            let file = self.locked.remove(index);
            self.add(file)?;
        }
        Ok(self.value.clone())
    }

    /// Asks for every passphrase that one of the files needs, and fails if the secrets suit none of the
    /// files. It stops reading `headers` once there is nothing left to ask for.
    pub(super) fn ask_for_many<'a>(
        &mut self,
        headers: impl Iterator<Item = (Header, &'a Path)>,
    ) -> Result {
        if !self.has_passphrase() && self.locked.is_empty() {
            return Ok(());
        }
        let (mut some_suit, mut verdict) = (false, Ok(()));
        for (header, name) in headers {
            verdict = self.check_suits(&header, name);
            if verdict.is_ok() {
                some_suit = true;
                _ = self.ask(&header)?;
                if self.locked.is_empty() {
                    break;
                }
            }
        }
        if some_suit { Ok(()) } else { verdict }
    }

    pub(super) fn add(&mut self, file: IdentityFile) -> Result {
        let identities =
            file.identities(self.identity_passphrase.as_deref().map(String::as_str))?;
        self.value = identities.iter().fold(self.value.clone(), Unlock::identity);
        Ok(())
    }

    pub(super) fn has_passphrase(&self) -> bool {
        self.asks || self.value.has_passphrase()
    }

    fn next_locked(&self, header: &Header) -> Option<usize> {
        self.locked.iter().position(|file| file.may_open(header))
    }

    /// Whether the identities that are already unlocked find a slot in the file. Other errors, such as
    /// a wrong `aad`, count as a fit, because unlocking another identity would not help.
    fn fits(&self, header: &Header) -> bool {
        !matches!(
            self.value.check_opens(header),
            Err(Error::File(FileError::NoKeyFits { .. } | FileError::NotOneSecret))
        )
    }
}
