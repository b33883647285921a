//! Whole files, a step at a time, so that signals and the progress callback can stop them.

use std::{mem, process};

use chacha20blake3::Result;
use chacha20blake3::file::{FileJob, Task};
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;

use crate::call;
use crate::convert::FilePath;
use crate::secrets::{Lock, Unlock};

#[derive(FromPyObject)]
pub(crate) enum Direction<'py> {
    Encrypt(Bound<'py, Lock>),
    Decrypt(Bound<'py, Unlock>),
}

/// Encrypt `src` to `dst` with a `Lock`, or decrypt it with an `Unlock`.
#[pyfunction]
pub(crate) fn transform_file(
    py: Python<'_>,
    src: FilePath,
    dst: FilePath,
    secret: Direction<'_>,
    progress: Option<&Bound<'_, PyAny>>,
) -> PyResult<()> {
    let task = match secret {
        Direction::Encrypt(lock) => Task::Encrypt(lock.get().0.clone()),
        Direction::Decrypt(unlock) => Task::Decrypt(unlock.get().0.clone()),
    };
    run(py, task, src, dst, progress, call::exception)
}

/// `explain` makes the exception for a step that fails.
pub(crate) fn run(
    py: Python<'_>,
    task: Task,
    src: FilePath,
    dst: FilePath,
    progress: Option<&Bound<'_, PyAny>>,
    explain: fn(chacha20blake3::Error) -> PyErr,
) -> PyResult<()> {
    let mut job = call::slow(py, || FileJob::open(task, src.0, dst.0))?;
    let owner = process::id();
    loop {
        let step: Result<bool> = call::slow(py, || Ok(job.advance()))?;
        let finished = step.map_err(explain)?;
        let verdict = (progress.map(|progress| progress.call1((job.done(), job.total()))))
            .transpose()
            .and_then(|_| py.check_signals());
        // The callback or a signal handler has forked. Both files are the parent's to move and remove.
        if process::id() != owner {
            mem::forget(job);
            return verdict
                .and(Err(PyRuntimeError::new_err("a forked child cannot go on with a job")));
        }
        verdict?;
        if finished {
            return call::slow(py, || job.commit());
        }
    }
}
