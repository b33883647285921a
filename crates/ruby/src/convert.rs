//! The small values that cross between Ruby and the core.

use chacha20blake3::Algorithm;
use magnus::value::ReprValue;
use magnus::{Error, Integer, RString, Ruby};

use crate::vm;

pub(crate) fn algorithm(ruby: &Ruby, name: RString) -> Result<Algorithm, Error> {
    vm::peek(ruby, name, |name| String::from_utf8_lossy(name).parse())
}

/// A number that the core cannot even be given is an `ArgumentError`, like those it refuses.
pub(crate) fn unsigned<T: TryFrom<u64>>(
    ruby: &Ruby,
    name: &str,
    value: Integer,
) -> Result<T, Error> {
    value.to_u64().ok().and_then(|value| value.try_into().ok()).ok_or_else(|| {
        Error::new(ruby.exception_arg_error(), format!("{name} is out of range: got {value}"))
    })
}

pub(crate) fn frozen<T: ReprValue>(object: T) -> T {
    object.freeze();
    object
}

pub(crate) fn bad_context(ruby: &Ruby) -> Error {
    Error::new(ruby.exception_arg_error(), "context must be valid UTF-8")
}
