//! The small values that cross between Ruby and the core.

use std::str::FromStr;

use bridge::memory::Stable;
use chacha20blake3::Algorithm;
use magnus::value::ReprValue;
use magnus::{Error, Integer, RString, Ruby};

use crate::vm;

pub(crate) fn algorithm(ruby: &Ruby, name: RString) -> Result<Algorithm, Error> {
    parse(ruby, name)
}

pub(crate) fn parse<T>(ruby: &Ruby, text: RString) -> Result<T, Error>
where
    T: FromStr<Err = chacha20blake3::Error>,
{
    vm::peek(ruby, text, |text| String::from_utf8_lossy(text).parse())
}

/// A copy that Ruby code cannot change, and that is wiped when it is dropped.
pub(crate) fn secret(ruby: &Ruby, bytes: RString) -> Result<Stable<'static>, Error> {
    vm::peek(ruby, bytes, |bytes| Stable::copy_of(bytes.into()))
}

/// Converts an Integer. One that does not fit `T` raises `ArgumentError`, as one that the core
/// refuses does.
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
