//! Where the text of a key or a passphrase comes from.

use std::ffi::{OsStr, OsString};
use std::fs::{self, Metadata};
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use chacha20blake3::file::{Input, KeyFile};
use zeroize::Zeroizing;

use crate::failure::{Failure, Result};
use crate::os;
use crate::stdio::{self, STDIN};

#[derive(Clone, PartialEq, Eq)]
pub enum Origin {
    File(PathBuf),
    Stdin,
    Variable(OsString),
}

impl Origin {
    pub fn at(path: Option<&Path>) -> Self {
        path.and_then(stdio::named).map_or(Self::Stdin, |path| Self::File(path.into()))
    }

    pub fn list(files: &[PathBuf], variables: &[OsString]) -> Vec<Self> {
        let files = files.iter().map(|path| Self::at(Some(path)));
        files.chain(variables.iter().cloned().map(Self::Variable)).collect()
    }

    pub fn open(&self) -> Result<KeyFile> {
        match self {
            Self::File(path) => Ok(KeyFile::open(path)?),
            Self::Stdin if io::stdin().is_terminal() => Err(Failure::usage(
                "standard input is a terminal, which would show a secret as it is typed",
                "name a file or pipe it in; -p asks for a passphrase",
            )),
            Self::Stdin => Ok(KeyFile::from_input(Input::from_file(stdio::stdin()?, STDIN)?)),
            Self::Variable(name) => {
                let text = std::env::var_os(name).ok_or_else(|| not_set(name))?;
                let text = Zeroizing::new(text.into_encoded_bytes());
                Ok(KeyFile::from_text(&text, self.name())?)
            }
        }
    }

    /// The name that messages use for it.
    pub fn name(&self) -> PathBuf {
        match self {
            Self::File(path) => path.clone(),
            Self::Stdin => STDIN.into(),
            Self::Variable(name) => format!("${}", name.display()).into(),
        }
    }

    /// Whether reading one would use up the other, under whatever names they go.
    pub fn shares_stream_with(&self, other: &Self) -> bool {
        let is_stdin = [self, other].map(|origin| *origin == Self::Stdin);
        let same = self.metadata().zip(other.metadata()).filter(|(a, b)| os::is_same_file(a, b));
        is_stdin == [true; 2] || same.is_some_and(|(a, _)| !a.is_file() || is_stdin.contains(&true))
    }

    pub fn metadata(&self) -> Option<Metadata> {
        match self {
            Self::File(path) => fs::metadata(path).ok(),
            Self::Stdin => stdio::stdin().ok()?.metadata().ok(),
            Self::Variable(_) => None,
        }
    }
}

/// The error for a variable that is not set. It repeats the name only if that looks like a variable's,
/// since `--passphrase-env $NAME` passes the secret itself.
fn not_set(name: &OsStr) -> Failure {
    let is_usual = |byte: &u8| matches!(byte, b'A'..=b'Z' | b'0'..=b'9' | b'_');
    let message = match name.as_encoded_bytes().iter().all(is_usual) && !name.is_empty() {
        true => format!("the environment variable {} is not set", name.display()),
        false => "the named environment variable is not set".into(),
    };
    Failure::new(message, "export it, and give its name without a $")
}
