//! Keys as text, for environment variables and key files.

use zeroize::Zeroizing;

use super::bech32m;
use super::key::Key;
use crate::runtime::error::{Error, KeyError, KeyKind, Result, check_key};

impl KeyKind {
    fn allows(self, len: usize) -> bool {
        len == 32 || (len == 16 && self == Self::Symmetric)
    }

    /// What follows this kind's prefix in `line`.
    fn letters(self, line: &[u8]) -> Option<&[u8]> {
        let (prefix, rest) = line.split_at_checked(self.prefix().len())?;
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
        let keys = (1..).zip(without_comments(text)).filter(|(_, line)| !line.is_empty());
        let keys: Vec<_> =
            keys.map(|(number, line)| self.decode_line(number, line)).collect::<Result<_, _>>()?;
        if keys.is_empty() { Err(KeyError::Missing(self)) } else { Ok(keys) }
    }

    fn decode_line(self, line: usize, text: &str) -> Result<Key, KeyError> {
        let Some(letters) = self.letters(text.as_bytes()) else {
            let kinds = [Self::Symmetric, Self::Identity, Self::Recipient];
            return Err(
                match kinds.into_iter().find(|kind| kind.letters(text.as_bytes()).is_some()) {
                    Some(found) => KeyError::WrongKind { line, expected: self, found },
                    None => KeyError::Unrecognised { line, expected: self },
                },
            );
        };
        let key = (letters.len() <= 64).then(|| bech32m::decode(self.prefix(), letters)).flatten();
        key.filter(|key| self.allows(key.len())).ok_or(KeyError::Mistyped { line })
    }
}

/// Each line of `text`, without its comment, surrounding space or a byte order mark.
pub(crate) fn without_comments(text: &str) -> impl Iterator<Item = &str> {
    // A lone CR ends a line too, or a comment would swallow the keys after it.
    let lines = text.lines().flat_map(|line| line.split('\r'));
    let lines = lines.map(|line| line.split('#').next().unwrap_or_default());
    lines.map(|line| line.trim_matches(|c: char| c.is_whitespace() || c == '\u{feff}'))
}

/// Whether `text` has a secret key's text in it, as a path or an argument does after a slip. A name
/// like `ccb3-key1.txt` is too short.
pub fn contains_secret_key(text: &[u8]) -> bool {
    (0..text.len()).any(|start| starts_with_secret_key(&text[start..]))
}

/// Whether `text` starts like a secret key, even a mistyped one.
pub(crate) fn starts_with_secret_key(text: &[u8]) -> bool {
    // No branch depends on which letter or digit it is.
    let is_letter =
        |byte: &u8| (byte.wrapping_sub(b'0') < 10) | ((byte | 32).wrapping_sub(b'a') < 26);
    [KeyKind::Symmetric, KeyKind::Identity]
        .iter()
        .filter_map(|kind| kind.letters(text)?.get(..24))
        .any(|letters| letters.iter().all(is_letter))
}

/// Checks that `key` could be any algorithm's.
pub(crate) fn check_symmetric(key: &[u8]) -> Result<()> {
    if KeyKind::Symmetric.allows(key.len()) {
        return Ok(());
    }
    match check_key(key, 32) {
        Err(error @ Error::EncodedKey { .. }) => Err(error),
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
