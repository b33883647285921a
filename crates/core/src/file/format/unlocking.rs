//! From an [`Unlock`] and a header to the file's key.

use super::age::Stanza;
use super::ccb3::{Slot, Wrapper};
use super::chunks::Payload;
use super::header::{Fields, Header};
use super::secrets::Unlock;
use super::slot_kind::SlotKind;
use crate::keys::Key;
use crate::runtime::error::{FileError, Result};

impl Unlock {
    /// Reports any mistake, without doing any work.
    pub fn check(&self) -> Result<()> {
        self.check_each()?;
        let kinds =
            [!self.keys.is_empty(), self.passphrase.is_some(), !self.own.identities.is_empty()];
        match kinds.into_iter().filter(|&given| given).count() {
            1 => Ok(()),
            _ => Err(FileError::NotOneSecret.into()),
        }
    }

    /// Fails unless it opens the file that has this header. The body may still be damaged.
    pub fn check_opens(&self, header: &Header) -> Result<()> {
        self.check()?;
        self.file_key(header).map(drop)
    }

    pub(crate) fn open(&self, header: &Header) -> Result<Payload> {
        Payload::new(header, &self.file_key(header)?)
    }

    /// Finds the file key, and authenticates the header with it.
    pub(crate) fn file_key(&self, header: &Header) -> Result<Key> {
        let no_key = || match self.has_passphrase() && header.has_passphrase() {
            true => FileError::WrongPassphrase,
            false => FileError::NoKeyFits { opens_with: header.opens_with() },
        };
        match &header.fields {
            Fields::Ccb3(header) => {
                let preamble = header.preamble();
                let open = |slot| self.try_slot(&preamble, slot).transpose();
                let key = header.slots.iter().find_map(open).ok_or_else(no_key)??;
                header.check_mac(&key, &self.aad).map(|()| key)
            }
            // age has no `aad`. If we ignored the caller's, anyone with the public key could swap in an
            // age file to get round the check.
            Fields::Age(_) if !self.aad.is_empty() => Err(FileError::AadWithAge.into()),
            Fields::Age(header) => {
                let open = |stanza| self.try_stanza(stanza).transpose();
                let key = header.stanzas.iter().find_map(open).ok_or_else(no_key)??;
                header.check_mac(&key).map(|()| key)
            }
        }
    }

    fn try_slot(&self, preamble: &[u8], slot: &Slot) -> Result<Option<Key>> {
        let open = |wrapper: Wrapper| wrapper.open(preamble, slot);
        Ok(match (slot.kind, &self.passphrase) {
            (SlotKind::Key, _) => {
                self.keys.iter().find_map(|key| open(Wrapper::from_key(key).ok()?))
            }
            (SlotKind::Passphrase { salt, cost }, Some(passphrase)) => {
                open(Wrapper::from_passphrase(passphrase, salt, cost)?)
            }
            _ => (self.own.identities.iter())
                .find_map(|identity| open(Wrapper::from_identity(identity, slot)?)),
        })
    }

    fn try_stanza(&self, stanza: &Stanza) -> Result<Option<Key>> {
        if let Some(passphrase) = &self.passphrase {
            return stanza.open_with_passphrase(passphrase);
        }
        let open = |identity| stanza.open_with_identity(identity).transpose();
        self.own.identities.iter().find_map(open).transpose()
    }
}
