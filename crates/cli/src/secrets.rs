//! From options to a `Lock` or an `Unlock`.
//!
//! Files are read first and questions are asked last, so that nobody types a passphrase only to
//! hear that a path was wrong.

use std::path::PathBuf;

use chacha20blake3::file::{self, Lock, Unlock, load_key, load_passphrase, load_recipients};
use chacha20blake3::{Algorithm, Identity, Recipient};

use crate::args::{Opener, Secrets};
use crate::failure::Result;
use crate::prompt;

/// A `Lock` or an `Unlock` that may still lack a typed passphrase.
pub struct Pending<T> {
    value: T,
    asks: bool,
}

pub fn lock(
    secrets: &Secrets,
    recipients: &[Recipient],
    recipients_files: &[PathBuf],
    algorithm: Option<Algorithm>,
) -> Result<Pending<Lock>> {
    let mut lock: Lock = load(secrets)?;
    lock = recipients.iter().copied().fold(lock, Lock::recipient);
    for path in recipients_files {
        lock = load_recipients(path)?.into_iter().fold(lock, Lock::recipient);
    }
    Ok(Pending {
        value: algorithm.into_iter().fold(lock, Lock::algorithm),
        asks: secrets.passphrase,
    })
}

pub fn unlock(Opener { secrets, identity }: &Opener) -> Result<Pending<Unlock>> {
    let mut unlock: Unlock = load(secrets)?;
    for path in identity {
        unlock = unlock.identity(&Identity::load(path)?);
    }
    Ok(Pending { value: unlock, asks: secrets.passphrase })
}

impl Pending<Lock> {
    pub fn ask(self) -> Result<Lock> {
        Ok(if self.asks { self.value.passphrase(&prompt::ask_new()?) } else { self.value })
    }
}

impl Pending<Unlock> {
    pub fn ask(self) -> Result<Unlock> {
        Ok(if self.asks {
            self.value.passphrase(&prompt::ask("Passphrase: ")?)
        } else {
            self.value
        })
    }
}

fn load<Purpose: Default>(options: &Secrets) -> Result<file::Secrets<Purpose>> {
    let aad = options.aad.as_deref().unwrap_or_default();
    let mut secrets = file::Secrets::new().aad(aad.as_encoded_bytes());
    for path in &options.key {
        secrets = secrets.key(&load_key(path)?);
    }
    if let Some(path) = &options.passphrase_file {
        secrets = secrets.passphrase(&load_passphrase(path)?);
    }
    Ok(secrets)
}
