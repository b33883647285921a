//! Calling the core: when to let go of the interpreter, and what its errors and panics become.

use std::panic::{AssertUnwindSafe, catch_unwind};

use chacha20blake3::{Error, ErrorKind, Result};
use pyo3::exceptions::{PyException, PyOSError, PyRuntimeError, PyTypeError, PyValueError};
use pyo3::prelude::*;

pyo3::create_exception!(
    chacha20blake3,
    DecryptionError,
    PyException,
    "The message is not authentic under this key, nonce and associated data."
);

/// Beside a busy thread, getting the GIL back takes 5 ms, which shorter work should not risk.
const DETACH_FROM: usize = 64 << 10;

/// Does `work` on `size` bytes, letting other threads run if that takes long.
#[inline]
pub(crate) fn run<T: Send>(
    py: Python<'_>,
    size: usize,
    work: impl FnOnce() -> Result<T> + Send,
) -> PyResult<T> {
    if size < DETACH_FROM { quick(work) } else { py.detach(|| quick(work)) }
}

/// Does short `work`. PyO3 would raise a panic as something that `except Exception` misses.
#[inline]
pub(crate) fn quick<T>(work: impl FnOnce() -> Result<T>) -> PyResult<T> {
    match catch_unwind(AssertUnwindSafe(work)) {
        Ok(result) => result.map_err(exception),
        Err(_panic) => Err(PyRuntimeError::new_err(
            "internal error in chacha20blake3; please report it with the text on stderr",
        )),
    }
}

#[cold]
pub(crate) fn exception(error: Error) -> PyErr {
    let message = error.to_string();
    match error.kind() {
        ErrorKind::Decryption => DecryptionError::new_err(message),
        ErrorKind::Argument => PyValueError::new_err(message),
        ErrorKind::State => PyRuntimeError::new_err(message),
        ErrorKind::System => PyOSError::new_err(message),
    }
}

/// The `__reduce__` of an object that holds a key. A stored key leaks, and a copy of a `Stream`
/// would repeat its nonces.
pub(crate) fn refuse_pickling(this: &Bound<'_, PyAny>) -> PyResult<()> {
    let class = this.get_type().name()?;
    Err(PyTypeError::new_err(format!("{class} cannot be pickled or copied; pass its key instead")))
}
