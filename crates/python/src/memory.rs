//! Python's memory as slices. All the unsafe code of this crate is here.
//!
//! An exported buffer cannot be freed or resized, but another thread or process can still write to
//! it. That can spoil only the result: no length or index comes from its bytes, and the core reads a
//! [`Source::volatile`] once, so what it decrypts is what it authenticated.
#![allow(unsafe_code)]

use std::ffi::{CStr, c_char};
use std::marker::PhantomData;
use std::ops::Deref;
use std::ptr::{self, NonNull};
use std::slice;

use chacha20blake3::{Buffer, Error, Result, Source, prepare_output};
use pyo3::exceptions::{PyMemoryError, PyTypeError, PyValueError};
use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyList, PyString};

use crate::call;

/// A stretch of addresses, which unlike a slice may overlap one that is being written.
#[derive(Clone, Copy)]
struct Span {
    start: *mut u8,
    len: usize,
}

impl Span {
    const EMPTY: Self = Self { start: NonNull::dangling().as_ptr(), len: 0 };

    /// An empty buffer may have a null pointer, which a slice may not.
    #[inline]
    fn new(start: *mut u8, len: ffi::Py_ssize_t) -> Self {
        if len > 0 { Self { start, len: len as usize } } else { Self::EMPTY }
    }

    /// The first `len` bytes and the rest, of the argument `name`.
    #[inline]
    fn split(self, name: &'static str, len: usize) -> PyResult<(Self, Self)> {
        let short = || call::exception(Error::TooShort { name, needed: len, actual: self.len });
        let rest = self.len.checked_sub(len).ok_or_else(short)?;
        Ok((Self { len, ..self }, Self { start: self.start.wrapping_add(len), len: rest }))
    }

    #[inline]
    fn overlaps(self, other: Self) -> bool {
        let end = |span: Self| span.start.addr() + span.len;
        self.start.addr().max(other.start.addr()) < end(self).min(end(other))
    }
}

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
    fn span(&self) -> Span {
        Span::new(self.0.buf.cast(), self.0.len)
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

/// An argument to read: any contiguous buffer.
pub(crate) struct Input<'a> {
    span: Span,
    /// `None` for `bytes`, which cannot change.
    export: Option<Export>,
    object: PhantomData<&'a [u8]>,
}

impl<'a> FromPyObject<'a, '_> for Input<'a> {
    type Error = PyErr;

    #[inline]
    fn extract(object: Borrowed<'a, '_, PyAny>) -> PyResult<Self> {
        if !object.is_exact_instance_of::<PyBytes>() {
            let export = Export::new(object)?;
            return Ok(Self { span: export.span(), export: Some(export), object: PhantomData });
        }
        let (mut start, mut len) = (ptr::null_mut(), 0);
        // SAFETY: `object` is a `bytes`, for which this cannot fail.
        unsafe { ffi::PyBytes_AsStringAndSize(object.as_ptr(), &mut start, &mut len) };
        Ok(Self { span: Span::new(start.cast(), len), ..Self::EMPTY })
    }
}

impl Input<'_> {
    pub(crate) const EMPTY: Self = Self { span: Span::EMPTY, export: None, object: PhantomData };

    #[inline]
    pub(crate) fn source(&self) -> Source<'_> {
        if self.export.is_some() { Source::volatile(self) } else { Source::from(&**self) }
    }
}

impl Deref for Input<'_> {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        // SAFETY: the borrowed `bytes` or the export keeps the memory in place. We write to it only
        // through a `Transfer`, which is given every `Input` that is read while it lives.
        unsafe { slice::from_raw_parts(self.span.start, self.span.len) }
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

/// A text on its way from an input to an output, and what follows it in each, such as a tag.
pub(crate) struct Transfer<'a> {
    /// `None` if the text is already in `output`.
    pub input: Option<Source<'a>>,
    pub input_trailer: &'a [u8],
    pub output: &'a mut [u8],
    pub output_trailer: &'a mut [u8],
}

/// The two sides of a [`Transfer`]'s text, as the core takes them.
#[inline]
pub(crate) fn text<'a>(input: Option<Source<'a>>, output: &'a mut [u8]) -> Result<Buffer<'a>> {
    match input {
        Some(input) => Buffer::new(input, output),
        None => Ok(output.into()),
    }
}

impl Output {
    pub(crate) fn len(&self) -> usize {
        self.0.span().len
    }

    /// The first `len` bytes, in place, and the `trailer` bytes after them.
    pub(crate) fn split(&mut self, len: usize, trailer: usize) -> PyResult<[&mut [u8]; 2]> {
        let (used, _) = self.0.span().split("buffer", len.saturating_add(trailer))?;
        // SAFETY: the export is writable, keeps the memory in place, and is borrowed exclusively.
        // Its callers hold no slice of an `Input` at the same time.
        Ok(unsafe { slice::from_raw_parts_mut(used.start, used.len) }.split_at_mut(len).into())
    }

    /// Pairs the first `len` bytes of `input` with our own, followed by room for a `trailer`.
    ///
    /// `input` may start where we do. Otherwise neither it nor the `others`, which are all the other
    /// arguments to be read meanwhile, may share a byte with what will be written.
    #[inline]
    pub(crate) fn transfer<'a>(
        &'a mut self,
        input: &'a Input<'_>,
        len: usize,
        trailer: usize,
        others: &[&Input<'_>],
    ) -> PyResult<Transfer<'a>> {
        let (text, rest) = input.span.split("input", len)?;
        let (written, _) = self.0.span().split("output", len + trailer)?;
        let in_place = text.start == written.start;
        if (!in_place && text.overlaps(written)) || rest.overlaps(written) {
            return Err(PyValueError::new_err(
                "the output partly overlaps the input: they must start together or be apart",
            ));
        }
        if others.iter().any(|other| other.span.overlaps(written)) {
            return Err(PyValueError::new_err("the output must not overlap the nonce or aad"));
        }
        let [output, output_trailer] = self.split(len, trailer)?;
        // SAFETY: `input` keeps the memory in place, and this is used only for the parts that were
        // just found to be apart from the output.
        let read = |span: Span| unsafe { slice::from_raw_parts(span.start, span.len) };
        let source = if input.export.is_some() { Source::volatile } else { Source::from };
        let input = (!in_place).then(|| source(read(text)));
        Ok(Transfer { input, input_trailer: read(rest), output, output_trailer })
    }
}

/// A new `bytes`, and what `fill` returned. `fill` must write every byte, and read none before that.
/// `aad` counts towards the size of the work.
///
/// PyO3's `new_with` would zero it first, faulting in every small page on one thread.
#[inline]
pub(crate) fn new_bytes_with<'py, R: Send>(
    py: Python<'py>,
    len: usize,
    aad: &[u8],
    fill: impl FnOnce(&mut [u8]) -> Result<R> + Send,
) -> PyResult<(Bound<'py, PyBytes>, R)> {
    // SAFETY: `out` is gone before `bytes` is returned or, if `fill` fails, freed unseen.
    let (bytes, out) = unsafe { unwritten_bytes(py, len) }?;
    Ok((bytes, call::run(py, len + aad.len(), || fill(out))?))
}

/// A list of new `bytes` with these lengths. `fill` is bound as for [`new_bytes_with`].
pub(crate) fn new_bytes_list<'py>(
    py: Python<'py>,
    lens: impl ExactSizeIterator<Item = usize>,
    fill: impl FnOnce(Vec<&mut [u8]>) -> PyResult<()>,
) -> PyResult<Bound<'py, PyList>> {
    let (mut list, mut outs) = (Vec::with_capacity(lens.len()), Vec::with_capacity(lens.len()));
    for len in lens {
        // SAFETY: `out` is gone before `list` is shown to Python or, if `fill` fails, freed unseen.
        let (bytes, out) = unsafe { unwritten_bytes(py, len) }?;
        list.push(bytes);
        outs.push(out);
    }
    fill(outs)?;
    PyList::new(py, list)
}

/// # Safety
///
/// The slice must not be used once the `bytes` has been freed or shown to Python.
#[inline]
unsafe fn unwritten_bytes<'py>(
    py: Python<'py>,
    len: usize,
) -> PyResult<(Bound<'py, PyBytes>, &'py mut [u8])> {
    let size = len.try_into().map_err(|_| PyMemoryError::new_err(()))?;
    // SAFETY: given null, Python returns a `bytes` of `size` bytes that nothing else can see yet (or
    // the shared empty one).
    let (bytes, out) = unsafe {
        let bytes = ffi::PyBytes_FromStringAndSize(ptr::null(), size);
        let bytes = Bound::from_owned_ptr_or_err(py, bytes)?.cast_into_unchecked();
        let out = slice::from_raw_parts_mut(ffi::PyBytes_AsString(bytes.as_ptr()).cast(), len);
        (bytes, out)
    };
    prepare_output(out);
    Ok((bytes, out))
}

/// Like [`new_bytes_with`], for a `fill` that returns how much it wrote.
#[inline]
pub(crate) fn new_bytes<'py>(
    py: Python<'py>,
    len: usize,
    aad: &[u8],
    fill: impl FnOnce(&mut [u8]) -> Result<usize> + Send,
) -> PyResult<Bound<'py, PyBytes>> {
    let whole = |out: &mut [u8]| fill(out).map(|written| assert_eq!(written, len));
    Ok(new_bytes_with(py, len, aad, whole)?.0)
}
