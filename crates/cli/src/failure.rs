//! How a run fails: the message, its hint and the exit status.

use std::io::{self, ErrorKind, Write};
use std::path::Path;
use std::process::ExitCode;

use chacha20blake3::file::FileError;
use chacha20blake3::{Error, KeyError, KeyKind};

use crate::text::{inert, print};

pub type Result<T = ()> = std::result::Result<T, Failure>;

const FAILED: u8 = 1;
const USAGE: u8 = 2;

pub enum Failure {
    /// Includes `--help` and `--version`, which succeed.
    Arguments(clap::Error),
    Explained {
        status: u8,
        message: String,
        hint: &'static str,
    },
    /// A closed pipe or a signal, which the user knows about.
    Quiet,
}

impl Failure {
    pub fn new(message: impl ToString, hint: &'static str) -> Self {
        Self::Explained { status: FAILED, message: message.to_string(), hint }
    }

    pub fn usage(message: impl ToString, hint: &'static str) -> Self {
        Self::Explained { status: USAGE, message: message.to_string(), hint }
    }

    pub fn report(self) -> ExitCode {
        let (status, text) = match self {
            Self::Arguments(help) if !help.use_stderr() => {
                return print(help.to_string()).map_or_else(Self::report, |()| ExitCode::SUCCESS);
            }
            Self::Arguments(error) => (USAGE, error.to_string()),
            Self::Explained { status, message, hint } => {
                (status, format!("ccb3: error: {}\nccb3: hint: {hint}\n", inert(&message)))
            }
            Self::Quiet => (FAILED, String::new()),
        };
        // If this fails there is nowhere left to say so.
        let _ = io::stderr().write_all(text.as_bytes());
        status.into()
    }
}

/// Names the file that an I/O error is about.
pub fn at(path: impl AsRef<Path>) -> impl Fn(io::Error) -> Failure {
    move |error| Error::from(FileError::Io { path: Some(path.as_ref().into()), error }).into()
}

pub fn io_kind(error: &Error) -> Option<ErrorKind> {
    match error {
        Error::File(FileError::Io { error, .. }) => Some(error.kind()),
        _ => None,
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Error::from(error).into()
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let hint = match &error {
            _ if io_kind(&error) == Some(ErrorKind::BrokenPipe) => return Self::Quiet,
            Error::File(error) => file_hint(error),
            Error::OutOfMemory => io_hint(ErrorKind::OutOfMemory),
            Error::Key(error) => key_hint(error),
            Error::BackendVariable(_) | Error::ThreadsVariable(_) => "unset it to get the default",
            _ => "see `ccb3 --help`",
        };
        Self::new(error, hint)
    }
}

fn file_hint(error: &FileError) -> &'static str {
    match error {
        FileError::NotEncrypted => "the input must be a file that `ccb3 encrypt` wrote",
        FileError::NewerVersion(_) => "upgrade ccb3",
        FileError::NoKeyFits { .. } => {
            "use -k for a key, -i for an identity, or -p for a passphrase (its spaces count)"
        }
        FileError::WrongAad => "give the same --aad as when encrypting, or none if there was none",
        FileError::BadHeader(_) => "get another copy of the file",
        FileError::Damaged { .. } => {
            "get another copy of the file; `decrypt --range` can read its undamaged chunks"
        }
        FileError::TooManySlots(_) => "encrypt a separate copy for the rest",
        FileError::OutputIsInput => "to replace a file, name it with -o and add --force",
        FileError::OutputIsKeyFile(_) => "choose another name for -o",
        FileError::KeyFile { error, .. } => key_hint(error),
        FileError::Io { error, .. } => io_hint(error.kind()),
        _ => "see `ccb3 --help`",
    }
}

fn key_hint(error: &KeyError) -> &'static str {
    match error {
        KeyError::WrongKind { found: KeyKind::Symmetric, .. } => "give a key file with -k",
        KeyError::WrongKind { found: KeyKind::Identity, .. } => {
            "an identity decrypts, with -i; `ccb3 recipient FILE` prints the public key for -r"
        }
        KeyError::WrongKind { .. } => "a recipient encrypts, with -r or -R; its identity decrypts",
        KeyError::Mistyped { .. } | KeyError::LowOrder => "copy the key again from its source",
        KeyError::Several(_) => "put each key in its own file, and repeat the option",
        KeyError::NotText => "check the file's name, and save it as UTF-8",
        KeyError::EmptyPassphrase | KeyError::PassphraseLines { .. } => {
            "a passphrase is one line of text, such as several random words"
        }
        _ => "check the file's name; `ccb3 keygen -o FILE` makes a key file",
    }
}

fn io_hint(kind: ErrorKind) -> &'static str {
    match kind {
        ErrorKind::AlreadyExists => "add --force to replace it",
        ErrorKind::NotFound | ErrorKind::NotADirectory => {
            "check the path, and that its directory exists"
        }
        ErrorKind::PermissionDenied => "check the permissions of the file and of its directory",
        ErrorKind::IsADirectory => {
            "name a file; to encrypt a directory, pipe it in from `tar c DIR`"
        }
        ErrorKind::StorageFull | ErrorKind::QuotaExceeded | ErrorKind::FileTooLarge => {
            "make room for the whole output, or write it somewhere else"
        }
        ErrorKind::NotSeekable => "--range needs a file as its input, not a pipe",
        ErrorKind::OutOfMemory => "free some memory; `ccb3 inspect` shows what a passphrase needs",
        _ => "check the file and the device that it is on",
    }
}
