//! New Strings for the core to write.

use std::ffi::c_long;
use std::mem::MaybeUninit;
use std::slice;

use bridge::memory::unwritten;
use chacha20blake3::Room;
use magnus::rb_sys::{FromRawValue, protect};
use magnus::{Error, RString, Ruby, Value};
use rb_sys::{RSTRING_PTR, VALUE};

use super::string::{IMMOVABLE_FROM, pin_until_here};
use crate::error::{self, CoreResult};

/// Makes a BINARY String of `len` bytes. `fill` must write them all, or fail.
#[inline]
pub(super) fn new_string<T>(
    ruby: &Ruby,
    len: usize,
    fill: impl FnOnce(Room<'_>) -> Result<T, Error>,
) -> Result<(RString, T), Error> {
    // SAFETY: the room is gone when `fill` returns, and has been written if that succeeds.
    unsafe { new_string_at(ruby, len, |start| fill(unwritten(start, len))) }
}

/// Like `new_string`, for work that needs a slice. It keeps the GVL.
pub(crate) fn new_zeroed_string(
    ruby: &Ruby,
    len: usize,
    fill: impl FnOnce(&mut [u8]) -> CoreResult<()> + Send,
) -> Result<RString, Error> {
    // SAFETY: every byte is written before the slice is made, which is gone when `fill` returns.
    let (string, ()) = unsafe {
        new_string_at(ruby, len, |start| {
            start.write_bytes(0, len);
            error::call(ruby, || fill(slice::from_raw_parts_mut(start, len)))
        })
    }?;
    Ok(string)
}

/// An immovable String is allocated first and written in place. A shorter one is written on the
/// stack and allocated afterwards.
///
/// # Safety
///
/// `fill` gets the start of `len` bytes that are its alone. It must write them all, or fail.
#[inline]
unsafe fn new_string_at<T>(
    ruby: &Ruby,
    len: usize,
    fill: impl FnOnce(*mut u8) -> Result<T, Error>,
) -> Result<(RString, T), Error> {
    let mut stack = MaybeUninit::<[u8; IMMOVABLE_FROM]>::uninit();
    let hidden = if len < IMMOVABLE_FROM { None } else { Some(hidden_string(ruby, len)?) };
    let start: *mut u8 = match hidden {
        // SAFETY: `string` is a live String, and its use below keeps it so.
        Some(string) => unsafe { RSTRING_PTR(string) }.cast_mut().cast(),
        None => stack.as_mut_ptr().cast(),
    };
    let value = fill(start)?;

    // SAFETY: all `len` bytes have been written, and `string` was a String before it was hidden.
    let string = unsafe {
        match &hidden {
            Some(string) => {
                pin_until_here(string);
                let string = Value::from_raw(rb_sys::rb_obj_reveal(*string, rb_sys::rb_cString));
                RString::from_value(string).unwrap_unchecked()
            }
            None => ruby.str_from_slice(slice::from_raw_parts(start, len)),
        }
    };
    Ok((string, value))
}

/// Allocates `len` unwritten bytes in a String that not even `ObjectSpace` can find.
pub(super) fn hidden_string(ruby: &Ruby, len: usize) -> Result<VALUE, Error> {
    let len = c_long::try_from(len)
        .map_err(|_| Error::new(ruby.exception_arg_error(), "result too long for a String"))?;
    // SAFETY: the length is within the capacity, and `protect` catches a `NoMemoryError`.
    protect(|| unsafe {
        let string = rb_sys::rb_str_buf_new(len);
        rb_sys::rb_str_set_len(string, len);
        rb_sys::rb_obj_hide(string)
    })
}
