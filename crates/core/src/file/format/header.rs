//! A header in either format.

use std::collections::BTreeSet;
use std::fmt;

use super::armor::Armor;
use super::slot_kind::{SlotKind, Strength};
use super::unarmor::Unarmor;
use super::{age, ccb3};
use crate::aead::Algorithm;
use crate::keys::{Format, SshPublic};
use crate::runtime::error::inert;

/// What a file says about itself. **None of it is authenticated** until a key has opened the file.
pub struct Header {
    pub(super) fields: Fields,
    pub(super) is_armored: bool,
    size: usize,
    pub(super) taken: Taken,
}

#[derive(Debug)]
pub(super) enum Fields {
    Ccb3(ccb3::Header),
    Age(age::Header),
}

/// The bytes that were read to find a header, which may go past its end. For a new file it is empty.
#[derive(Default)]
pub(super) struct Taken {
    /// Every byte that was read, exactly as it was in the source.
    pub bytes: Vec<u8>,
    /// The start of the body, without armor.
    pub body: Vec<u8>,
    pub armor: Option<Unarmor>,
}

impl Fields {
    fn to_bytes(&self) -> Vec<u8> {
        match self {
            Self::Ccb3(header) => header.to_bytes(),
            Self::Age(header) => header.to_bytes(),
        }
    }
}

impl Header {
    pub(super) fn new(fields: Fields, is_armored: bool) -> Self {
        Self { size: fields.to_bytes().len(), fields, is_armored, taken: Taken::default() }
    }

    /// The format.
    pub fn format(&self) -> Format {
        if let Fields::Age(_) = self.fields { Format::Age } else { Format::Ccb3 }
    }

    /// The format's version.
    pub fn version(&self) -> u8 {
        1
    }

    /// Whether the file is text. Such a file can be read only from its start to its end.
    pub fn is_armored(&self) -> bool {
        self.is_armored
    }

    /// The cipher of the body.
    pub fn algorithm(&self) -> Algorithm {
        if let Fields::Ccb3(header) = &self.fields { header.algorithm } else { age::ALGORITHM }
    }

    /// The bytes of plaintext in each chunk but the last.
    pub fn chunk_size(&self) -> usize {
        if let Fields::Ccb3(header) = &self.fields {
            1 << header.chunk_shift
        } else {
            age::CHUNK_SIZE
        }
    }

    /// The ways to open the file.
    pub fn slots(&self) -> impl Iterator<Item = SlotKind> {
        self.named_slots().map(|(kind, _)| kind)
    }

    /// Each slot with its type as the file has it: age's name, such as `ssh-rsa`, or `kind-` and our
    /// number. A name has at most 48 characters, which are letters, digits and `-_.@/`.
    pub fn named_slots(&self) -> impl Iterator<Item = (SlotKind, String)> {
        let (ours, ages) = match &self.fields {
            Fields::Ccb3(header) => (&header.slots[..], &[][..]),
            Fields::Age(header) => (&[][..], &header.stanzas[..]),
        };
        let ours = ours.iter().map(|slot| (slot.kind, format!("kind-{}", slot.bytes[0])));
        ours.chain(ages.iter().map(|stanza| (stanza.kind, inert(stanza.name()))))
    }

    /// Whether one of them is a passphrase.
    pub fn has_passphrase(&self) -> bool {
        self.slots().any(SlotKind::is_passphrase)
    }

    /// Whether no slot rests on a public key that a quantum computer could break. `None` if that
    /// depends on a slot that this version does not know.
    pub fn is_post_quantum(&self) -> Option<bool> {
        if self.has(Strength::Classical) {
            return Some(false);
        }
        (!self.has(Strength::Unknown)).then_some(true)
    }

    /// Whether any slot is of this strength.
    pub(super) fn has(&self, strength: Strength) -> bool {
        self.named_slots().any(|(kind, name)| kind.strength(&name) == strength)
    }

    /// The kinds of slot in words, such as "a key or a passphrase".
    pub fn opens_with(&self) -> String {
        let words = self.named_slots().map(|(kind, name)| match kind {
            SlotKind::Key => "a key".into(),
            SlotKind::Passphrase { .. } | SlotKind::Scrypt { .. } => "a passphrase".into(),
            SlotKind::Recipient { .. } => "an identity".into(),
            SlotKind::PostQuantum => "a post-quantum identity".into(),
            SlotKind::Ssh => "an ssh-ed25519 key".into(),
            SlotKind::Unknown => format!("the unsupported type {name}"),
        });
        Vec::from_iter(words.collect::<BTreeSet<_>>().into_iter().take(8)).join(" or ")
    }

    /// The length of all that precedes the first chunk, in bytes, without armor.
    pub fn size(&self) -> usize {
        self.size
    }

    /// How many bytes [`read`](Self::read) took from the source.
    pub fn bytes_read(&self) -> usize {
        self.taken.bytes.len()
    }

    /// The length of the plaintext in a file of `file_size` bytes, if a whole file can be that long.
    /// The size of an armored file does not tell.
    pub fn plaintext_size(&self, file_size: u64) -> Option<u64> {
        let (chunk, tag) = (self.chunk_size() as u64, self.algorithm().tag_size() as u64);
        let body = file_size.checked_sub(self.size as u64).filter(|_| !self.is_armored)?;
        let before_last = body.checked_sub(1)? / (chunk + tag);
        let last = (body - before_last * (chunk + tag)).checked_sub(tag)?;
        (last > 0 || before_last == 0).then_some(before_last * chunk + last)
    }

    /// Whether any slot could be for the key `ssh`. If that is `None`, whether any slot is for an
    /// identity at all.
    pub(crate) fn may_be_for_identity(&self, ssh: Option<&SshPublic>) -> bool {
        match (&self.fields, ssh) {
            (Fields::Age(header), Some(key)) => header.stanzas.iter().any(|one| one.is_for(key)),
            (Fields::Ccb3(_), Some(_)) => self.slots().any(SlotKind::is_classical),
            (_, None) => {
                self.slots().any(|kind| kind.is_classical() || kind == SlotKind::PostQuantum)
            }
        }
    }

    /// The bytes that a new file starts with, before any armor is applied.
    pub(crate) fn to_bytes(&self) -> Vec<u8> {
        self.fields.to_bytes()
    }

    /// The encoder for a new file, if it is to be armored.
    pub(crate) fn armor(&self) -> Option<Armor> {
        self.is_armored.then(|| Armor::new(self.format()))
    }

    pub(crate) fn taken(&self) -> &[u8] {
        &self.taken.bytes
    }
}

impl fmt::Debug for Header {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Header").field("fields", &self.fields).finish_non_exhaustive()
    }
}
