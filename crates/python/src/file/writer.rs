//! The native half of a file that is open for writing.

use bridge::file;
use chacha20blake3::Result;
use chacha20blake3::file::{Existing, WriterState};
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use super::exclusive::Exclusive;
use super::unsealed::Unsealed;
use crate::call;
use crate::convert::FilePath;
use crate::interpreter::{Input, copy_to_bytes};
use crate::secrets::Lock;

/// Encrypts to a path, or returns the ciphertext. A `with` block is one call of several steps.
#[pyclass(frozen, module = "chacha20blake3._native")]
pub(crate) struct Writer(Exclusive<(file::Writer, Option<Unsealed>)>);

impl Writer {
    /// Does `work`, and returns what it returned and the ciphertext that no path has taken.
    fn step<'py, T: Send>(
        &self,
        py: Python<'py>,
        work: impl FnOnce(&mut file::Writer) -> Result<T> + Send,
    ) -> PyResult<(T, Bound<'py, PyBytes>)> {
        self.0.with(py, |(writer, _)| {
            let result = call::slow(py, || {
                work(writer).and_then(|result| writer.deliver().map(|()| result))
            })?;
            Ok((result, copy_to_bytes(py, if writer.has_path() { b"" } else { writer.output() })?))
        })
    }
}

#[pymethods]
impl Writer {
    #[new]
    fn new(py: Python<'_>, path: Option<FilePath>, lock: &Lock, exclusive: bool) -> PyResult<Self> {
        let existing = if exclusive { Existing::Keep } else { Existing::Replace };
        let path = path.as_ref().map(|path| (&*path.0, existing));
        let writer = call::slow(py, || file::Writer::new(&lock.0, path))?;
        Ok(Self(Exclusive::new((writer, Some(Unsealed::new())))))
    }

    /// Take `data` and return its length, or None if that needs a call.
    fn try_write(&self, data: Input<'_>) -> PyResult<Option<usize>> {
        let data = data.source();
        self.0.if_free(|(writer, _)| {
            Ok(call::quick(|| writer.try_write(data))?.then_some(data.len()))
        })
    }

    fn __enter__(&self, py: Python<'_>) -> PyResult<()> {
        self.0.enter(py, |(writer, _)| writer.begin())
    }

    fn __exit__(
        &self,
        py: Python<'_>,
        kind: Option<&Bound<'_, PyAny>>,
        _error: &Bound<'_, PyAny>,
        _traceback: &Bound<'_, PyAny>,
    ) -> PyResult<()> {
        self.0.leave(py, |(writer, unsealed)| {
            if kind.is_none() {
                writer.end()
            } else {
                writer.fail()
            }
            unsealed.take_if(|_| writer.state() != WriterState::Open);
        })
    }

    /// Encrypt a piece of `data` from `offset` on. Return the offset after it, and the ciphertext.
    fn write<'py>(
        &self,
        py: Python<'py>,
        data: Input<'_>,
        offset: usize,
    ) -> PyResult<(usize, Bound<'py, PyBytes>)> {
        let data = data.source();
        self.step(py, |writer| writer.write(data, offset))
    }

    /// Return the rest of the ciphertext.
    fn finish<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyBytes>> {
        Ok(self.step(py, file::Writer::finish)?.1)
    }

    fn flush(&self, py: Python<'_>) -> PyResult<()> {
        self.0.with(py, |(writer, _)| call::slow(py, || writer.flush()))
    }

    fn commit(&self, py: Python<'_>) -> PyResult<()> {
        self.0.with(py, |(writer, _)| call::slow(py, || writer.commit()))
    }

    fn is_sealed(&self, py: Python<'_>) -> bool {
        self.0.with(py, |(writer, _)| Ok(writer.state() == WriterState::Sealed)).unwrap_or(false)
    }

    fn tell(&self, py: Python<'_>) -> PyResult<u64> {
        self.0.with(py, |(writer, _)| Ok(writer.position()))
    }

    /// Discard the file, and return whether this process could still have sealed it.
    fn abort(&self, py: Python<'_>) -> bool {
        let abort = |(writer, unsealed): &mut (file::Writer, Option<Unsealed>)| {
            *unsealed = None;
            Ok(writer.abort())
        };
        self.0.with(py, abort).unwrap_or(false)
    }
}
