//! Keys in text that did not come from a file.

use chacha20blake3::file::{FileError, KeyFile};
use chacha20blake3::{Error, Result};

/// What `decode` makes of `text`, with errors that name no file.
pub fn parse_keys<T>(text: &[u8], decode: impl FnOnce(KeyFile) -> Result<T>) -> Result<T> {
    KeyFile::from_text(text, "").and_then(decode).map_err(|error| match error {
        Error::File(FileError::KeyFile { error, .. }) => error.into(),
        error => error,
    })
}
