//! The native half of a file that is open for writing.

use std::io::Write;

use chacha20blake3::Error;
use chacha20blake3::file::{self, Existing, FileError};
use pyo3::prelude::*;

use super::ends::Sink;
use super::exclusive::Exclusive;
use crate::call;
use crate::memory::Input;
use crate::secrets::Lock;

/// A write that starts no new chunk is only a copy, and keeps the GIL.
const CHUNK_SIZE: u64 = 64 << 10;

/// Encrypts to a path or a file object. Only `finish` makes the file whole.
#[pyclass(frozen, module = "chacha20blake3._native")]
pub(crate) struct Writer(Exclusive<State>);

struct State {
    writer: file::Writer<Sink>,
    position: u64,
    /// Set while a call is under way, so it stays set if a signal cuts a write short.
    failed: bool,
}

impl State {
    fn guard(&mut self, work: impl FnOnce(&mut Self) -> PyResult<()>) -> PyResult<()> {
        self.check()?;
        self.failed = true;
        work(self).map(|()| self.failed = false)
    }

    fn check(&self) -> PyResult<()> {
        if self.failed { Err(call::exception(FileError::Failed.into())) } else { Ok(()) }
    }

    fn write_all(&mut self, py: Python<'_>, mut data: &[u8]) -> PyResult<()> {
        loop {
            let room = self.position.next_multiple_of(CHUNK_SIZE) - self.position;
            let write = || Ok(self.writer.write(data)?);
            let len =
                if data.len() as u64 <= room { call::quick(write) } else { call::slow(py, write) }?;
            (self.position, data) = (self.position + len as u64, &data[len..]);
            if data.is_empty() {
                return Ok(());
            }
            py.check_signals()?;
        }
    }
}

impl Writer {
    /// Even a flush in a child would repeat bytes that the parent has buffered.
    fn check_not_inherited(&self) -> PyResult<()> {
        if self.0.is_inherited() { Err(call::exception(Error::Forked)) } else { Ok(()) }
    }
}

#[pymethods]
impl Writer {
    #[new]
    fn new(file: &Bound<'_, PyAny>, lock: &Lock, exclusive: bool) -> PyResult<Self> {
        let sink = Sink::new(file, if exclusive { Existing::Keep } else { Existing::Replace })?;
        let writer = call::slow(file.py(), || file::Writer::new(sink, &lock.0))?;
        Ok(Self(Exclusive::new(State { writer, position: 0, failed: false })))
    }

    fn write(&self, py: Python<'_>, data: Input<'_>) -> PyResult<usize> {
        self.0.with(py, |state| state.guard(|state| state.write_all(py, &data)))?;
        Ok(data.len())
    }

    fn flush(&self, py: Python<'_>) -> PyResult<()> {
        self.check_not_inherited()?;
        self.0.with(py, |state| state.guard(|state| call::slow(py, || Ok(state.writer.flush()?))))
    }

    fn tell(&self, py: Python<'_>) -> PyResult<u64> {
        self.0.with(py, |state| Ok(state.position))
    }

    fn finish(&self, py: Python<'_>) -> PyResult<()> {
        self.check_not_inherited()?;
        self.0.close(py, |state| {
            state.check()?;
            call::slow(py, || state.writer.finish()?.commit())
        })
    }

    fn abort(&self, py: Python<'_>) -> PyResult<()> {
        if self.0.is_inherited() { Ok(()) } else { self.0.close(py, |_| Ok(())) }
    }
}

impl Drop for Writer {
    fn drop(&mut self) {
        // A child must not remove its parent's temporary file.
        if self.0.is_inherited() {
            self.0.forget();
        }
    }
}
