//! The secrets that the options name.

use std::ffi::OsString;

use chacha20blake3::file::{Format, Lock, Secrets};
use chacha20blake3::{Algorithm, Identity, Recipient};
use zeroize::Zeroizing;

use super::identities::IdentityFile;
use super::lock::PendingLock;
use super::origin::Origin;
use super::unlock::PendingUnlock;
use crate::args::{Encrypt, IdentityPassphrase, KeyOptions, Opener, Rekey, ShowRecipient};
use crate::failure::Result;

#[derive(Default)]
pub struct Wanted {
    pub(super) keys: Vec<Origin>,
    pub(super) passphrase: Option<Origin>,
    pub(super) identities: Vec<Origin>,
    pub(super) identity_passphrase: Option<Origin>,
    pub(super) recipients_files: Vec<Origin>,
    recipients: Vec<Recipient>,
    asks: bool,
    aad: OsString,
    algorithm: Option<Algorithm>,
    format: Option<Format>,
    armor: Option<bool>,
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
        Self {
            identities: Origin::list(&opener.identity, &opener.identity_env),
            identity_passphrase: origin_of(&opener.identity_passphrase),
            ..Self::new(&opener.keys)
        }
    }

    pub fn to_show(args: &ShowRecipient) -> Self {
        let variable = args.identity_env.clone();
        Self {
            identities: vec![variable.map_or(Origin::at(args.file.as_deref()), Origin::Variable)],
            identity_passphrase: origin_of(&args.identity_passphrase),
            ..Self::default()
        }
    }

    pub fn to_encrypt(args: &Encrypt) -> Self {
        Self {
            recipients_files: Origin::list(&args.recipients_file, &[]),
            recipients: args.recipient.clone(),
            algorithm: args.algorithm,
            format: args.format,
            armor: Some(args.armor),
            ..Self::new(&args.keys)
        }
    }

    pub fn to_rekey(args: &Rekey) -> Self {
        Self {
            recipients_files: Origin::list(&args.new_recipients_file, &[]),
            recipients: args.new_recipient.clone(),
            algorithm: args.algorithm,
            format: args.format,
            armor: (args.armor || args.no_armor).then_some(args.armor),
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

    pub fn lock(&self) -> Result<PendingLock> {
        let mut lock: Lock = self.recipients.iter().cloned().fold(self.load()?, Lock::recipient);
        for origin in &self.recipients_files {
            lock = origin.open()?.recipients()?.into_iter().fold(lock, Lock::recipient);
        }
        let Self { asks, algorithm, format, armor, .. } = *self;
        lock = algorithm.into_iter().fold(lock, Lock::algorithm);
        lock = format.into_iter().fold(lock, Lock::format);
        lock = armor.into_iter().fold(lock, Lock::armor);
        Ok(PendingLock { value: lock, asks, format, armor })
    }

    pub fn unlock(&self) -> Result<PendingUnlock> {
        let mut unlock = PendingUnlock {
            value: self.load()?,
            asks: self.asks,
            locked: Vec::new(),
            identity_passphrase: self.load_identity_passphrase()?,
        };
        for origin in &self.identities {
            match IdentityFile::read(origin)? {
                file if file.is_locked => unlock.locked.push(file),
                file => unlock.add(file)?,
            }
        }
        Ok(unlock)
    }

    /// Loads every identity, and unlocks those that are locked.
    pub fn identities(&self) -> Result<Vec<Identity>> {
        let (passphrase, mut all) = (self.load_identity_passphrase()?, Vec::new());
        for origin in &self.identities {
            let file = IdentityFile::read(origin)?;
            all.extend(file.identities(passphrase.as_deref().map(String::as_str))?);
        }
        Ok(all)
    }

    fn load_identity_passphrase(&self) -> Result<Option<Zeroizing<String>>> {
        let load = |origin: &Origin| Ok(origin.open()?.passphrase()?);
        self.identity_passphrase.as_ref().map(load).transpose()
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

fn origin_of(options: &IdentityPassphrase) -> Option<Origin> {
    let IdentityPassphrase { identity_passphrase_file: file, identity_passphrase_env: name } =
        options;
    Origin::list(file.as_slice(), name.as_slice()).pop()
}
