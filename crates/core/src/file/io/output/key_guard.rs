//! Never replacing a key file, whose loss could not be undone.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use zeroize::Zeroizing;

use super::destination::{Destination, Existing};
use crate::keys::text::{OPENSSH_BEGIN, starts_with_secret_key};
use crate::runtime::error::{FileError, Result};
use crate::runtime::vec;

/// Room for thousands of recipients with comments.
pub(crate) const MAX_KEY_FILE_LEN: usize = 1 << 20;

/// Fails if the destination is a key file that would be replaced. The error calls it `name`.
pub(super) fn check(destination: &Destination, name: &Path) -> Result<()> {
    match destination.existing == Existing::Replace && is_key_file(&destination.path)? {
        true => Err(FileError::OutputIsKeyFile(name.into()).into()),
        false => Ok(()),
    }
}

/// Whether a line of the file starts with a secret key, or the file is an OpenSSH private key. It need
/// not be a file that we could load: an editor may have saved it as UTF-16, rich text or HTML, and its
/// owner can undo that.
fn is_key_file(path: &Path) -> Result<bool> {
    let len =
        path.metadata().ok().filter(|metadata| metadata.is_file()).map(|metadata| metadata.len());
    let Some(len) = len.filter(|&len| len <= MAX_KEY_FILE_LEN as u64) else { return Ok(false) };
    // The buffer is allocated once, because growing it would leave an unwiped copy behind.
    let mut text = Zeroizing::new(vec::with_capacity(len as usize + 1)?);
    if File::open(path).and_then(|file| file.take(len).read_to_end(&mut text)).is_err() {
        return Ok(false);
    }
    // Dropping zeros and high bytes leaves the ASCII letters, whether the file is UTF-8, UTF-16 or
    // UTF-32.
    text.retain(|byte| (1..0x80).contains(byte));
    let starts_with_key = |line: &[u8]| {
        let start = line.iter().position(u8::is_ascii_alphanumeric);
        start.is_some_and(|start| starts_with_secret_key(&line[start..]))
    };
    let is_ssh_key = |text: &[u8]| text.starts_with(OPENSSH_BEGIN.as_bytes());
    let lines = || text.split(|byte| b"\r\n".contains(byte)).map(<[u8]>::trim_ascii);
    // Configuration files often hold an SSH key among other things, and are meant to be replaced.
    let first_line = lines().find(|line| !line.is_empty() && !line.starts_with(b"#"));
    let mut rests = (0..text.len()).map(|start| &text[start..]);
    Ok(match text.starts_with(br"{\rtf") || text.starts_with(b"<") {
        true => rests.any(|rest| starts_with_secret_key(rest) || is_ssh_key(rest)),
        false => lines().any(starts_with_key) || first_line.is_some_and(is_ssh_key),
    })
}
