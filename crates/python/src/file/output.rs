//! A file of plaintext that changes all at once or not at all.

use bridge::memory::Stable;
use chacha20blake3::file::{self, Access, Existing};
use pyo3::prelude::*;

use super::exclusive::Exclusive;
use crate::call;
use crate::convert::FilePath;
use crate::interpreter::Input;

/// Takes bytes for `path`, which changes only in `commit`. Only its owner can read it.
#[pyclass(frozen, module = "chacha20blake3._native")]
pub(crate) struct Output(Exclusive<file::Output>);

#[pymethods]
impl Output {
    #[new]
    fn new(py: Python<'_>, path: FilePath) -> PyResult<Self> {
        let create = || file::Output::create(path.0, Access::Private, Existing::Replace);
        Ok(Self(Exclusive::new(call::slow(py, create)?)))
    }

    fn write(&self, py: Python<'_>, data: Input<'_>) -> PyResult<()> {
        let data = data.source();
        self.0.with(py, |output| call::slow(py, || output.write_all(&Stable::of(data)?)))
    }

    fn commit(&self, py: Python<'_>) -> PyResult<()> {
        self.0.close(py).map_or(Ok(()), |output| call::slow(py, || output.commit()))
    }

    fn close(&self, py: Python<'_>) {
        self.0.close(py);
    }
}
