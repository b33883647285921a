//! A ring as text, for an environment variable or a file.

use super::ring::Keyring;
use crate::aead::Algorithm;
use crate::keys::Key;
use crate::keys::text::{decode_key, lines, without_comment};
use crate::runtime::error::{Error, KeyError, Result};

impl Keyring {
    /// Reads entries like `2=ccb3-key1…`, of which the first is the current key.
    ///
    /// Commas, spaces or line ends stand between the entries, and `#` starts a comment. A key may
    /// name its algorithm, as in `3=aegis-256x4:ccb3-key1…`. No error repeats any of the text.
    ///
    /// ```
    /// use chacha20blake3::{Keyring, encode_key, generate_key};
    ///
    /// let (old, new) = (encode_key(&generate_key()?)?, encode_key(&generate_key()?)?);
    /// let ring = Keyring::parse(&format!("2=aegis-256x4:{}, 1={}", *new, *old))?;
    /// assert_eq!((ring.current(), ring.algorithm().name()), (2, "aegis-256x4"));
    /// # Ok::<(), chacha20blake3::Error>(())
    /// ```
    pub fn parse(text: &str) -> Result<Self> {
        let mut entries = Vec::new();
        for mut rest in lines(text).flat_map(|line| without_comment(line).split(',')) {
            while !rest.trim_start().is_empty() {
                entries.push(next_entry(&mut rest, entries.len() + 1)?);
            }
        }
        let &(current, ..) = entries.first().ok_or(KeyError::EmptyKeyring)?;
        let keys = entries.iter().map(|(id, algorithm, key)| (*id, *algorithm, &**key));
        Self::with_algorithms(keys, current)
    }
}

/// Takes `ID = ALGORITHM : KEY` from the start of `rest`. The spaces and the algorithm are optional.
fn next_entry(rest: &mut &str, number: usize) -> Result<(u32, Algorithm, Key)> {
    let malformed = || Error::from(KeyError::KeyringEntry(number));
    let id = next_word(rest).parse().map_err(|_| malformed())?;
    *rest = rest.trim_start().strip_prefix('=').ok_or_else(malformed)?;
    let (mut algorithm, mut word) = (Algorithm::default(), next_word(rest));
    if let Some(after) = rest.trim_start().strip_prefix(':') {
        algorithm = word.parse().map_err(|error: Error| error.of_key(id))?;
        *rest = after;
        word = next_word(rest);
    }
    Ok((id, algorithm, decode_key(word).map_err(|error| without_line(error).of_key(id))?))
}

fn next_word<'a>(rest: &mut &'a str) -> &'a str {
    let text = rest.trim_start();
    let end = text.find(|c: char| c.is_whitespace() || c == '=' || c == ':');
    let word;
    (word, *rest) = text.split_at(end.unwrap_or(text.len()));
    word
}

/// Removes the line number from a key's error. Each key is decoded alone, so it would always be
/// line 1, and the key's id already says where the fault is.
fn without_line(error: Error) -> Error {
    match error {
        Error::Key(KeyError::Mistyped { .. }) => KeyError::Checksum.into(),
        Error::Key(
            KeyError::Unrecognised { .. }
            | KeyError::WrongKind { .. }
            | KeyError::Unsupported { .. },
        ) => KeyError::NotSymmetric.into(),
        error => error,
    }
}
