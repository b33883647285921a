//! The native half of an `Encryptor` or an `Upload`.

use bridge::file;
use chacha20blake3::file::Layout;
use chacha20blake3::{Algorithm, Room};
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use super::exclusive::Exclusive;
use crate::call;
use crate::convert::Int;
use crate::interpreter::{Input, Output, copy_to_bytes, new_bytes_with};
use crate::secrets::Lock;

/// Encrypts, and keeps the ciphertext until it is taken. A `with` block is one call of several steps.
#[pyclass(frozen, module = "chacha20blake3._native")]
pub(crate) struct Producer {
    state: Exclusive<file::Producer>,
    layout: Layout,
}

#[pymethods]
impl Producer {
    #[new]
    fn new(py: Python<'_>, lock: &Lock, size: Option<Int>) -> PyResult<Self> {
        let size = size.map(|size| size.get("size")).transpose()?;
        let producer = call::slow(py, || file::Producer::new(&lock.0, size))?;
        Ok(Self { layout: producer.layout(), state: Exclusive::new(producer) })
    }

    fn size_for(&self, size: Int) -> PyResult<u64> {
        let size = size.get("size")?;
        call::quick(|| self.layout.size_for(size))
    }

    /// Take `data` and return True, if that needs no call and makes no output.
    fn try_write(&self, data: Input<'_>) -> PyResult<bool> {
        let write = |state: &mut file::Producer| call::quick(|| state.try_write(data.source()));
        Ok(self.state.if_free(|state| write(state).map(Some))? == Some(true))
    }

    fn __enter__(&self, py: Python<'_>) -> PyResult<()> {
        self.state.enter(py, file::Producer::begin)
    }

    fn __exit__(
        &self,
        py: Python<'_>,
        kind: Option<&Bound<'_, PyAny>>,
        _error: &Bound<'_, PyAny>,
        _traceback: &Bound<'_, PyAny>,
    ) -> PyResult<()> {
        let end = if kind.is_none() { file::Producer::end } else { file::Producer::fail };
        self.state.leave(py, end)
    }

    /// Encrypt `data`, and return the ciphertext that it completes.
    fn update<'py>(&self, py: Python<'py>, data: Input<'_>) -> PyResult<Bound<'py, PyBytes>> {
        let data = data.source();
        self.state.with(py, |state| {
            let len = state.update_len(data.len());
            let fill = |out: Room<'_>| state.update_into(data, out);
            Ok(new_bytes_with(py, Algorithm::default(), len, b"", fill)?.0)
        })
    }

    /// Encrypt `data`, and keep the result for `take`. Empty `data` means the end.
    fn feed(&self, py: Python<'_>, data: Input<'_>) -> PyResult<()> {
        let data = data.source();
        self.state.with(py, |state| call::run(py, data.len(), || state.feed(data)))
    }

    fn is_hungry(&self, py: Python<'_>) -> PyResult<bool> {
        self.state.with(py, |state| Ok(state.is_hungry()))
    }

    /// Return up to `size` bytes of the ciphertext that is ready, or all of it if `size` is negative.
    fn take<'py>(&self, py: Python<'py>, size: isize) -> PyResult<Bound<'py, PyBytes>> {
        self.state.with(py, |state| {
            let len = state.output().len().min(size.try_into().unwrap_or(usize::MAX));
            copy_to_bytes(py, &state.output()[..len]).inspect(|_| state.consume(len))
        })
    }

    /// Like `take`, into `buffer` from `offset` on.
    fn take_into(&self, py: Python<'_>, mut buffer: Output, offset: usize) -> PyResult<usize> {
        self.state.with(py, |state| {
            let mut room = buffer.memory().room();
            room.take(offset.min(room.len()));
            let len = state.output().len().min(room.len());
            room.push(&state.output()[..len]);
            state.consume(len);
            Ok(len)
        })
    }

    fn fail(&self, py: Python<'_>) {
        _ = self.state.with(py, |state| {
            state.fail();
            Ok(())
        });
    }

    fn close(&self, py: Python<'_>) {
        self.state.close(py);
    }
}
