//! Key slots: the file key, sealed once for each way to open the file.

use crate::aead::{KEY_SIZE, NONCE_SIZE, TAG_SIZE};
use crate::file::format::passphrase::{Passphrase, PassphraseCost, Salt};
use crate::file::format::slot_kind::SlotKind;
use crate::keys::hybrid::{CIPHERTEXT_LEN, HybridPublic};
use crate::keys::x25519::{self, Point};
use crate::keys::{Identity, Key, Public, Recipient, Secret, SshPublic, derive_key};
use crate::message::Cipher;
use crate::runtime::error::Result;

pub(super) const SEALED_LEN: usize = NONCE_SIZE + KEY_SIZE + TAG_SIZE;

/// The length that a post-quantum slot states: that of the KEM's ciphertext and the sealed file key.
pub(super) const HYBRID_LEN: usize = CIPHERTEXT_LEN + SEALED_LEN;

#[derive(Clone, Debug)]
pub(crate) struct Slot {
    pub kind: SlotKind,
    /// The whole slot, as it is in the file. A slot of a kind that we know ends with the sealed file
    /// key.
    pub bytes: Vec<u8>,
}

/// The cipher that seals and opens one slot.
pub(crate) struct Wrapper {
    kind: SlotKind,
    /// The slot's kind and parameters.
    prefix: Vec<u8>,
    cipher: Cipher,
}

impl Wrapper {
    pub fn from_key(key: &[u8]) -> Result<Self> {
        Self::new(SlotKind::Key, &[&[1]], "chacha20blake3 file v1 key slot", key)
    }

    pub fn for_passphrase(passphrase: &Passphrase) -> Result<Self> {
        Self::from_passphrase(passphrase, passphrase.new_salt()?, PassphraseCost::DEFAULT)
    }

    pub fn from_passphrase(
        passphrase: &Passphrase,
        salt: Salt,
        cost: PassphraseCost,
    ) -> Result<Self> {
        let (kind, hash) = (SlotKind::Passphrase { salt, cost }, passphrase.hash(salt, cost)?);
        let prefix = [&[2], &salt[..], &cost.memory_kib.to_be_bytes(), &[cost.passes, cost.lanes]];
        Self::new(kind, &prefix, "chacha20blake3 file v1 passphrase slot", &hash)
    }

    pub fn for_recipient(recipient: &Recipient) -> Result<Self> {
        match &recipient.key {
            Public::X25519(point) | Public::Ssh(SshPublic { point, .. }) => {
                let (ephemeral, shared) = x25519::encapsulate(point)?;
                Self::from_x25519(&shared, ephemeral, point)
            }
            Public::Hybrid(public) => {
                let (ciphertext, shared) = public.encapsulate()?;
                Self::from_hybrid(&shared, &ciphertext, public)
            }
        }
    }

    /// `None` if the slot is for another kind of key, or its ephemeral key has low order.
    pub fn from_identity(identity: &Identity, slot: &Slot) -> Option<Self> {
        match (slot.kind, identity.secret(), identity.public()) {
            (
                SlotKind::Recipient { ephemeral },
                Secret::Scalar(scalar),
                Public::X25519(point) | Public::Ssh(SshPublic { point, .. }),
            ) => Self::from_x25519(&scalar.agree(&ephemeral).ok()?, ephemeral, point).ok(),
            (SlotKind::PostQuantum, Secret::Hybrid(secret), Public::Hybrid(public)) => {
                let ciphertext = &slot.bytes[3..][..CIPHERTEXT_LEN];
                Self::from_hybrid(&secret.decapsulate(ciphertext)?, ciphertext, public).ok()
            }
            _ => None,
        }
    }

    fn from_x25519(shared: &[u8], ephemeral: Point, recipient: &Point) -> Result<Self> {
        let (kind, material) =
            (SlotKind::Recipient { ephemeral }, Key::copy_of(&[shared, &ephemeral, recipient]));
        Self::new(kind, &[&[3], &ephemeral], "chacha20blake3 file v1 recipient slot", &material)
    }

    fn from_hybrid(shared: &[u8], ciphertext: &[u8], recipient: &HybridPublic) -> Result<Self> {
        let material = Key::copy_of(&[shared, ciphertext, recipient.as_bytes()]);
        let prefix = [&[4], &(HYBRID_LEN as u16).to_be_bytes()[..], ciphertext];
        let context = "chacha20blake3 file v1 post-quantum slot";
        Self::new(SlotKind::PostQuantum, &prefix, context, &material)
    }

    fn new(kind: SlotKind, prefix: &[&[u8]], context: &str, material: &[u8]) -> Result<Self> {
        let cipher = Cipher::new(&derive_key(context, material, KEY_SIZE)?)?;
        Ok(Self { kind, prefix: prefix.concat(), cipher })
    }

    pub fn seal(&self, preamble: &[u8], file_key: &[u8]) -> Result<Slot> {
        let sealed = self.cipher.seal(file_key, &[preamble, &self.prefix].concat())?;
        Ok(Slot { kind: self.kind, bytes: [&self.prefix[..], &sealed].concat() })
    }

    /// The file key, if this is the slot's wrapper.
    pub fn open(&self, preamble: &[u8], slot: &Slot) -> Option<Key> {
        let sealed = slot.bytes.strip_prefix(&self.prefix[..])?;
        let (aad, mut file_key) = ([preamble, &self.prefix].concat(), Key::zeroed(KEY_SIZE));
        self.cipher.open_into(sealed, &aad, file_key.bytes_mut()).ok().map(|_| file_key)
    }
}
