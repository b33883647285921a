//! Paths in errors.

use std::io;
use std::path::Path;

use crate::keys::text::contains_secret_key;
use crate::runtime::error::{Error, FileError, KeyError, Result};

/// Names the file that an I/O error is about.
pub(super) fn at(path: &Path) -> impl Fn(io::Error) -> Error {
    move |error| FileError::Io { path: Some(path.into()), error }.into()
}

/// Refuses a key's text in place of a path, which an error or a file's name would then repeat.
#[doc(hidden)]
pub fn check_path(path: &Path) -> Result<()> {
    match contains_secret_key(path.as_os_str().as_encoded_bytes()) {
        true => Err(KeyError::KeyAsPath.into()),
        false => Ok(()),
    }
}
