//! A String's bytes, and changing them without a jump.

use std::ffi::{c_int, c_long};
use std::{ptr, slice};

use bridge::memory::Shared;
use chacha20blake3::Source;
use magnus::rb_sys::{AsRawValue, FromRawValue, protect};
use magnus::{Error, RString, Value};
use rb_sys::{RSTRING_LEN, RSTRING_PTR, VALUE};

/// Bytes this long fit in no GC slot (the largest holds 640), so they stay in their `malloc` block.
pub(crate) const IMMOVABLE_FROM: usize = 1024;

/// The index of `Encoding::BINARY`.
pub(super) const BINARY: c_int = 0;

/// `STR_TMPLOCK` in Ruby's string.c. No public function reads it without also setting it.
const LOCKED: VALUE = rb_sys::ruby_fl_type::RUBY_FL_USER7 as VALUE;

/// A new BINARY String. A lack of memory is an `Err` and not a jump.
pub(crate) fn copy(bytes: &[u8]) -> Result<RString, Error> {
    // SAFETY: the slice is valid for its length, and the result is a String.
    unsafe {
        let string = protect(|| rb_sys::rb_str_new(bytes.as_ptr().cast(), bytes.len() as c_long))?;
        Ok(RString::from_value(Value::from_raw(string)).unwrap_unchecked())
    }
}

/// `RString::cat`, but a frozen String or a lack of memory is an `Err` and not a jump.
pub(crate) fn append(string: RString, bytes: &[u8]) -> Result<(), Error> {
    // SAFETY: `string` is a String, and the slice is valid for its length.
    protect(|| unsafe {
        if RSTRING_LEN(string.as_raw()) == 0 {
            rb_sys::rb_str_modify_expand(string.as_raw(), bytes.len() as c_long);
        }
        rb_sys::rb_str_cat(string.as_raw(), bytes.as_ptr().cast(), bytes.len() as c_long)
    })
    .map(drop)
}

/// Empties a String. Unlike `String#clear`, it keeps the memory for what is appended next.
pub(crate) fn empty(string: RString) -> Result<(), Error> {
    truncate(string, 0)
}

/// Keeps at most `max` bytes of a String.
pub(crate) fn truncate(string: RString, max: usize) -> Result<(), Error> {
    // SAFETY: `string` is a String, and no longer shares its bytes when it is shortened.
    protect(|| unsafe {
        rb_sys::rb_str_modify(string.as_raw());
        rb_sys::rb_str_set_len(string.as_raw(), max.min(len(string)) as c_long);
        string.as_raw()
    })
    .map(drop)
}

/// `RString::len`, but inlined.
#[inline]
pub(crate) fn len(string: RString) -> usize {
    // SAFETY: `string` is a String.
    unsafe { RSTRING_LEN(string.as_raw()) as usize }
}

/// Has `length` work out the length of a result from the start of a String. `IO#read` may be
/// writing to that String, so the core checks the length again later.
#[inline]
pub(crate) fn measure(string: RString, length: impl FnOnce(Source<'_>) -> usize + Send) -> usize {
    // SAFETY: the bytes stay where they are until the next call into Ruby, which `length` cannot make.
    let bytes = unsafe { Shared::new(RSTRING_PTR(string.as_raw()).cast_mut().cast(), len(string)) };
    length(bytes.source())
}

#[inline]
pub(super) fn is_locked(string: RString) -> bool {
    has_flag(string, LOCKED)
}

#[inline]
pub(super) fn has_flag(string: RString, flag: VALUE) -> bool {
    // SAFETY: every String starts with an `RBasic`.
    unsafe { (*(string.as_raw() as *const rb_sys::RBasic)).flags & flag != 0 }
}

/// # Safety
///
/// `string` must be a String whose bytes neither change nor move during `'a`.
#[inline]
pub(super) unsafe fn bytes_of<'a>(string: VALUE) -> &'a [u8] {
    // SAFETY: a String's pointer is never null, and is valid for its length.
    unsafe { slice::from_raw_parts(RSTRING_PTR(string).cast(), RSTRING_LEN(string) as usize) }
}

/// `RB_GC_GUARD`: makes the compiler keep `object` on the stack, where the GC finds and pins it.
#[inline]
pub(super) fn pin_until_here<T: Copy>(object: &T) {
    // SAFETY: a reference is valid for reads.
    unsafe { ptr::read_volatile(object) };
}
