//! What can be learnt of a file, and done to it, without a key.

use bridge::file::header_in;
use chacha20blake3::file;
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use super::exclusive::Exclusive;
use crate::call;
use crate::interpreter::{Fixed, copy_to_bytes};

/// What a file says about itself. None of it is authenticated until a key has opened the file.
#[pyclass(frozen, module = "chacha20blake3")]
pub(crate) struct Header(file::Header);

/// Return the header in `start`, or None if more bytes are needed. `is_all` says that `start` is
/// the whole file.
#[pyfunction]
pub(crate) fn read_header(start: Fixed<'_>, is_all: bool) -> PyResult<Option<Header>> {
    Ok(call::quick(|| header_in(&start, is_all))?.map(Header))
}

#[pymethods]
impl Header {
    /// "ccb3" or "age".
    #[getter]
    fn format(&self) -> &'static str {
        self.0.format().name()
    }

    /// Whether the file is text.
    #[getter]
    fn armor(&self) -> bool {
        self.0.is_armored()
    }

    /// Whether no quantum computer could break any of its keys. None if one is of an unknown type.
    #[getter]
    fn post_quantum(&self) -> Option<bool> {
        self.0.is_post_quantum()
    }

    /// The cipher of the body.
    #[getter]
    fn algorithm(&self) -> &'static str {
        self.0.algorithm().name()
    }

    /// The bytes of plaintext in each chunk but the last.
    #[getter]
    fn chunk_size(&self) -> usize {
        self.0.chunk_size()
    }

    /// Its kinds of key in words, such as "a key or a passphrase".
    #[getter]
    fn opens_with(&self) -> String {
        self.0.opens_with()
    }

    fn _plaintext_size(&self, stored: u64) -> Option<u64> {
        self.0.plaintext_size(stored)
    }

    fn __repr__(&self) -> String {
        let armor = if self.armor() { ", armored" } else { "" };
        format!("<chacha20blake3.Header: {}{armor}, for {}>", self.format(), self.opens_with())
    }
}

/// Turns an armored file into the same file without armor.
#[pyclass(frozen, module = "chacha20blake3._native")]
pub(crate) struct ArmorRemover(Exclusive<file::ArmorRemover>);

#[pymethods]
impl ArmorRemover {
    #[new]
    fn new() -> Self {
        Self(Exclusive::new(file::ArmorRemover::default()))
    }

    /// Return the bytes that `text` completes. No text means the end.
    fn update<'py>(&self, py: Python<'py>, text: Fixed<'_>) -> PyResult<Bound<'py, PyBytes>> {
        let text = &*text;
        self.0.with(py, |state| {
            copy_to_bytes(py, call::run(py, text.len(), move || state.update(text))?)
        })
    }
}
