//! The core's errors and panics, as Ruby exceptions.

use std::io;
use std::path::PathBuf;

use bridge::Failure;
use chacha20blake3::ErrorKind;
use chacha20blake3::file::FileError;
use magnus::prelude::*;
use magnus::value::Lazy;
use magnus::{Error, ExceptionClass, RModule, Ruby};

pub(crate) type CoreResult<T> = chacha20blake3::Result<T>;

static DECRYPTION_ERROR: Lazy<ExceptionClass> = Lazy::new(|ruby| ours(ruby, "DecryptionError"));
static EXPIRED_ERROR: Lazy<ExceptionClass> = Lazy::new(|ruby| ours(ruby, "ExpiredError"));

fn ours(ruby: &Ruby, name: &str) -> ExceptionClass {
    let module: Result<RModule, _> = ruby.class_object().const_get("ChaCha20Blake3");
    module
        .and_then(|module| module.const_get(name))
        .expect("errors.rb is loaded before the extension")
}

/// Looks the classes up now: two threads that raced to a `Lazy`'s first use could deadlock.
pub(crate) fn init(ruby: &Ruby) {
    Lazy::force(&DECRYPTION_ERROR, ruby);
    Lazy::force(&EXPIRED_ERROR, ruby);
}

/// Calls the core with the GVL held.
#[inline]
pub(crate) fn call<T>(ruby: &Ruby, work: impl FnOnce() -> CoreResult<T>) -> Result<T, Error> {
    bridge::guard(work).map_err(|failure| exception(ruby, failure))
}

#[cold]
pub(crate) fn exception(ruby: &Ruby, failure: Failure) -> Error {
    use chacha20blake3::Error::{Batch, File};
    let refusal =
        ruby.get_inner(if failure.is_expired() { &EXPIRED_ERROR } else { &DECRYPTION_ERROR });
    let (class, failure) = match (failure.kind(), failure) {
        (_, Failure::Core(File(FileError::Io { path, error }))) => {
            return io_exception(ruby, path, error).unwrap_or_else(|error| error);
        }
        (_, Failure::Core(File(FileError::Closed))) => {
            return Error::new(ruby.exception_io_error(), "closed stream");
        }
        (ErrorKind::Decryption, Failure::Core(error @ Batch { index, .. })) => {
            let exception = refusal.new_instance((error.to_string(), index));
            return exception.map_or_else(|error| error, Error::from);
        }
        (ErrorKind::Memory, _) => {
            return Error::new(ruby.exception_no_mem_error(), "failed to allocate memory");
        }
        (_, failure @ Failure::Core(File(FileError::Failed))) => {
            (ruby.exception_io_error(), failure)
        }
        (ErrorKind::Decryption, failure) => (refusal, failure),
        (ErrorKind::Argument, failure) => (ruby.exception_arg_error(), failure),
        (ErrorKind::State | ErrorKind::System, failure) => {
            (ruby.exception_runtime_error(), failure)
        }
    };
    Error::new(class, failure.to_string())
}

fn io_exception(ruby: &Ruby, path: Option<PathBuf>, error: io::Error) -> Result<Error, Error> {
    let exception = match error.raw_os_error() {
        // Windows has numbers of its own, which are not those of `Errno`.
        Some(errno) if cfg!(unix) => {
            let path = path.map(|path| path.display().to_string());
            ruby.exception_system_call_error().new_instance((path, errno))?
        }
        _ => {
            let class = match errno_name(error.kind()) {
                Some(name) => ruby.module_errno().const_get(name)?,
                None => ruby.exception_io_error(),
            };
            class.new_instance((FileError::Io { path, error }.to_string(),))?
        }
    };
    Ok(exception.into())
}

fn errno_name(kind: io::ErrorKind) -> Option<&'static str> {
    Some(match kind {
        io::ErrorKind::AlreadyExists => "EEXIST",
        io::ErrorKind::BrokenPipe => "EPIPE",
        io::ErrorKind::InvalidInput | io::ErrorKind::InvalidFilename => "EINVAL",
        io::ErrorKind::IsADirectory => "EISDIR",
        io::ErrorKind::NotADirectory => "ENOTDIR",
        io::ErrorKind::NotFound => "ENOENT",
        io::ErrorKind::NotSeekable => "ESPIPE",
        io::ErrorKind::PermissionDenied => "EACCES",
        io::ErrorKind::ReadOnlyFilesystem => "EROFS",
        io::ErrorKind::StorageFull => "ENOSPC",
        _ => return None,
    })
}
