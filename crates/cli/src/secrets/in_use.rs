//! Keeping the sources of secrets apart from the data, the output and other programs.

use std::path::Path;
use std::process::Command;

use chacha20blake3::file::FileError;

use super::origin::Origin;
use super::wanted::Wanted;
use crate::failure::{Failure, Result};
use crate::os;

/// Where all the secrets of a run come from.
pub struct InUse {
    origins: Vec<Origin>,
    passphrases: Vec<Origin>,
    identities: Vec<Origin>,
}

impl InUse {
    /// Fails if two secrets, or a secret and the `data`, would come from the same stream. It reads
    /// nothing.
    pub fn new(wanted: &[&Wanted], data: &[Origin]) -> Result<Self> {
        let passphrases = wanted.iter().flat_map(|one| [&one.passphrase, &one.identity_passphrase]);
        let passphrases: Vec<_> = passphrases.flatten().cloned().collect();
        let identities = wanted.iter().flat_map(|one| one.identities.clone()).collect();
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
        Ok(Self { origins, passphrases, identities })
    }

    /// Fails if `output` is a passphrase or identity file of this run. The core recognises a key file
    /// by its text, but a passphrase file or an encrypted identity file looks like any other.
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
        if self.identities.iter().any(is_target) {
            return Err(FileError::OutputIsKeyFile(output.into()).into());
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
