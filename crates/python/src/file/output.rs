//! A local file that changes all at once or not at all.

use std::io::Write;

use chacha20blake3::file::{self, Access, Existing};
use pyo3::prelude::*;

use super::exclusive::Exclusive;
use crate::call;
use crate::convert::FilePath;
use crate::memory::Input;

/// Takes bytes for `path`, which changes only in `commit`.
#[pyclass(frozen, module = "chacha20blake3._native")]
pub(crate) struct Output(Exclusive<file::Output>);

#[pymethods]
impl Output {
    #[new]
    #[pyo3(signature = (path, *, private))]
    fn new(py: Python<'_>, path: FilePath, private: bool) -> PyResult<Self> {
        let access = if private { Access::Private } else { Access::Ordinary };
        let output = call::slow(py, || file::Output::create(path.0, access, Existing::Replace))?;
        Ok(Self(Exclusive::new(output)))
    }

    fn write(&self, py: Python<'_>, data: Input<'_>) -> PyResult<()> {
        let data = &*data;
        self.0.with(py, |output| call::slow(py, || Ok(output.write_all(data)?)))
    }

    fn commit(&self, py: Python<'_>) -> PyResult<()> {
        self.0.close(py, |output| call::slow(py, || output.commit()))
    }

    fn close(&self, py: Python<'_>) -> PyResult<()> {
        self.0.close(py, |_| Ok(()))
    }
}
