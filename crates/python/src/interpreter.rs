//! Python's C interface. All the unsafe code of this crate is here.
#![allow(unsafe_code)]

use std::ffi::{CStr, c_char};
use std::ops::Deref;
use std::{mem, ptr, slice, thread};

use bridge::memory::{Shared, Stable, Writable, unwritten};
use chacha20blake3::{Algorithm, Result, Room, Source};
use pyo3::exceptions::{PyMemoryError, PyTypeError, PyValueError};
use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyList, PyString};

use crate::call;

/// A C-contiguous buffer, held until drop. PyO3's `PyBuffer` would allocate for each argument.
///
/// It is not `Send`, so it is dropped attached to the interpreter.
struct Export(ffi::Py_buffer);

impl Export {
    fn new(object: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        let mut export = Self(ffi::Py_buffer::new());
        let view = &mut export.0;
        // SAFETY: we are attached, and `object` is alive. A failure leaves nothing to release.
        if unsafe { ffi::PyObject_GetBuffer(object.as_ptr(), view, ffi::PyBUF_FULL_RO) } != 0 {
            let error = PyErr::fetch(object.py());
            return Err(match object.is_instance_of::<PyString>() {
                true => PyTypeError::new_err(
                    "a bytes-like object is required, not 'str': encode text, or decode a key, first",
                ),
                false => error,
            });
        }
        // SAFETY: `view` is filled in and has not moved, so its `shape` may point into it.
        if unsafe { ffi::PyBuffer_IsContiguous(view, b'C' as c_char) } == 0 {
            return Err(PyValueError::new_err("the buffer must be C-contiguous; copy it first"));
        }
        // SAFETY: a format is null or a C string that lasts as long as the export.
        if !view.format.is_null() && holds_objects(unsafe { CStr::from_ptr(view.format) }) {
            return Err(PyTypeError::new_err("the buffer must hold data, not Python objects"));
        }
        Ok(export)
    }

    #[inline]
    fn memory(&self) -> Shared<'_> {
        // SAFETY: an exported buffer cannot be freed or resized.
        unsafe { Shared::new(self.0.buf.cast(), self.0.len as usize) }
    }
}

impl Drop for Export {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: we are attached, and the buffer protocol lets a consumer release a moved view.
        unsafe { ffi::PyBuffer_Release(&mut self.0) }
    }
}

/// Whether a PEP 3118 format has the code `O`. Field names stand between colons.
fn holds_objects(format: &CStr) -> bool {
    format.to_bytes().split(|&byte| byte == b':').step_by(2).any(|codes| codes.contains(&b'O'))
}

/// An argument to encrypt or decrypt: any contiguous buffer.
pub(crate) struct Input<'a>(Held<'a>);

enum Held<'a> {
    /// A `bytes` or a `str`, which cannot change.
    Bytes(&'a [u8]),
    Exported(Export),
}

impl<'a> FromPyObject<'a, '_> for Input<'a> {
    type Error = PyErr;

    #[inline]
    fn extract(object: Borrowed<'a, '_, PyAny>) -> PyResult<Self> {
        if !object.is_exact_instance_of::<PyBytes>() {
            return Ok(Self(Held::Exported(Export::new(object)?)));
        }
        let (mut start, mut len) = (ptr::null_mut(), 0);
        // SAFETY: `object` is a `bytes`, for which this cannot fail. It lives, unchanged, during `'a`.
        unsafe {
            ffi::PyBytes_AsStringAndSize(object.as_ptr(), &mut start, &mut len);
            Ok(Self(Held::Bytes(slice::from_raw_parts(start.cast(), len as usize))))
        }
    }
}

impl<'a> Input<'a> {
    /// Converts `object` and pushes it to `inputs`. A `bytes` has a case of its own, which writes
    /// only its slice and not the whole of this much larger enum.
    #[inline]
    pub(crate) fn push_to(inputs: &mut Vec<Self>, object: Borrowed<'a, '_, PyAny>) -> PyResult<()> {
        match Self::extract(object)? {
            Self(Held::Bytes(bytes)) => {
                inputs.extend(std::iter::once_with(|| Self(Held::Bytes(bytes))))
            }
            input => inputs.push(input),
        }
        Ok(())
    }

    /// Also takes a `str`, as UTF-8. One with a lone surrogate, which no token has, counts as empty.
    #[inline]
    pub(crate) fn text(object: Borrowed<'a, '_, PyAny>) -> PyResult<Self> {
        if !object.is_instance_of::<PyString>() {
            return Self::extract(object);
        }
        match object.extract::<&'a str>() {
            Ok(text) => Ok(Self(Held::Bytes(text.as_bytes()))),
            Err(error) if error.is_instance_of::<PyMemoryError>(object.py()) => Err(error),
            Err(_) => Ok(Self(Held::Bytes(b""))),
        }
    }

    #[inline]
    pub(crate) fn source(&self) -> Source<'_> {
        match &self.0 {
            Held::Bytes(bytes) => (*bytes).into(),
            Held::Exported(export) => export.memory().source(),
        }
    }
}

/// A key, nonce, tag or `aad`: any contiguous buffer. One that could change is copied.
pub(crate) struct Fixed<'a>(Stable<'a>);

impl<'a> Fixed<'a> {
    pub(crate) const EMPTY: Self = Self(Stable::Borrowed(b""));

    pub(crate) fn of_text(text: &'a str) -> Self {
        Self(Stable::Borrowed(text.as_bytes()))
    }
}

impl<'a> FromPyObject<'a, '_> for Fixed<'a> {
    type Error = PyErr;

    #[inline]
    fn extract(object: Borrowed<'a, '_, PyAny>) -> PyResult<Self> {
        match Input::extract(object)? {
            Input(Held::Bytes(bytes)) => Ok(Self(Stable::Borrowed(bytes))),
            input => Stable::copy_of(input.source()).map(Self).map_err(call::exception),
        }
    }
}

impl Deref for Fixed<'_> {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        &self.0
    }
}

/// An argument to write: any writable contiguous buffer.
pub(crate) struct Output(Export);

impl FromPyObject<'_, '_> for Output {
    type Error = PyErr;

    #[inline]
    fn extract(object: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        let export = Export::new(object)?;
        if export.0.readonly != 0 {
            return Err(PyTypeError::new_err("the output must be writable, but it is read-only"));
        }
        Ok(Self(export))
    }
}

impl Output {
    #[inline]
    pub(crate) fn memory(&mut self) -> Writable<'_> {
        // SAFETY: the export is writable, so it is not a `bytes`, and we make slices of nothing else.
        // A call has at most one `Input`, and gives it to `transfer` or `apart`.
        unsafe { Writable::new(self.0.memory()) }
    }
}

/// A new `bytes`, and what `fill` returned. `fill` must write every byte, or fail. `aad` counts
/// towards the size of the work.
///
/// PyO3's `new_with` would zero it first, faulting in every page on one thread.
#[inline]
pub(crate) fn new_bytes_with<'py, R: Send>(
    py: Python<'py>,
    algorithm: Algorithm,
    len: usize,
    aad: &[u8],
    fill: impl FnOnce(Room<'_>) -> Result<R> + Send,
) -> PyResult<(Bound<'py, PyBytes>, R)> {
    // SAFETY: `out` is gone before `bytes` is returned or, if `fill` fails, freed unseen.
    let (bytes, out) = unsafe { unwritten_bytes(py, len) }?;
    Ok((bytes, call::run_cipher(py, algorithm, len + aad.len(), || fill(out))?))
}

/// Like [`new_bytes_with`], for a `fill` that returns how much it wrote.
#[inline]
pub(crate) fn new_bytes<'py>(
    py: Python<'py>,
    algorithm: Algorithm,
    len: usize,
    aad: &[u8],
    fill: impl FnOnce(Room<'_>) -> Result<usize> + Send,
) -> PyResult<Bound<'py, PyBytes>> {
    let whole = |out: Room<'_>| fill(out).map(|written| assert_eq!(written, len));
    Ok(new_bytes_with(py, algorithm, len, aad, whole)?.0)
}

/// A list of new `bytes` with these lengths. `fill` is bound as for [`new_bytes_with`].
pub(crate) fn many_new_bytes<'py>(
    py: Python<'py>,
    lens: impl ExactSizeIterator<Item = usize>,
    fill: impl FnOnce(Vec<Room<'_>>) -> PyResult<()>,
) -> PyResult<Bound<'py, PyList>> {
    let (mut all, mut outs) = (call::with_capacity(lens.len())?, call::with_capacity(lens.len())?);
    for len in lens {
        // SAFETY: `out` is gone before `all` is returned or, if `fill` fails, freed unseen.
        let (bytes, out) = unsafe { unwritten_bytes(py, len) }?;
        all.push(bytes);
        outs.push(out);
    }
    fill(outs)?;
    new_list(py, all)
}

/// `PyList::new`, but a lack of memory is an exception and not a panic.
pub(crate) fn new_list<'py>(
    py: Python<'py>,
    items: Vec<Bound<'py, PyBytes>>,
) -> PyResult<Bound<'py, PyList>> {
    // SAFETY: the result is a new list or null. Each of its places takes over one reference, which
    // cannot fail, before any Python code runs.
    unsafe {
        let list = Bound::from_owned_ptr_or_err(py, ffi::PyList_New(items.len() as isize))?;
        for (index, item) in items.into_iter().enumerate() {
            ffi::PyList_SetItem(list.as_ptr(), index as isize, item.into_ptr());
        }
        Ok(list.cast_into_unchecked())
    }
}

/// # Safety
///
/// The room must not be used once the `bytes` has been freed, and must be written before that is
/// shown to Python.
#[inline]
unsafe fn unwritten_bytes<'py>(
    py: Python<'py>,
    len: usize,
) -> PyResult<(Bound<'py, PyBytes>, Room<'py>)> {
    let size = len.try_into().map_err(|_| PyMemoryError::new_err(()))?;
    // SAFETY: given null, Python returns a `bytes` of `size` bytes that nothing else can see yet (or
    // the shared empty one).
    unsafe {
        let bytes =
            Bound::from_owned_ptr_or_err(py, ffi::PyBytes_FromStringAndSize(ptr::null(), size))?;
        let out = unwritten(ffi::PyBytes_AsString(bytes.as_ptr()).cast(), len);
        Ok((bytes.cast_into_unchecked(), out))
    }
}

/// `PyBytes::new`, but a lack of memory is an exception and not a panic.
#[inline]
pub(crate) fn copy_to_bytes<'py>(py: Python<'py>, bytes: &[u8]) -> PyResult<Bound<'py, PyBytes>> {
    // SAFETY: the slice is valid for its length, and the result is a new `bytes` or null.
    unsafe {
        let copy = ffi::PyBytes_FromStringAndSize(bytes.as_ptr().cast(), bytes.len() as isize);
        Ok(Bound::from_owned_ptr_or_err(py, copy)?.cast_into_unchecked())
    }
}

/// Calls a function that converts an argument, and may run the user's Python code to do so.
///
/// Before 3.14, Python ends a daemon thread at exit by unwinding it, which aborts the process once
/// it reaches PyO3's frames. This thread hangs instead, as it would from 3.14 on.
pub(crate) fn convert_by<'py>(
    function: &Bound<'py, PyAny>,
    argument: &Bound<'py, PyAny>,
) -> PyResult<Bound<'py, PyAny>> {
    struct Hang;
    impl Drop for Hang {
        fn drop(&mut self) {
            loop {
                thread::park();
            }
        }
    }
    type Object = *mut ffi::PyObject;
    // SAFETY: the argument is alive, and the result is a new tuple or null.
    let arguments = unsafe {
        Bound::from_owned_ptr_or_err(function.py(), ffi::PyTuple_Pack(1, argument.as_ptr()))
    }?;
    // SAFETY: the two types differ only in allowing for unwinding. Both objects are alive, and the
    // result is a new reference or null.
    unsafe {
        let call: unsafe extern "C-unwind" fn(Object, Object) -> Object = mem::transmute(
            ffi::PyObject_CallObject as unsafe extern "C" fn(Object, Object) -> Object,
        );
        let hang = Hang;
        let result = std::hint::black_box(call)(function.as_ptr(), arguments.as_ptr());
        mem::forget(hang);
        Bound::from_owned_ptr_or_err(function.py(), result)
    }
}

/// Has `function` run once the interpreter has shut down. It must not call Python.
pub(crate) fn at_exit(function: extern "C" fn()) {
    // SAFETY: the function lives as long as the process. If Python has no room for it, it is left out.
    unsafe { ffi::Py_AtExit(Some(function)) };
}
