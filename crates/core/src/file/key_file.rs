//! Files that hold keys and passphrases.

use std::fs::File;
use std::io::{Read, Write};
use std::path::Path;

use zeroize::Zeroizing;

use super::error::at;
use super::{Access, Existing, FileError, Output, platform};
use crate::{Identity, Key, KeyError, KeyKind, Recipient, Result, encode_key};

/// Room for thousands of recipients with comments.
const MAX_LEN: usize = 1 << 20;

/// Writes `key` as text to a new file that only its owner can read. An existing file is an error.
pub fn save_key(path: impl AsRef<Path>, key: &[u8]) -> Result<()> {
    save(path.as_ref(), &encode_key(key)?)
}

/// Reads a file that [`save_key`] wrote, as leniently as [`decode_key`](crate::decode_key).
pub fn load_key(path: impl AsRef<Path>) -> Result<Key> {
    load(path.as_ref(), |text| KeyKind::Symmetric.decode(text))
}

/// Reads one or more recipients, one to a line, with blank lines and `#` comments.
pub fn load_recipients(path: impl AsRef<Path>) -> Result<Vec<Recipient>> {
    let keys = load(path.as_ref(), |text| KeyKind::Recipient.decode_all(text))?;
    keys.iter().map(|key| Recipient::from_bytes(key)).collect()
}

/// Reads a passphrase: the file's one line, without a byte order mark or line ending. Spaces count.
pub fn load_passphrase(path: impl AsRef<Path>) -> Result<Zeroizing<String>> {
    load(path.as_ref(), |text| {
        let mut lines = text.strip_prefix('\u{feff}').unwrap_or(text).lines();
        let passphrase = lines.next().unwrap_or_default().trim_end_matches('\r');
        match lines.position(|line| !line.trim().is_empty()) {
            Some(index) => Err(KeyError::PassphraseLines { line: index + 2 }),
            None if passphrase.is_empty() => Err(KeyError::EmptyPassphrase),
            None => Ok(passphrase.to_owned().into()),
        }
    })
}

impl Identity {
    /// Writes it as text to a new file that only its owner can read. An existing file is an error.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        save(path.as_ref(), &self.encode())
    }

    /// Reads a file that [`save`](Self::save) wrote.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        Self::from_bytes(&load(path.as_ref(), |text| KeyKind::Identity.decode(text))?)
    }
}

/// Whether any line of a regular file is a secret key, whose loss could not be undone.
pub(super) fn holds_secret(path: &Path) -> bool {
    let is_secret = |line: &[u8]| {
        let text = line.utf8_chunks().next().map_or("", |chunk| chunk.valid());
        KeyKind::Symmetric.decode(text).is_ok() || KeyKind::Identity.decode(text).is_ok()
    };
    path.metadata().is_ok_and(|metadata| metadata.is_file() && metadata.len() <= MAX_LEN as u64)
        && read(path, |bytes| bytes.split(|byte| b"\r\n".contains(byte)).any(is_secret))
            .unwrap_or(false)
}

fn save(path: &Path, line: &str) -> Result<()> {
    // `Output` would write to a device or a FIFO.
    if path.exists() {
        return Err(at(path)(platform::already_exists()));
    }
    let mut output = Output::create(path, Access::Private, Existing::Keep)?;
    output.write_all(&Key::copy_of(&[line.as_bytes(), b"\n"]))?;
    output.commit()
}

fn load<T>(path: &Path, decode: impl FnOnce(&str) -> Result<T, KeyError>) -> Result<T> {
    let decoded = read(path, |bytes| match bytes.len() {
        ..=MAX_LEN => decode(str::from_utf8(bytes).map_err(|_| KeyError::NotText)?),
        _ => Err(KeyError::TooLong(MAX_LEN)),
    })?;
    Ok(decoded.map_err(|error| FileError::KeyFile { path: path.into(), error })?)
}

/// Shows `inspect` the file, up to one byte past the limit, and then wipes it.
fn read<T>(path: &Path, inspect: impl FnOnce(&[u8]) -> T) -> Result<T> {
    // Never grown, which would leave a copy behind. Only the part that is used is touched.
    let mut bytes = Vec::with_capacity(MAX_LEN + 2);
    let read =
        File::open(path).and_then(|file| file.take(MAX_LEN as u64 + 1).read_to_end(&mut bytes));
    let result = read.map(|_| inspect(&bytes));
    zeroize::zeroize_bytes(&mut bytes);
    result.map_err(at(path))
}
