//! The core's errors and panics, as Ruby exceptions.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::thread;

use chacha20blake3::ErrorKind;
use magnus::value::Lazy;
use magnus::{Error, ExceptionClass, Module, RModule, Ruby};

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
            Ok(Err(error)) => Err(exception(ruby, &error)),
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
fn exception(ruby: &Ruby, error: &chacha20blake3::Error) -> Error {
    let class = match error.kind() {
        ErrorKind::Decryption => ruby.get_inner(&DECRYPTION_ERROR),
        ErrorKind::Argument => ruby.exception_arg_error(),
        ErrorKind::State | ErrorKind::System => ruby.exception_runtime_error(),
    };
    Error::new(class, error.to_string())
}
