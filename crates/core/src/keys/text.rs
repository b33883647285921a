//! Keys as text, for environment variables and key files.

use zeroize::Zeroizing;

use super::key::Key;
use super::spelling::{Spelling, after};
use crate::runtime::error::{Error, KeyError, KeyKind, Result, check_key};

/// The first line of an OpenSSH private key.
#[cfg(feature = "file")]
pub(crate) const OPENSSH_BEGIN: &str = "-----BEGIN OPENSSH PRIVATE KEY-----";

/// Calls `decode` with the number and the text of each line that is not blank or a comment. It is an
/// error if there is no such line.
pub(crate) fn decode_lines<T>(
    text: &str,
    kind: KeyKind,
    decode: impl Fn(usize, &str) -> Result<T, KeyError>,
) -> Result<Vec<T>, KeyError> {
    let lines = (1..).zip(lines(text)).filter(|(_, line)| !without_comment(line).is_empty());
    let keys: Vec<_> =
        lines.map(|(number, line)| decode(number, line)).collect::<Result<_, _>>()?;
    if keys.is_empty() { Err(KeyError::Missing(kind)) } else { Ok(keys) }
}

pub(crate) fn only<T>(mut keys: Vec<T>) -> Result<T, KeyError> {
    if keys.len() > 1 { Err(KeyError::Several(keys.len())) } else { Ok(keys.remove(0)) }
}

pub(crate) fn decode_symmetric(text: &str) -> Result<Key, KeyError> {
    let kind = KeyKind::Symmetric;
    let decode = |number, line: &str| Ok(Spelling::decode(kind, number, without_comment(line))?.1);
    only(decode_lines(text, kind, decode)?)
}

/// Each line of `text`, without surrounding space or a byte order mark.
pub(crate) fn lines(text: &str) -> impl Iterator<Item = &str> {
    // A lone CR ends a line too, or a comment would swallow the keys after it.
    text.lines().flat_map(|line| line.split('\r')).map(trim)
}

pub(crate) fn without_comment(line: &str) -> &str {
    trim(line.split('#').next().unwrap_or_default())
}

fn trim(text: &str) -> &str {
    text.trim_matches(|c: char| c.is_whitespace() || c == '\u{feff}')
}

/// Whether `text` contains the text of a secret key, as a path or an argument does when someone pastes
/// a key in its place. A file name like `ccb3-key1.txt` is too short to count.
///
/// Any private key in PEM counts, even of a type that we cannot use.
pub fn contains_secret_key(text: &[u8]) -> bool {
    let is_pem_key =
        |rest: &[u8]| after(rest, "PRIVATE KEY-----").is_some_and(|key| key.len() >= 64);
    let mut rests = (0..text.len()).map(|start| &text[start..]);
    rests.any(|rest| starts_with_secret_key(rest) || is_pem_key(rest))
}

/// Whether `text` starts like a secret key of one line, ours or age's, even a mistyped one.
pub(crate) fn starts_with_secret_key(text: &[u8]) -> bool {
    // No branch depends on which letter or digit it is.
    let is_letter =
        |byte: &u8| (byte.wrapping_sub(b'0') < 10) | ((byte | 32).wrapping_sub(b'a') < 26);
    let secret = Spelling::at_start_of(text).filter(|(row, _)| row.kind != KeyKind::Recipient);
    let letters = secret.map(|(_, letters)| letters).or_else(|| plugin_letters(text));
    letters.and_then(|letters| letters.get(..24)).is_some_and(|part| part.iter().all(is_letter))
}

/// What follows `AGE-PLUGIN-NAME-1`. We cannot use such a key, but it is still somebody's secret.
fn plugin_letters(text: &[u8]) -> Option<&[u8]> {
    let rest = after(text, "age-plugin-")?;
    Some(&rest[rest.windows(2).take(32).position(|pair| pair == b"-1")? + 2..])
}

/// Checks that `key` could be any algorithm's.
pub(crate) fn check_symmetric(key: &[u8]) -> Result<()> {
    if Spelling::SYMMETRIC.allows(key.len()) {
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
    Ok(Spelling::SYMMETRIC.encode(key))
}

/// Undoes [`encode_key`]. Case, surrounding space, blank lines, `#` comments and a byte order mark
/// are ignored.
pub fn decode_key(text: &str) -> Result<Key> {
    Ok(decode_symmetric(text)?)
}
