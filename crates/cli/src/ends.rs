//! Opening the input and the output.

use std::fs::{self, File};
use std::io::{self, IsTerminal};
use std::path::Path;

use chacha20blake3::file::{Access, Existing, Input, Output};

use crate::args::{Destination, Secrets, Source};
use crate::failure::{Failure, Result, at};
use crate::os;

pub const STDOUT: &str = "standard output";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Content {
    Plaintext,
    Ciphertext,
}

impl Source {
    pub fn name(&self) -> &Path {
        self.path().unwrap_or(Path::new("standard input"))
    }

    pub fn is_terminal(&self) -> bool {
        self.path().is_none() && io::stdin().is_terminal()
    }

    /// For a job, which has to stay responsive while a pipe is silent.
    pub fn input(&self, content: Content) -> Result<Input> {
        Ok(match self.path() {
            Some(path) => Input::open(path)?,
            None => Input::from_file(self.file(content)?, self.name())?,
        })
    }

    /// For plain blocking reads and seeks.
    pub fn file(&self, content: Content) -> Result<File> {
        if content == Content::Ciphertext && self.is_terminal() {
            return Err(Failure::usage(
                "standard input is a terminal, not an encrypted file",
                "name the file to read, or pipe it in",
            ));
        }
        let file = self.path().map_or_else(|| duplicate(io::stdin()), File::open);
        // A directory opens, and would fail later without its name.
        file.and_then(|file| match file.metadata()?.is_dir() {
            true => Err(io::ErrorKind::IsADirectory.into()),
            false => Ok(file),
        })
        .map_err(at(self.name()))
    }
}

/// An open output.
pub struct Sink {
    pub output: Output,
    pub is_terminal: bool,
    /// Whether there may be a temporary file to remove. Other outputs can block without limit.
    pub is_staged: bool,
}

impl Destination {
    /// Defers signals before it makes a temporary file.
    pub fn open(&self, content: Content, secrets: &[&Secrets]) -> Result<Sink> {
        let Some(path) = self.path() else {
            return direct(duplicate(io::stdout()), Path::new(STDOUT), content);
        };
        let old = fs::metadata(path).ok();
        #[cfg(unix)]
        if old
            .as_ref()
            .is_some_and(|old| std::os::unix::fs::FileTypeExt::is_char_device(&old.file_type()))
        {
            return direct(File::options().write(true).open(path), path, content);
        }
        let is_staged = old.is_none_or(|old| old.is_file());
        if is_staged {
            spare_passphrase_files(path, secrets)?;
            os::defer_signals();
        }
        let access = if content == Content::Plaintext { Access::Private } else { Access::Ordinary };
        let existing = if self.force { Existing::Replace } else { Existing::Keep };
        Ok(Sink { output: Output::create(path, access, existing)?, is_terminal: false, is_staged })
    }
}

fn direct(file: io::Result<File>, name: &Path, content: Content) -> Result<Sink> {
    let file = file.map_err(at(name))?;
    let is_terminal = file.is_terminal();
    if is_terminal && content == Content::Ciphertext {
        return Err(Failure::usage(
            "ciphertext is binary, and is not written to a terminal",
            "name a file with -o, or redirect the output",
        ));
    }
    Ok(Sink { output: Output::from_file(file, name), is_terminal, is_staged: false })
}

/// The core knows a key file by its text, but a passphrase file looks like any other.
fn spare_passphrase_files(output: &Path, secrets: &[&Secrets]) -> Result {
    let Ok(target) = output.canonicalize() else { return Ok(()) };
    let mut files = secrets.iter().filter_map(|secrets| secrets.passphrase_file.as_ref());
    if files.any(|file| file.canonicalize().is_ok_and(|file| file == target)) {
        return Err(Failure::new(
            format!("{} is the passphrase file, and is never overwritten", output.display()),
            "choose another name for -o",
        ));
    }
    Ok(())
}

/// A standard stream without Rust's buffering.
#[cfg(unix)]
fn duplicate(stream: impl std::os::fd::AsFd) -> io::Result<File> {
    stream.as_fd().try_clone_to_owned().map(File::from)
}

#[cfg(windows)]
fn duplicate(stream: impl std::os::windows::io::AsHandle) -> io::Result<File> {
    stream.as_handle().try_clone_to_owned().map(File::from)
}
