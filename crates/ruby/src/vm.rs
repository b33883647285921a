//! All of the gem's unsafe code: lending the bytes of Strings to the core, and releasing the GVL.
//!
//! Three things can pull bytes from under a slice, and each has its answer here.
//!
//! - Ruby code can change a String. None runs while we hold the GVL; before we release it, we
//!   take a copy-on-write snapshot of each input.
//! - `IO#read` and `IO::Buffer` write to a String they have locked, GVL or not. We copy it.
//! - Any allocation can start a compaction, which may move the bytes of a short String even if
//!   the object is pinned. So a short String is never borrowed across one.
//!
//! The closures that see the bytes are `Send`, which keeps `&Ruby` and Ruby's objects out of them.

mod batch;

use std::ffi::{c_int, c_long, c_void};
use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::ops::Deref;
use std::sync::atomic::{AtomicBool, Ordering};
use std::{ptr, slice};

use chacha20blake3::Decryption;
use magnus::rb_sys::{AsRawValue, FromRawValue, protect};
use magnus::{Error, RString, Ruby, TryConvert, TypedData, Value};
use rb_sys::{RSTRING_LEN, RSTRING_PTR, VALUE};
use zeroize::Zeroizing;

use crate::error::{self, CoreResult, Outcome};
pub(crate) use batch::Batch;

/// Input of this size is about a millisecond of work. For less, releasing the GVL is a loss:
/// beside a busy thread, getting it back takes 100 ms.
pub(crate) const RELEASE_GVL_FROM: usize = 2 << 20;

/// Bytes this long fit in no GC slot (the largest holds 640), so they stay in their `malloc` block.
const IMMOVABLE_FROM: usize = 1024;

/// A program with no result this large keeps Ruby's own setting for huge pages.
const HUGE_PAGES_FROM: c_long = 4 << 20;

/// `STR_TMPLOCK` in Ruby's string.c. No public function reads it without also setting it.
const LOCKED: VALUE = rb_sys::ruby_fl_type::RUBY_FL_USER7 as VALUE;

/// Lets any Ractor call the methods that are defined from here on.
pub(crate) fn declare_ractor_safe(_: &Ruby) {
    // SAFETY: the extension's only shared state is `Sync` Rust values and one exception class.
    unsafe { rb_sys::rb_ext_ractor_safe(true) }
}

/// Whether the last argument of the running method was written as keywords.
pub(crate) fn keywords_given(_: &Ruby) -> bool {
    // SAFETY: it reads a flag of the current frame, and we hold the GVL.
    unsafe { rb_sys::rb_keyword_given_p() != 0 }
}

/// A method's `self`, or an argument. Converting to `&T` does the same, but pays for a `setjmp` on
/// every call.
pub(crate) struct Receiver<T>(Value, PhantomData<T>);

impl<T: TypedData> Receiver<T> {
    #[inline]
    pub fn from_value(value: Value) -> Option<Self> {
        let data_type = ptr::from_ref(T::data_type()).cast();
        // SAFETY: `DataType` is a transparent `rb_data_type_t`, and the test accepts any object.
        let wraps = unsafe { rb_sys::rb_typeddata_is_kind_of(value.as_raw(), data_type) } != 0;
        wraps.then_some(Self(value, PhantomData))
    }
}

impl<T: TypedData> TryConvert for Receiver<T> {
    #[inline]
    fn try_convert(value: Value) -> Result<Self, Error> {
        match Self::from_value(value) {
            Some(receiver) => Ok(receiver),
            None => <&T>::try_convert(value).map(|_| Self(value, PhantomData)),
        }
    }
}

impl<T> Deref for Receiver<T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        // SAFETY: the object wraps a `T`, and the calling frame keeps it alive.
        unsafe { &*rb_sys::RTYPEDDATA_GET_DATA(self.0.as_raw()).cast() }
    }
}

/// Runs `work` on the bytes of `inputs`.
#[inline]
pub(crate) fn read<const N: usize, T: Send>(
    ruby: &Ruby,
    inputs: [RString; N],
    work: impl FnOnce([&[u8]; N]) -> CoreResult<T> + Send,
) -> Result<T, Error> {
    let gvl = Gvl::for_work_on(inputs);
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
    // SAFETY: the body does not allocate.
    unsafe { lend(ruby, Gvl::Keep, [input], |[bytes]| error::call(ruby, || work(bytes))) }
}

/// Runs `work` on the bytes of `inputs` and of a new String, all `len` of which it must write.
#[inline]
pub(crate) fn write<const N: usize, T: Send>(
    ruby: &Ruby,
    inputs: [RString; N],
    len: usize,
    work: impl FnOnce([&[u8]; N], &mut [u8]) -> CoreResult<T> + Send,
) -> Result<(RString, T), Error> {
    new_string(ruby, len, |out| read(ruby, inputs, |bytes| work(bytes, out)))
}

/// Has `verify` check a message, and allocates its plaintext only if that passes.
///
/// AES checks the tag as it decrypts, in the second step. Until that succeeds the output is on our
/// stack or in a hidden String, and the core zeroes it if it fails.
#[inline]
pub(crate) fn decrypt<const N: usize, K: Sync>(
    ruby: &Ruby,
    keys: &K,
    inputs: [RString; N],
    verify: impl for<'a> FnOnce(&'a K, [&'a [u8]; N]) -> CoreResult<Decryption<'a>> + Send,
) -> Result<RString, Error> {
    let gvl = Gvl::for_work_on(inputs);
    let body = |bytes: [&[u8]; N]| {
        // Not returned from `run`: each `Result` on the way would be another copy of its keys.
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
unsafe fn lend<const N: usize, T>(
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
    Copied(Zeroizing<Vec<u8>>),
}

impl Snapshot {
    #[cold]
    fn of_each<const N: usize>(ruby: &Ruby, inputs: [RString; N]) -> Result<[Self; N], Error> {
        // An array and not a `Vec`: the GC scans the stack, but not Rust's heap.
        let mut snapshots = [(); N].map(|()| Self::Copied(Zeroizing::default()));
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
        let mut copy = Zeroizing::new(Vec::new());
        copy.try_reserve_exact(len(input))
            .map_err(|error| Error::new(ruby.exception_no_mem_error(), error.to_string()))?;
        // SAFETY: the slice is gone before the next call into Ruby.
        copy.extend_from_slice(unsafe { input.as_slice() });
        Ok(Self::Copied(copy))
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

/// Makes a BINARY String of `len` bytes. `fill` must write them all, and read none before that.
///
/// An immovable String is allocated first and written in place. A shorter one is written on the
/// stack and allocated afterwards.
#[inline]
fn new_string<T>(
    ruby: &Ruby,
    len: usize,
    fill: impl FnOnce(&mut [u8]) -> Result<T, Error>,
) -> Result<(RString, T), Error> {
    let mut stack = [MaybeUninit::<u8>::uninit(); IMMOVABLE_FROM];
    let hidden = if len < IMMOVABLE_FROM { None } else { Some(hidden_string(ruby, len)?) };
    let start = match hidden {
        // SAFETY: `string` is a live String.
        Some(string) => unsafe { RSTRING_PTR(string) }.cast_mut().cast(),
        None => {
            stack[..len].fill(MaybeUninit::new(0));
            stack.as_mut_ptr().cast()
        }
    };
    // SAFETY: either buffer has room for `len` bytes and is ours alone. The use of `hidden` below
    // keeps it alive. The core writes each byte of an output before it reads it.
    let out = unsafe { slice::from_raw_parts_mut(start, len) };
    chacha20blake3::prepare_output(out);
    let value = fill(out)?;

    let string = match &hidden {
        Some(string) => {
            pin_until_here(string);
            // SAFETY: `string` was a String before it was hidden, and is now fully written.
            unsafe {
                let string = Value::from_raw(rb_sys::rb_obj_reveal(*string, rb_sys::rb_cString));
                RString::from_value(string).unwrap_unchecked()
            }
        }
        None => ruby.str_from_slice(out),
    };
    Ok((string, value))
}

/// Allocates `len` unwritten bytes in a String that not even `ObjectSpace` can find.
fn hidden_string(ruby: &Ruby, len: usize) -> Result<VALUE, Error> {
    let len = c_long::try_from(len)
        .map_err(|_| Error::new(ruby.exception_arg_error(), "result too long for a String"))?;
    if len >= HUGE_PAGES_FROM {
        chacha20blake3::allow_huge_pages();
    }
    // SAFETY: the length is within the capacity, and `protect` catches a `NoMemoryError`.
    protect(|| unsafe {
        let string = rb_sys::rb_str_buf_new(len);
        rb_sys::rb_str_set_len(string, len);
        rb_sys::rb_obj_hide(string)
    })
}

/// `RString::cat`, but a frozen String or a lack of memory is an `Err` and not a jump.
pub(crate) fn append(string: RString, bytes: &[u8]) -> Result<(), Error> {
    // Past about 2 KiB glibc copies with `rep movsb`, which on Zen 3 is several times slower
    // between some addresses.
    const PIECE_LEN: usize = 2048;
    // SAFETY: `string` is a String, and each piece is valid for its length.
    protect(|| unsafe {
        if RSTRING_LEN(string.as_raw()) == 0 {
            rb_sys::rb_str_modify_expand(string.as_raw(), bytes.len() as c_long);
        }
        for piece in bytes.chunks(PIECE_LEN) {
            rb_sys::rb_str_cat(string.as_raw(), piece.as_ptr().cast(), piece.len() as c_long);
        }
        string.as_raw()
    })
    .map(drop)
}

/// Empties a String. Unlike `String#clear`, it keeps the memory for what is appended next.
pub(crate) fn empty(string: RString) -> Result<(), Error> {
    // SAFETY: `string` is a String, and no longer shares its bytes when its length is set.
    protect(|| unsafe {
        rb_sys::rb_str_modify(string.as_raw());
        rb_sys::rb_str_set_len(string.as_raw(), 0);
        string.as_raw()
    })
    .map(drop)
}

#[derive(Clone, Copy)]
enum Gvl {
    Keep,
    Release,
}

impl Gvl {
    #[inline]
    fn for_work_on<const N: usize>(inputs: [RString; N]) -> Self {
        let total = inputs.into_iter().map(len).fold(0, usize::saturating_add);
        if total < RELEASE_GVL_FROM { Self::Keep } else { Self::Release }
    }

    #[inline]
    fn run<T: Send>(
        self,
        ruby: &Ruby,
        work: impl FnOnce() -> CoreResult<T> + Send,
    ) -> Result<T, Error> {
        match self {
            Self::Keep => error::call(ruby, work),
            Self::Release => without_gvl(ruby, work),
        }
    }
}

/// Runs `work` while other Ruby threads run. An interrupt is either returned before `work` starts
/// or left pending, so none jumps over Rust's destructors.
#[cold]
pub(crate) fn without_gvl<T: Send>(
    ruby: &Ruby,
    work: impl FnOnce() -> CoreResult<T> + Send,
) -> Result<T, Error> {
    until_interrupted(ruby, |_| work())
}

/// Like `without_gvl`, for work that can stop early: Ruby sets the flag when it has an interrupt.
pub(crate) fn until_interrupted<T: Send>(
    ruby: &Ruby,
    work: impl FnOnce(&AtomicBool) -> CoreResult<T> + Send,
) -> Result<T, Error> {
    unsafe extern "C" fn unblock(flag: *mut c_void) {
        // SAFETY: `flag` is `interrupted` below, and Ruby calls this only during `rb_nogvl`.
        unsafe { &*flag.cast::<AtomicBool>() }.store(true, Ordering::Relaxed);
    }

    unsafe extern "C" fn trampoline(job: *mut c_void) -> *mut c_void {
        // SAFETY: `job` is the `&mut dyn FnMut()` below, whose owner is waiting for us.
        unsafe { (*job.cast::<&mut dyn FnMut()>())() };
        ptr::null_mut()
    }

    let mut work = Some(work);
    loop {
        let mut outcome = None;
        let interrupted = AtomicBool::new(false);
        let mut job: &mut dyn FnMut() =
            &mut || outcome = work.take().map(|work| Outcome::of(|| work(&interrupted)));
        let flag = ptr::from_ref(&interrupted).cast_mut().cast();
        let job = (&raw mut job).cast();
        let flags = (rb_sys::RB_NOGVL_INTR_FAIL | rb_sys::RB_NOGVL_UBF_ASYNC_SAFE) as c_int;
        // SAFETY: the job touches no Ruby object and cannot unwind. With `INTR_FAIL`, `rb_nogvl`
        // never raises: it skips the job if an interrupt is pending. `unblock` is one atomic
        // store, so a signal handler may call it.
        unsafe { rb_sys::rb_nogvl(Some(trampoline), job, Some(unblock), flag, flags) };
        match outcome {
            Some(outcome) => return outcome.into_result(ruby),
            None => ruby.thread_check_ints()?,
        }
    }
}

/// `RString::len`, but inlined.
#[inline]
pub(crate) fn len(string: RString) -> usize {
    // SAFETY: `string` is a String.
    unsafe { RSTRING_LEN(string.as_raw()) as usize }
}

#[inline]
fn is_locked(string: RString) -> bool {
    // SAFETY: every String starts with an `RBasic`.
    unsafe { (*(string.as_raw() as *const rb_sys::RBasic)).flags & LOCKED != 0 }
}

/// # Safety
///
/// `string` must be a String whose bytes neither change nor move during `'a`.
#[inline]
unsafe fn bytes_of<'a>(string: VALUE) -> &'a [u8] {
    // SAFETY: a String's pointer is never null, and is valid for its length.
    unsafe { slice::from_raw_parts(RSTRING_PTR(string).cast(), RSTRING_LEN(string) as usize) }
}

/// `RB_GC_GUARD`: makes the compiler keep `object` on the stack, where the GC finds and pins it.
#[inline]
fn pin_until_here<T: Copy>(object: &T) {
    // SAFETY: a reference is valid for reads.
    unsafe { ptr::read_volatile(object) };
}
