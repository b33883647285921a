//! How a call from a binding fails.

use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};

use chacha20blake3::{Error, ErrorKind};

/// What a binding turns into an exception.
#[derive(Debug)]
pub enum Failure {
    /// The core's own error.
    Core(Error),
    /// A mistake in arguments that only a binding takes.
    Argument(&'static str),
    /// A bug of ours.
    Panic,
}

impl Failure {
    /// The broad cause, which decides the exception's class.
    pub fn kind(&self) -> ErrorKind {
        match self {
            Self::Core(error) => error.kind(),
            Self::Argument(_) => ErrorKind::Argument,
            Self::Panic => ErrorKind::State,
        }
    }

    /// Whether it is an `ExpiredError`.
    pub fn is_expired(&self) -> bool {
        matches!(self, Self::Core(error) if error.is_expired())
    }
}

impl From<Error> for Failure {
    #[inline]
    fn from(error: Error) -> Self {
        Self::Core(error)
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Core(error) => error.fmt(f),
            Self::Argument(message) => f.write_str(message),
            Self::Panic => f.write_str(
                "internal error in chacha20blake3; please report it with the text on stderr",
            ),
        }
    }
}

/// Runs `work`, and turns a panic into a `Failure`. Left to the binding, a panic would become an
/// exception that an ordinary `rescue` or `except` does not catch.
#[inline]
pub fn guard<T>(work: impl FnOnce() -> Result<T, Error>) -> Result<T, Failure> {
    match catch_unwind(AssertUnwindSafe(work)) {
        Ok(result) => Ok(result?),
        Err(_panic) => Err(Failure::Panic),
    }
}
