//! Calling the core: when to let go of the interpreter, and what its errors and panics become.

use std::io;
use std::path::PathBuf;

use bridge::Failure;
use chacha20blake3::file::FileError;
use chacha20blake3::{Algorithm, Error, ErrorKind, Result};
use pyo3::exceptions::{
    PyException, PyMemoryError, PyOSError, PyRuntimeError, PyTypeError, PyValueError,
};
use pyo3::prelude::*;

pyo3::create_exception!(
    chacha20blake3,
    DecryptionError,
    PyException,
    "The message or file is not authentic. In a batch, `index` is the first bad message."
);

pyo3::create_exception!(
    chacha20blake3,
    ExpiredError,
    DecryptionError,
    "The token is authentic, but its time is over."
);

/// The least work for which the GIL is released, in bytes of ChaCha20-BLAKE3. Beside a busy thread,
/// getting it back takes 5 ms, which is too much to risk for shorter work.
pub(crate) const DETACH_FROM: usize = 64 << 10;

/// Does `work` on `size` bytes, letting other threads run if that takes long.
#[inline]
pub(crate) fn run<T: Send>(
    py: Python<'_>,
    size: usize,
    work: impl FnOnce() -> Result<T> + Send,
) -> PyResult<T> {
    run_cipher(py, Algorithm::ChaCha20Blake3, size, work)
}

/// Like [`run`], for work at the speed of `algorithm`.
#[inline]
pub(crate) fn run_cipher<T: Send>(
    py: Python<'_>,
    algorithm: Algorithm,
    size: usize,
    work: impl FnOnce() -> Result<T> + Send,
) -> PyResult<T> {
    if bridge::lasts(algorithm, size, DETACH_FROM) { slow(py, work) } else { quick(work) }
}

/// Does `work` that takes long or may block, while other threads run.
pub(crate) fn slow<T: Send>(
    py: Python<'_>,
    work: impl FnOnce() -> Result<T> + Send,
) -> PyResult<T> {
    py.detach(|| quick(work))
}

/// Does short `work`.
#[inline]
pub(crate) fn quick<T>(work: impl FnOnce() -> Result<T>) -> PyResult<T> {
    bridge::guard(work).map_err(failure)
}

pub(crate) fn with_capacity<T>(capacity: usize) -> PyResult<Vec<T>> {
    bridge::with_capacity(capacity).map_err(exception)
}

#[cold]
pub(crate) fn exception(error: Error) -> PyErr {
    failure(error.into())
}

#[cold]
pub(crate) fn failure(failure: Failure) -> PyErr {
    match failure {
        Failure::Core(Error::File(FileError::Io { path, error })) => os_error(&error, path),
        Failure::Core(Error::File(FileError::Closed)) => PyValueError::new_err(failure.to_string()),
        Failure::Core(Error::Batch { index, .. }) => Python::attach(|py| {
            let exception = by_kind(&failure);
            exception.value(py).setattr("index", index).err().unwrap_or(exception)
        }),
        _ => by_kind(&failure),
    }
}

/// With an error number, `OSError` picks its own subclass, such as `FileNotFoundError`.
fn os_error(error: &io::Error, path: Option<PathBuf>) -> PyErr {
    let message = error.to_string();
    match error.raw_os_error() {
        Some(number) => {
            let text = message.trim_end_matches(&format!(" (os error {number})")).to_owned();
            let path = path.map(PathBuf::into_os_string);
            match cfg!(windows) {
                // The fourth argument is `winerror`, from which Python works out `errno`.
                true => PyOSError::new_err((0, text, path, number)),
                false => PyOSError::new_err((number, text, path)),
            }
        }
        None if error.kind() == io::ErrorKind::InvalidInput => PyValueError::new_err(message),
        None => match path {
            Some(path) => PyOSError::new_err(format!("{}: {message}", path.display())),
            None => PyOSError::new_err(message),
        },
    }
}

fn by_kind(failure: &Failure) -> PyErr {
    let message = || failure.to_string();
    match failure.kind() {
        ErrorKind::Memory => PyMemoryError::new_err(()),
        ErrorKind::Decryption if failure.is_expired() => ExpiredError::new_err(message()),
        ErrorKind::Decryption => DecryptionError::new_err(message()),
        ErrorKind::Argument => PyValueError::new_err(message()),
        ErrorKind::State => PyRuntimeError::new_err(message()),
        ErrorKind::System => PyOSError::new_err(message()),
    }
}

/// The `__reduce__` of an object that holds a key. A stored key leaks, and a copy of a `Stream`
/// would repeat its nonces.
pub(crate) fn refuse_pickling(this: &Bound<'_, PyAny>) -> PyResult<()> {
    let class = this.get_type().name()?;
    Err(PyTypeError::new_err(format!("{class} cannot be pickled or copied; pass its key instead")))
}
