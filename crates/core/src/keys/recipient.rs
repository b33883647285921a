//! Public keys.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::str::FromStr;

use super::format::Format;
use super::hybrid::HybridPublic;
use super::spelling::Spelling;
use super::ssh::SshPublic;
use super::text::{OPENSSH_BEGIN, decode_lines, only, without_comment};
use super::x25519::Point;
use crate::runtime::error::{Error, KeyError, KeyKind, Result, exactly};

/// A public key that files can be encrypted to, in either [`Format`].
///
/// It parses from `ccb3-recipient1…`, `ccb3-recipient-pq1…`, `age1…`, `age1pq1…` or a line of
/// `authorized_keys` with an `ssh-ed25519` key, and displays as it was spelled. Two spellings of one
/// key are equal.
#[derive(Clone)]
pub struct Recipient {
    pub(crate) key: Public,
    pub(super) format: Format,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum Public {
    X25519(Point),
    Hybrid(HybridPublic),
    Ssh(SshPublic),
}

impl Recipient {
    /// Takes a raw X25519 public key of 32 bytes.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        Ok(Self { key: Public::X25519(*exactly("public key", bytes)?), format: Format::Ccb3 })
    }

    /// The raw public key.
    pub fn as_bytes(&self) -> &[u8] {
        match &self.key {
            Public::X25519(point) => point,
            Public::Hybrid(key) => key.as_bytes(),
            Public::Ssh(key) => &key.edwards,
        }
    }

    /// The raw key, or an error if it is a post-quantum or SSH key.
    pub fn as_x25519(&self) -> Result<&[u8; 32]> {
        if let Public::X25519(point) = &self.key {
            Ok(point)
        } else {
            Err(KeyError::NotX25519.into())
        }
    }

    /// Whether it is the hybrid of ML-KEM-768 and X25519.
    pub fn is_post_quantum(&self) -> bool {
        matches!(self.key, Public::Hybrid(_))
    }

    /// The same key, to be displayed as `format` spells it. An SSH key has only one spelling.
    #[must_use]
    pub fn spelled_for(self, format: Format) -> Self {
        Self { format, ..self }
    }

    pub(crate) fn decode_all(text: &str) -> Result<Vec<Self>, KeyError> {
        decode_lines(text, KeyKind::Recipient, Self::decode_line)
    }

    fn decode_line(number: usize, line: &str) -> Result<Self, KeyError> {
        let expected = KeyKind::Recipient;
        if line.starts_with(OPENSSH_BEGIN) {
            return Err(KeyError::WrongKind { line: number, expected, found: KeyKind::Identity });
        }
        let (spelling, bytes) = match Spelling::decode(expected, number, without_comment(line)) {
            Err(error @ KeyError::Unrecognised { .. }) => {
                let key = SshPublic::parse(number, line).ok_or(error)??;
                return Ok(Self { key: Public::Ssh(key), format: Format::Ccb3 });
            }
            decoded => decoded?,
        };
        let key = match spelling.post_quantum {
            true => HybridPublic::new(&bytes).map(Public::Hybrid),
            false => (*bytes).try_into().ok().map(Public::X25519),
        };
        let key = key.ok_or(KeyError::Invalid { line: number, kind: "ML-KEM" })?;
        Ok(Self { key, format: spelling.format })
    }
}

impl PartialEq for Recipient {
    fn eq(&self, other: &Self) -> bool {
        self.key == other.key
    }
}

impl Eq for Recipient {}

impl Hash for Recipient {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.key.hash(state);
    }
}

impl AsRef<[u8]> for Recipient {
    fn as_ref(&self) -> &[u8] {
        self.as_bytes()
    }
}

impl FromStr for Recipient {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Ok(only(Self::decode_all(text)?)?)
    }
}

impl fmt::Display for Recipient {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Public::Ssh(key) = &self.key {
            return f.write_str(&key.encode());
        }
        let spelling = Spelling::of(KeyKind::Recipient, self.format, self.is_post_quantum());
        f.write_str(&spelling.encode(self.as_bytes()))
    }
}

impl fmt::Debug for Recipient {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
