//! How a run fails: the message, its hint and the exit status.

use std::io::{self, ErrorKind};
use std::path::Path;
use std::process::ExitCode;

use chacha20blake3::Error;
use chacha20blake3::file::FileError;

use crate::hints::hint;
use crate::text::{say, tell};

pub type Result<T = ()> = std::result::Result<T, Failure>;

const FAILED: u8 = 1;
const USAGE: u8 = 2;

pub enum Failure {
    /// Includes `--help` and `--version`, which succeed.
    Arguments(clap::Error),
    Library(Error),
    Explained {
        status: u8,
        message: String,
        hint: &'static str,
    },
    /// There is nothing more to say, because the failure has been reported or was a signal.
    Quiet,
}

impl Failure {
    pub fn new(message: impl ToString, hint: &'static str) -> Self {
        Self::Explained { status: FAILED, message: message.to_string(), hint }
    }

    pub fn usage(message: impl ToString, hint: &'static str) -> Self {
        Self::Explained { status: USAGE, message: message.to_string(), hint }
    }

    /// The verdict on several files, each of whose failures has been reported.
    pub fn unless_none_failed(failed: usize, total: usize) -> Result {
        match (failed, total) {
            (0, _) => Ok(()),
            (_, 1) => Err(Self::Quiet),
            _ => Err(Self::new(format!("{failed} of {total} failed"), "the errors are above")),
        }
    }

    /// Names `input` in an error that names no file yet.
    pub fn about(self, input: &Path) -> Self {
        match self {
            Self::Library(Error::File(
                FileError::Io { path: Some(_), .. }
                | FileError::KeyFile { .. }
                | FileError::OutputIsKeyFile(_),
            )) => self,
            Self::Library(error @ Error::File(_)) => {
                Self::new(format!("{}: {error}", input.display()), hint(&error))
            }
            _ => self,
        }
    }

    pub fn io_kind(&self) -> Option<ErrorKind> {
        match self {
            Self::Library(Error::File(FileError::Io { error, .. })) => Some(error.kind()),
            _ => None,
        }
    }

    pub fn message(&self) -> String {
        match self {
            Self::Arguments(error) => error.to_string(),
            Self::Library(error) => error.to_string(),
            Self::Explained { message, .. } => message.clone(),
            Self::Quiet => String::new(),
        }
    }

    pub fn report(&self) -> ExitCode {
        let explain = |hint| tell(&[("error", &self.message()), ("hint", hint)]);
        match self {
            Self::Arguments(_) => say(&self.message()),
            Self::Library(_) if self.io_kind() == Some(ErrorKind::BrokenPipe) => {}
            Self::Library(error) => explain(hint(error)),
            Self::Explained { hint, .. } => explain(hint),
            Self::Quiet => {}
        }
        match self {
            Self::Arguments(_) => USAGE.into(),
            Self::Explained { status, .. } => (*status).into(),
            _ => FAILED.into(),
        }
    }
}

/// Names the file that an I/O error is about.
pub fn at(path: impl AsRef<Path>) -> impl Fn(io::Error) -> Failure {
    move |error| FileError::Io { path: Some(path.as_ref().into()), error }.into()
}

impl<E: Into<Error>> From<E> for Failure {
    fn from(error: E) -> Self {
        Self::Library(error.into())
    }
}
