//! The secrets that the options name.

use std::ffi::OsString;
use std::path::Path;
use std::process::Command;

use chacha20blake3::file::{Lock, Secrets, Unlock};
use chacha20blake3::{Algorithm, Recipient};

use super::origin::Origin;
use super::pending::Pending;
use crate::args::{Encrypt, KeyOptions, Opener, Rekey};
use crate::failure::{Failure, Result};
use crate::os;

#[derive(Default)]
pub struct Wanted {
    keys: Vec<Origin>,
    passphrase: Option<Origin>,
    asks: bool,
    aad: OsString,
    identities: Vec<Origin>,
    recipients_files: Vec<Origin>,
    recipients: Vec<Recipient>,
    algorithm: Option<Algorithm>,
}

impl Wanted {
    fn new(options: &KeyOptions) -> Self {
        let KeyOptions { passphrase_file: file, passphrase_env: variable, .. } = options;
        Self {
            keys: Origin::list(&options.key, &options.key_env),
            passphrase: Origin::list(file.as_slice(), variable.as_slice()).pop(),
            asks: options.passphrase,
            aad: options.aad.clone().unwrap_or_default(),
            ..Self::default()
        }
    }

    pub fn to_open(opener: &Opener) -> Self {
        let identities = Origin::list(&opener.identity, &opener.identity_env);
        Self { identities, ..Self::new(&opener.keys) }
    }

    pub fn to_encrypt(args: &Encrypt) -> Self {
        Self {
            recipients_files: Origin::list(&args.recipients_file, &[]),
            recipients: args.recipient.clone(),
            algorithm: args.algorithm,
            ..Self::new(&args.keys)
        }
    }

    pub fn to_rekey(args: &Rekey) -> Self {
        Self {
            recipients_files: Origin::list(&args.new_recipients_file, &[]),
            recipients: args.new_recipient.clone(),
            algorithm: args.algorithm,
            ..Self::new(&KeyOptions {
                key: args.new_key.clone(),
                key_env: args.new_key_env.clone(),
                passphrase: args.new_passphrase,
                passphrase_file: args.new_passphrase_file.clone(),
                passphrase_env: args.new_passphrase_env.clone(),
                aad: args.new_aad.clone().or_else(|| args.opener.keys.aad.clone()),
            })
        }
    }

    pub fn lock(&self) -> Result<Pending<Lock>> {
        let mut lock: Lock = self.recipients.iter().cloned().fold(self.load()?, Lock::recipient);
        for origin in &self.recipients_files {
            lock = origin.open()?.recipients()?.into_iter().fold(lock, Lock::recipient);
        }
        let value = self.algorithm.into_iter().fold(lock, Lock::algorithm);
        Ok(Pending { value, asks: self.asks })
    }

    pub fn unlock(&self) -> Result<Pending<Unlock>> {
        let mut value: Unlock = self.load()?;
        for origin in &self.identities {
            value = value.identity(&origin.open()?.identity(None)?);
        }
        Ok(Pending { value, asks: self.asks })
    }

    fn load<Purpose: Default>(&self) -> Result<Secrets<Purpose>> {
        let mut secrets = Secrets::new().aad(self.aad.as_encoded_bytes());
        for origin in &self.keys {
            secrets = secrets.key(&origin.open()?.key()?);
        }
        if let Some(origin) = &self.passphrase {
            secrets = secrets.passphrase_for_many(&origin.open()?.passphrase()?);
        }
        Ok(secrets)
    }
}

/// Where all the secrets of a run come from.
pub struct InUse {
    origins: Vec<Origin>,
    passphrases: Vec<Origin>,
}

impl InUse {
    /// Fails if two of them, or one and the `data`, are on one stream. Nothing has been read yet.
    pub fn new(wanted: &[&Wanted], data: &[Origin]) -> Result<Self> {
        let passphrases: Vec<_> = wanted.iter().filter_map(|one| one.passphrase.clone()).collect();
        let lists =
            wanted.iter().flat_map(|one| [&one.keys, &one.identities, &one.recipients_files]);
        let origins: Vec<_> = lists.flatten().chain(&passphrases).cloned().collect();
        for (index, origin) in origins.iter().enumerate() {
            for (others, what) in [(data, "the data"), (&origins[..index], "another")] {
                if others.iter().any(|other| origin.shares_stream_with(other)) {
                    return Err(Failure::usage(
                        format!("a key or passphrase and {what} cannot come from one stream"),
                        "name a file for one of them, or use --key-env or --passphrase-env",
                    ));
                }
            }
        }
        Ok(Self { origins, passphrases })
    }

    /// The core knows a key file by its text, but a passphrase file looks like any other.
    pub fn check_spared(&self, output: &Path) -> Result {
        let Ok(target) = output.metadata() else { return Ok(()) };
        let real_path = output.canonicalize().ok();
        let is_target = |origin: &Origin| match origin {
            Origin::File(path) if real_path.is_some() && path.canonicalize().ok() == real_path => {
                true
            }
            _ => origin.metadata().is_some_and(|file| os::is_same_file(&file, &target)),
        };
        if self.passphrases.iter().any(is_target) {
            return Err(Failure::new(
                format!("{} is the passphrase file, and is never overwritten", output.display()),
                "choose another name for -o",
            ));
        }
        Ok(())
    }

    pub fn hide_from(&self, child: &mut Command) -> Result {
        for origin in &self.origins {
            if let Origin::Variable(name) = origin {
                child.env_remove(name);
            } else if origin.shares_stream_with(&Origin::Stdin) {
                child.stdin(os::unreadable()?);
            }
        }
        Ok(())
    }
}
