//! Checks on the lengths of arguments.

use super::any::{Error, Result};

#[inline]
pub(crate) fn check_len(name: &'static str, expected: usize, bytes: &[u8]) -> Result<()> {
    let actual = bytes.len();
    if actual == expected { Ok(()) } else { Err(Error::Length { name, expected, actual }) }
}

#[inline]
pub(crate) fn exactly<'a, const N: usize>(
    name: &'static str,
    bytes: &'a [u8],
) -> Result<&'a [u8; N]> {
    bytes.try_into().map_err(|_| Error::Length { name, expected: N, actual: bytes.len() })
}

/// The first `needed` bytes of `out`.
#[cfg(feature = "hash")]
#[inline]
pub(crate) fn room(out: &mut [u8], needed: usize) -> Result<&mut [u8]> {
    let actual = out.len();
    out.get_mut(..needed).ok_or(Error::TooShort { name: "output", needed, actual })
}

#[cfg(feature = "std")]
pub(crate) fn check_range(name: &'static str, min: usize, max: usize, actual: usize) -> Result<()> {
    if (min..=max).contains(&actual) {
        return Ok(());
    }
    Err(Error::Range { name, min: min as u64, max: max as u64, actual: actual as u64 })
}

/// Checks a key's length, and recognises the usual mistake of passing it as text.
pub(crate) fn check_key(key: &[u8], expected: usize) -> Result<()> {
    let actual = key.len();
    if actual == expected {
        return Ok(());
    }
    // Only a key that is being refused gets here, so these branches see no key in use.
    let text = key.trim_ascii();
    let digits = text.strip_suffix(b"==").or(text.strip_suffix(b"=")).unwrap_or(text);
    let is_base64 = |byte: &u8| byte.is_ascii_alphanumeric() || b"+/-_".contains(byte);
    let encoding = if text.starts_with(b"ccb3-key1") {
        "encode_key"
    } else if text.len() == 2 * expected && text.iter().all(u8::is_ascii_hexdigit) {
        "hex"
    } else if digits.len() == (4 * expected).div_ceil(3) && digits.iter().all(is_base64) {
        "Base64"
    } else {
        return Err(Error::Length { name: "key", expected, actual });
    };
    Err(Error::EncodedKey { expected, actual, encoding })
}
