//! Keys as text, for environment variables and key files.

use core::fmt;

use zeroize::Zeroizing;

use crate::error::Result;
use crate::{Key, bech32m};

/// What a line of key text holds. Each kind has its own prefix.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KeyKind {
    /// `ccb3-key1…`: a secret of 16 or 32 bytes.
    Symmetric,
    /// `ccb3-identity1…`: an X25519 secret key.
    Identity,
    /// `ccb3-recipient1…`: an X25519 public key.
    Recipient,
}

impl KeyKind {
    fn prefix(self) -> &'static str {
        match self {
            Self::Symmetric => "ccb3-key",
            Self::Identity => "ccb3-identity",
            Self::Recipient => "ccb3-recipient",
        }
    }

    fn allows(self, len: usize) -> bool {
        len == 32 || (len == 16 && self == Self::Symmetric)
    }

    /// What follows this kind's prefix in `line`.
    fn letters(self, line: &str) -> Option<&[u8]> {
        let (prefix, rest) = line.as_bytes().split_at_checked(self.prefix().len())?;
        rest.strip_prefix(b"1").filter(|_| prefix.eq_ignore_ascii_case(self.prefix().as_bytes()))
    }

    pub(crate) fn encode(self, key: &[u8]) -> Zeroizing<String> {
        bech32m::encode(self.prefix(), key)
    }

    /// The one key in `text`.
    pub(crate) fn decode(self, text: &str) -> Result<Key, KeyError> {
        let mut keys = self.decode_all(text)?;
        if keys.len() > 1 { Err(KeyError::Several(keys.len())) } else { Ok(keys.remove(0)) }
    }

    /// The keys in `text`, one to a line, and at least one.
    pub(crate) fn decode_all(self, text: &str) -> Result<Vec<Key>, KeyError> {
        // A lone CR ends a line too, or a comment would swallow the keys after it.
        let lines = text.lines().flat_map(|line| line.split('\r'));
        let lines = lines.map(|line| line.split('#').next().unwrap_or_default());
        let lines =
            lines.map(|line| line.trim_matches(|c: char| c.is_whitespace() || c == '\u{feff}'));
        let keys = (1..).zip(lines).filter(|(_, line)| !line.is_empty());
        let keys: Vec<_> =
            keys.map(|(number, line)| self.decode_line(number, line)).collect::<Result<_, _>>()?;
        if keys.is_empty() { Err(KeyError::Missing(self)) } else { Ok(keys) }
    }

    fn decode_line(self, line: usize, text: &str) -> Result<Key, KeyError> {
        let Some(letters) = self.letters(text) else {
            let kinds = [Self::Symmetric, Self::Identity, Self::Recipient];
            return Err(match kinds.into_iter().find(|kind| kind.letters(text).is_some()) {
                Some(found) => KeyError::WrongKind { line, expected: self, found },
                None => KeyError::Unrecognised { line, expected: self },
            });
        };
        let key = (letters.len() <= 64).then(|| bech32m::decode(self.prefix(), letters)).flatten();
        key.filter(|key| self.allows(key.len())).ok_or(KeyError::Mistyped { line })
    }
}

impl fmt::Display for KeyKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = match self {
            Self::Symmetric => "a symmetric key",
            Self::Identity => "a secret identity",
            Self::Recipient => "a public recipient",
        };
        write!(f, "{name} ({}1...)", self.prefix())
    }
}

/// Why a key or its text cannot be used. Lines count from 1.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages say what the fields are")]
pub enum KeyError {
    #[error("key must be 16 or 32 bytes, got {0}")]
    Length(usize),
    #[error("expected {0}, but found no key")]
    Missing(KeyKind),
    #[error("expected one key, but found {0}")]
    Several(usize),
    #[error("expected {expected}, but line {line} is something else")]
    Unrecognised { line: usize, expected: KeyKind },
    #[error("expected {expected}, but line {line} is {found}")]
    WrongKind { line: usize, expected: KeyKind, found: KeyKind },
    #[error("the key on line {line} fails its checksum: it is mistyped or cut short")]
    Mistyped { line: usize },
    #[error("the public key has low order, so the shared secret would be zero")]
    LowOrder,
    #[error("the public key is not in canonical form, so no identity could open the file")]
    NotCanonical,
    #[error("the file is not UTF-8 text")]
    NotText,
    #[error("the file is longer than {0} bytes, so it is not a key or passphrase file")]
    TooLong(usize),
    #[error("passphrase must not be empty")]
    EmptyPassphrase,
    #[error("a passphrase file must have one line, but line {line} has more text")]
    PassphraseLines { line: usize },
}

/// Checks that `key` could be any algorithm's.
pub(crate) fn check_symmetric(key: &[u8]) -> Result<()> {
    if KeyKind::Symmetric.allows(key.len()) {
        return Ok(());
    }
    match crate::error::check_key(key, 32) {
        Err(error @ crate::Error::EncodedKey { .. }) => Err(error),
        _ => Err(KeyError::Length(key.len()).into()),
    }
}

/// A key of 16 or 32 bytes as one line of text with a checksum: `ccb3-key1…`, in Bech32m.
///
/// ```
/// use chacha20blake3::{decode_key, encode_key, generate_key};
///
/// let key = generate_key()?;
/// assert_eq!(*decode_key(&encode_key(&key)?)?, *key);
/// # Ok::<(), chacha20blake3::Error>(())
/// ```
pub fn encode_key(key: &[u8]) -> Result<Zeroizing<String>> {
    check_symmetric(key)?;
    Ok(KeyKind::Symmetric.encode(key))
}

/// Undoes [`encode_key`]. Case, surrounding space, blank lines, `#` comments and a byte order mark
/// are ignored.
pub fn decode_key(text: &str) -> Result<Key> {
    Ok(KeyKind::Symmetric.decode(text)?)
}
