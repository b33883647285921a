//! The `encoding:` of a plaintext.

use std::ffi::c_int;

use magnus::rb_sys::AsRawValue;
use magnus::value::ReprValue;
use magnus::{Error, RString, TryConvert, Value};

use super::string::BINARY;

/// An encoding, or `nil` for BINARY. It is looked up before the work, so that a wrong name costs a
/// `Stream` no message. Both of its steps may jump, so the caller's frames must own nothing.
#[derive(Clone, Copy)]
pub(crate) struct Label(c_int);

impl TryConvert for Label {
    #[inline]
    fn try_convert(value: Value) -> Result<Self, Error> {
        if !value.to_bool() {
            return Ok(Self(BINARY));
        }
        // SAFETY: the lookup takes any object, and a jump passes only frames without destructors.
        Ok(Self(unsafe { rb_sys::rb_enc_to_index(rb_sys::rb_to_encoding(value.as_raw())) }))
    }
}

impl Label {
    pub const UTF_8: Self = Self(1);

    /// Labels a BINARY String, as `String#force_encoding` does.
    #[inline]
    pub fn put_on(self, string: RString) -> RString {
        if self.0 != BINARY {
            // SAFETY: the index is an encoding's, and a jump passes only frames without destructors.
            unsafe { rb_sys::rb_enc_associate_index(string.as_raw(), self.0) };
        }
        string
    }
}
