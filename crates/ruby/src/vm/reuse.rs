//! Writing a result to the caller's String, for `into:`.
//!
//! Ruby code must never see bytes that are unwritten or not yet authenticated. So the String is
//! empty until the work has succeeded, and while other threads run, a hidden String has its memory.

use std::ffi::c_long;

use bridge::memory::unwritten;
use chacha20blake3::{Algorithm, Room};
use magnus::rb_sys::{AsRawValue, protect};
use magnus::value::ReprValue;
use magnus::{Error, RString, Ruby};
use rb_sys::{RSTRING_PTR, VALUE};

use super::gvl::Gvl;
use super::lend::{lend, read_with, write};
use super::result::hidden_string;
use super::string::{BINARY, IMMOVABLE_FROM, has_flag, is_locked, pin_until_here};
use crate::error::CoreResult;

const SHARED: VALUE = rb_sys::ruby_fl_type::RUBY_ELTS_SHARED as VALUE;

/// Runs `work` on the bytes of `inputs` and on room for `len` more, in `into` or else in a new
/// String. `work` returns how many it wrote.
///
/// If `into` cannot be changed, this jumps, so the caller's frames must own nothing. Catching the
/// jump would cost as much as the allocation that `into` saves.
#[inline]
pub(crate) fn write_to<const N: usize>(
    ruby: &Ruby,
    into: Option<RString>,
    algorithm: Algorithm,
    inputs: [RString; N],
    len: usize,
    work: impl FnOnce([&[u8]; N], Room<'_>) -> CoreResult<usize> + Send,
) -> Result<RString, Error> {
    match into {
        None => {
            let whole =
                |bytes: [&[u8]; N], out: Room<'_>| work(bytes, out).map(|n| assert_eq!(n, len));
            Ok(write(ruby, algorithm, inputs, len, whole)?.0)
        }
        Some(into) => overwrite(ruby, into, algorithm, inputs, len, work).map(|()| into),
    }
}

#[inline(never)]
fn overwrite<const N: usize>(
    ruby: &Ruby,
    into: RString,
    algorithm: Algorithm,
    inputs: [RString; N],
    len: usize,
    work: impl FnOnce([&[u8]; N], Room<'_>) -> CoreResult<usize> + Send,
) -> Result<(), Error> {
    let string = into.as_raw();
    if inputs.iter().any(|input| input.as_raw() == string) {
        // SAFETY: it is a String, and a jump passes only frames without destructors.
        unsafe { rb_sys::rb_str_modify(string) };
        // The input stays as it is until the result is whole.
        let (result, written) = write(ruby, algorithm, inputs, len, work)?;
        return move_bytes(result.as_raw(), written, string);
    }
    make_room(into, len);
    let gvl = Gvl::for_work_on(algorithm, inputs);
    if matches!(gvl, Gvl::Release) {
        return overwrite_without_gvl(ruby, into, inputs, len, work);
    }
    // SAFETY: with the GVL kept, no Ruby code has run since `make_room`, so the String has `len`
    // bytes that no input shares. Nothing allocates between taking their address and writing them.
    unsafe {
        let written = lend(ruby, gvl, inputs, |bytes| {
            let out = unwritten(RSTRING_PTR(string).cast_mut().cast(), len);
            gvl.run(ruby, || work(bytes, out))
        });
        set_len(string, *written.as_ref().unwrap_or(&0));
        written.map(drop)
    }
}

/// Moves the memory of `into` to a hidden String while the GVL is released. Locking `into` would
/// not be enough, because even a method that only reads a String may write a zero byte at its end.
#[cold]
fn overwrite_without_gvl<const N: usize>(
    ruby: &Ruby,
    into: RString,
    inputs: [RString; N],
    len: usize,
    work: impl FnOnce([&[u8]; N], Room<'_>) -> CoreResult<usize> + Send,
) -> Result<(), Error> {
    // A shorter String would be copied and not moved, and compaction could move its bytes.
    let held = len.max(IMMOVABLE_FROM);
    let (string, hidden) = (into.as_raw(), hidden_string(ruby, 0)?);
    make_room(into, held);
    // SAFETY: the String has room for `held` bytes, and gives them up before any Ruby code runs.
    // After that only this frame can reach them, and `hidden` is pinned until they are given back.
    let out = unsafe {
        set_len(string, held);
        move_bytes(string, held, hidden).inspect_err(|_| set_len(string, 0))?;
        unwritten(RSTRING_PTR(hidden).cast_mut().cast(), len)
    };
    let written = read_with(ruby, Gvl::Release, inputs, |bytes| work(bytes, out));
    let moved = match written {
        Ok(written) => move_bytes(hidden, written, string),
        // Giving the memory back would raise here. That second exception would erase Ruby's record
        // of a `throw` that is on its way out.
        Err(error) if into.is_frozen() || is_locked(into) => Err(error),
        Err(error) => move_bytes(hidden, 0, string).and(Err(error)),
    };
    pin_until_here(&hidden);
    moved
}

/// Empties a String and makes it BINARY, with room of its own for `len` bytes. It may jump.
#[inline]
fn make_room(into: RString, len: usize) {
    let string = into.as_raw();
    // SAFETY: it is a String, and a jump passes only frames without destructors. Only the first
    // change to a String can run Ruby code, to warn that it is a literal.
    unsafe {
        if has_flag(into, SHARED) {
            // This spares `rb_str_modify` a copy of bytes that are not wanted.
            rb_sys::rb_str_resize(string, 0);
        }
        rb_sys::rb_str_modify(string);
        rb_sys::rb_enc_associate_index(string, BINARY);
        rb_sys::rb_str_set_len(string, 0);
        if rb_sys::rb_str_capacity(string) < len as _ {
            rb_sys::rb_str_modify_expand(string, len.try_into().unwrap_or(c_long::MAX));
        }
    }
}

/// Gives `to` the memory of `from`, and makes it `len` bytes long. It fails if `to` is frozen or
/// locked. `from` is a String of ours, no shorter than `len`, that shares its bytes with none.
fn move_bytes(from: VALUE, len: usize, to: VALUE) -> Result<(), Error> {
    // SAFETY: both are Strings, and `protect` catches a refusal. Once the bytes have moved, `to` is
    // shortened before any Ruby code runs.
    protect(|| unsafe {
        rb_sys::rb_str_shared_replace(to, from);
        set_len(to, len);
        to
    })
    .map(drop)
}

/// Sets the length, and has Ruby forget whether the bytes were ASCII.
///
/// # Safety
///
/// `string` is a String that may be changed, with room of its own for `len` bytes.
#[inline]
unsafe fn set_len(string: VALUE, len: usize) {
    // SAFETY: the caller promises as much, so neither call raises or allocates.
    unsafe {
        rb_sys::rb_str_modify(string);
        rb_sys::rb_str_set_len(string, len as c_long);
    }
}
