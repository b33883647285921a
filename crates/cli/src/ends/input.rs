//! Opening the input.

use std::fs::File;
use std::io::{self, ErrorKind, IsTerminal};
use std::path::Path;

use chacha20blake3::file::Input;

use super::Content;
use crate::failure::{Failure, Result, at};
use crate::stdio::{self, STDIN};

/// A path, or standard input.
#[derive(Clone, Copy)]
pub struct Inlet<'a>(Option<&'a Path>);

impl<'a> Inlet<'a> {
    pub fn new(argument: Option<&'a Path>) -> Self {
        Self(argument.and_then(stdio::named))
    }

    pub fn path(self) -> Option<&'a Path> {
        self.0
    }

    pub fn name(self) -> &'a Path {
        self.0.unwrap_or(Path::new(STDIN))
    }

    pub fn is_terminal(self) -> bool {
        self.0.is_none() && io::stdin().is_terminal()
    }

    /// Opens the input for a job, which has to stay responsive while a pipe is silent.
    pub fn input(self, content: Content) -> Result<Input> {
        self.check(content)?;
        Ok(match self.0 {
            Some(path) => Input::open(path)?,
            None => Input::from_file(stdio::stdin()?, STDIN)?,
        })
    }

    /// Opens an encrypted input for ordinary blocking reads and seeks.
    pub fn file(self) -> Result<File> {
        self.check(Content::Ciphertext)?;
        self.0.map_or_else(stdio::stdin, |path| File::open(path).map_err(at(path)))
    }

    fn check(self, content: Content) -> Result {
        if content == Content::Ciphertext && self.is_terminal() {
            return Err(Failure::usage(
                "standard input is a terminal, not an encrypted file",
                "name the file to read, or pipe it in",
            ));
        }
        // Opening a directory succeeds. Reading it would fail, but only after the passphrase had been
        // typed.
        match self.0.is_some_and(Path::is_dir) {
            true => Err(at(self.name())(ErrorKind::IsADirectory.into())),
            false => Ok(()),
        }
    }
}
