//! Whole files between two paths, a step at a time.

use chacha20blake3::file::{FileJob, Task};
use pyo3::prelude::*;

use super::exclusive::Exclusive;
use crate::call;
use crate::convert::FilePath;
use crate::secrets::{Lock, Unlock};

#[derive(FromPyObject)]
enum Direction<'py> {
    Encrypt(Bound<'py, Lock>),
    Decrypt(Bound<'py, Unlock>),
    Rekey(Bound<'py, Unlock>, Bound<'py, Lock>),
}

/// Encrypts `src` to `dst` with a `Lock`, decrypts it with an `Unlock`, or rekeys it with both.
#[pyclass(frozen, module = "chacha20blake3._native")]
pub(crate) struct Job(Exclusive<FileJob>);

#[pymethods]
impl Job {
    #[new]
    fn new(py: Python<'_>, src: FilePath, dst: FilePath, secret: Direction<'_>) -> PyResult<Self> {
        let task = match secret {
            Direction::Encrypt(lock) => Task::Encrypt(lock.get().0.clone()),
            Direction::Decrypt(unlock) => Task::Decrypt(unlock.get().0.clone()),
            Direction::Rekey(old, new) => Task::Rekey(old.get().0.clone(), new.get().0.clone()),
        };
        Ok(Self(Exclusive::new(call::slow(py, || FileJob::open(task, src.0, dst.0))?)))
    }

    /// Work for about 20 ms. Return whether only the commit remains, the bytes done, and their total.
    fn advance(&self, py: Python<'_>) -> PyResult<(bool, u64, Option<u64>)> {
        self.0.with(py, |job| call::slow(py, || Ok((job.advance()?, job.done(), job.total()))))
    }

    fn commit(&self, py: Python<'_>) -> PyResult<()> {
        self.0.close(py).map_or(Ok(()), |job| call::slow(py, || job.commit()))
    }

    fn close(&self, py: Python<'_>) {
        self.0.close(py);
    }
}
