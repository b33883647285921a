//! Lending the bytes of Strings to the core.

use bridge::memory::{Shared, Stable};
use chacha20blake3::{Algorithm, Decryption, Room};
use magnus::rb_sys::{AsRawValue, protect};
use magnus::{Error, RString, Ruby};
use rb_sys::{RSTRING_PTR, VALUE};

use super::gvl::Gvl;
use super::result::new_string;
use super::string::{IMMOVABLE_FROM, bytes_of, is_locked, len, pin_until_here};
use crate::error::{self, CoreResult};

/// Runs `work` on the bytes of `inputs`.
#[inline]
pub(crate) fn read<const N: usize, T: Send>(
    ruby: &Ruby,
    inputs: [RString; N],
    work: impl FnOnce([&[u8]; N]) -> CoreResult<T> + Send,
) -> Result<T, Error> {
    read_with(ruby, Gvl::for_work_on(Algorithm::ChaCha20Blake3, inputs), inputs, work)
}

#[inline]
pub(super) fn read_with<const N: usize, T: Send>(
    ruby: &Ruby,
    gvl: Gvl,
    inputs: [RString; N],
    work: impl FnOnce([&[u8]; N]) -> CoreResult<T> + Send,
) -> Result<T, Error> {
    // SAFETY: the body does not allocate.
    unsafe { lend(ruby, gvl, inputs, |bytes| gvl.run(ruby, || work(bytes))) }
}

/// Like `read`, for work that is never worth releasing the GVL for.
#[inline]
pub(crate) fn peek<T>(
    ruby: &Ruby,
    input: RString,
    work: impl FnOnce(&[u8]) -> CoreResult<T> + Send,
) -> Result<T, Error> {
    peek_at(ruby, [input], |[bytes]| work(bytes))
}

/// Like `peek`, for several Strings.
#[inline]
pub(crate) fn peek_at<const N: usize, T>(
    ruby: &Ruby,
    inputs: [RString; N],
    work: impl FnOnce([&[u8]; N]) -> CoreResult<T> + Send,
) -> Result<T, Error> {
    // SAFETY: the body does not allocate.
    unsafe { lend(ruby, Gvl::Keep, inputs, |bytes| error::call(ruby, || work(bytes))) }
}

/// Like `read`, for work that may wait for a disk.
pub(crate) fn read_without_gvl<T: Send>(
    ruby: &Ruby,
    input: RString,
    work: impl FnOnce(&[u8]) -> CoreResult<T> + Send,
) -> Result<T, Error> {
    read_with(ruby, Gvl::Release, [input], |[bytes]| work(bytes))
}

/// Runs `work` on the bytes of `inputs` and of a new String, all `len` of which it must write.
#[inline]
pub(crate) fn write<const N: usize, T: Send>(
    ruby: &Ruby,
    algorithm: Algorithm,
    inputs: [RString; N],
    len: usize,
    work: impl FnOnce([&[u8]; N], Room<'_>) -> CoreResult<T> + Send,
) -> Result<(RString, T), Error> {
    let gvl = Gvl::for_work_on(algorithm, inputs);
    new_string(ruby, len, |out| read_with(ruby, gvl, inputs, |bytes| work(bytes, out)))
}

/// Has `verify` check a message, and allocates its plaintext only if that passes.
///
/// AES and AEGIS check the tag as they decrypt, in the second step. Until that succeeds the
/// output is on our stack or in a hidden String, and the core zeroes it if it fails.
#[inline]
pub(crate) fn decrypt<const N: usize, K: Sync>(
    ruby: &Ruby,
    algorithm: Algorithm,
    keys: &K,
    inputs: [RString; N],
    verify: impl for<'a> FnOnce(&'a K, [&'a [u8]; N]) -> CoreResult<Decryption<'a>> + Send,
) -> Result<RString, Error> {
    let gvl = Gvl::for_work_on(algorithm, inputs);
    let body = |bytes: [&[u8]; N]| {
        // The checked message is stored here and not returned from `run`, because each `Result`
        // that it passed through would leave another copy of its keys on the stack.
        let mut checked = None;
        let len = gvl.run(ruby, || Ok(checked.insert(verify(keys, bytes)?).plaintext_len()))?;
        new_string(ruby, len, |out| {
            gvl.run(ruby, || checked.as_ref().expect("set by the first step").finish_into(out))
        })
    };
    // SAFETY: only the ciphertext is read after `verify`. `new_string` allocates before that read
    // only for an immovable length, and the ciphertext is at least as long.
    let (plaintext, _) = unsafe { lend(ruby, gvl, inputs, body) }?;
    Ok(plaintext)
}

/// Lends `body` the bytes of `inputs`.
///
/// # Safety
///
/// `body` must run no Ruby code except through `gvl.run`, and once it has allocated a Ruby object
/// it must not read an input shorter than `IMMOVABLE_FROM`.
#[inline]
pub(super) unsafe fn lend<const N: usize, T>(
    ruby: &Ruby,
    gvl: Gvl,
    inputs: [RString; N],
    body: impl FnOnce([&[u8]; N]) -> Result<T, Error>,
) -> Result<T, Error> {
    let snapshots;
    let bytes = if matches!(gvl, Gvl::Keep) && !inputs.into_iter().any(is_locked) {
        // SAFETY: nothing can change the Strings, and they are pinned until after `body`.
        inputs.map(|input| unsafe { bytes_of(input.as_raw()) })
    } else {
        snapshots = Snapshot::of_each(ruby, inputs)?;
        snapshots.each_ref().map(Snapshot::bytes)
    };
    let result = body(bytes);
    for input in &inputs {
        pin_until_here(input);
    }
    result
}

/// The bytes that a String held at one moment, out of reach of other threads and of the GC.
enum Snapshot {
    /// A hidden String that shares the input's `malloc` block. A writer to the input copies first.
    Shared(VALUE),
    Copied(Stable<'static>),
}

impl Snapshot {
    #[cold]
    fn of_each<const N: usize>(ruby: &Ruby, inputs: [RString; N]) -> Result<[Self; N], Error> {
        // An array and not a `Vec`: the GC scans the stack, but not Rust's heap.
        let mut snapshots = [(); N].map(|()| Self::Copied(Stable::Borrowed(b"")));
        for (snapshot, input) in snapshots.iter_mut().zip(inputs) {
            *snapshot = Self::of(ruby, input)?;
        }
        Ok(snapshots)
    }

    fn of(ruby: &Ruby, input: RString) -> Result<Self, Error> {
        if len(input) >= IMMOVABLE_FROM && !is_locked(input) {
            // SAFETY: `input` is a String, and `protect` catches a `NoMemoryError`.
            let share =
                || unsafe { rb_sys::rb_obj_hide(rb_sys::rb_str_new_shared(input.as_raw())) };
            return protect(share).map(Self::Shared);
        }
        // SAFETY: the bytes stay where they are until the next call into Ruby, which is after the copy.
        let bytes =
            unsafe { Shared::new(RSTRING_PTR(input.as_raw()).cast_mut().cast(), len(input)) };
        error::call(ruby, || Stable::copy_of(bytes.source())).map(Self::Copied)
    }

    fn bytes(&self) -> &[u8] {
        match self {
            // SAFETY: the String is hidden, immovable, and pinned until `self` is dropped.
            Self::Shared(string) => unsafe { bytes_of(*string) },
            Self::Copied(bytes) => bytes,
        }
    }
}

impl Drop for Snapshot {
    fn drop(&mut self) {
        if let Self::Shared(string) = self {
            pin_until_here(string);
        }
    }
}
