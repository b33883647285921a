//! The core's errors and panics, as Ruby exceptions.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::{fmt, io, thread};

use chacha20blake3::ErrorKind;
use chacha20blake3::file::FileError;
use magnus::error::OpaqueError;
use magnus::prelude::*;
use magnus::value::Lazy;
use magnus::{Error, ExceptionClass, RModule, Ruby};

pub(crate) type CoreResult<T> = chacha20blake3::Result<T>;

static DECRYPTION_ERROR: Lazy<ExceptionClass> = Lazy::new(|ruby| {
    let module: Result<RModule, _> = ruby.class_object().const_get("ChaCha20Blake3");
    module
        .and_then(|module| module.const_get("DecryptionError"))
        .expect("errors.rb is loaded before the extension")
});

/// Looks the classes up now: two threads that raced to a `Lazy`'s first use could deadlock.
pub(crate) fn init(ruby: &Ruby) {
    Lazy::force(&DECRYPTION_ERROR, ruby);
}

/// How a call into the core ended. It holds no Ruby object, so it can be made without the GVL.
pub(crate) struct Outcome<T>(thread::Result<CoreResult<T>>);

impl<T> Outcome<T> {
    /// Catches a panic, which magnus would turn into a `fatal` that cannot be rescued.
    #[inline]
    pub(crate) fn of(work: impl FnOnce() -> CoreResult<T>) -> Self {
        Self(catch_unwind(AssertUnwindSafe(work)))
    }

    #[inline]
    pub(crate) fn into_result(self, ruby: &Ruby) -> Result<T, Error> {
        match self.0 {
            Ok(Ok(value)) => Ok(value),
            Ok(Err(error)) => Err(exception(ruby, error)),
            Err(_panic) => Err(Error::new(
                ruby.exception_runtime_error(),
                "internal error in chacha20blake3; please report it with the text on stderr",
            )),
        }
    }
}

/// Calls the core with the GVL held.
#[inline]
pub(crate) fn call<T>(ruby: &Ruby, work: impl FnOnce() -> CoreResult<T>) -> Result<T, Error> {
    Outcome::of(work).into_result(ruby)
}

#[cold]
fn exception(ruby: &Ruby, error: chacha20blake3::Error) -> Error {
    let error = match error {
        chacha20blake3::Error::File(FileError::Io { path, error }) => {
            return io_exception(ruby, path, error).unwrap_or_else(|error| error);
        }
        chacha20blake3::Error::File(FileError::Failed) => {
            return Error::new(ruby.exception_io_error(), error.to_string());
        }
        chacha20blake3::Error::Batch { index, .. } if error.kind() == ErrorKind::Decryption => {
            let exception =
                ruby.get_inner(&DECRYPTION_ERROR).new_instance((error.to_string(), index));
            return exception.map_or_else(|error| error, Error::from);
        }
        error => error,
    };
    let class = match error.kind() {
        ErrorKind::Decryption => ruby.get_inner(&DECRYPTION_ERROR),
        ErrorKind::Argument => ruby.exception_arg_error(),
        ErrorKind::State | ErrorKind::System => ruby.exception_runtime_error(),
    };
    Error::new(class, error.to_string())
}

fn io_exception(ruby: &Ruby, path: Option<PathBuf>, error: io::Error) -> Result<Error, Error> {
    let error = match error.downcast::<Raised>() {
        Ok(raised) => return Ok(OpaqueError::into_error_with(raised.0, ruby)),
        Err(error) => error,
    };
    let exception = match error.raw_os_error() {
        Some(errno) => {
            let path = path.map(|path| path.display().to_string());
            ruby.exception_system_call_error().new_instance((path, errno))?
        }
        None => {
            let class = match error.kind() {
                io::ErrorKind::InvalidInput => ruby.module_errno().const_get("EINVAL")?,
                _ => ruby.exception_io_error(),
            };
            class.new_instance((FileError::Io { path, error }.to_string(),))?
        }
    };
    Ok(exception.into())
}

/// Carries an exception, `throw` or `Thread#kill` up through the core, to be resumed by [`call`].
///
/// The GC cannot see it there, which is sound because the core calls nothing on its way out.
pub(crate) fn through_core(error: Error) -> io::Error {
    io::Error::other(Raised(error.into()))
}

struct Raised(OpaqueError);

impl std::error::Error for Raised {}

impl fmt::Display for Raised {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("raised in Ruby")
    }
}

impl fmt::Debug for Raised {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
