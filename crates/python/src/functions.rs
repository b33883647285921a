//! The functions of `chacha20blake3`: keys and settings.

use chacha20blake3::KEY_SIZE;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyString};

use crate::call;
use crate::convert::{Int, Named};
use crate::interpreter::{Fixed, copy_to_bytes};

/// Return a key from the operating system's random generator.
#[pyfunction]
#[pyo3(signature = (*, algorithm = Named::default()))]
#[pyo3(text_signature = "(*, algorithm='chacha20-blake3')")]
pub(crate) fn generate_key(py: Python<'_>, algorithm: Named) -> PyResult<Bound<'_, PyBytes>> {
    copy_to_bytes(py, &call::quick(|| algorithm.0.generate_key())?)
}

/// Return a nonce from the operating system's random generator.
#[pyfunction]
#[pyo3(signature = (*, algorithm = Named::default()))]
#[pyo3(text_signature = "(*, algorithm='chacha20-blake3')")]
pub(crate) fn generate_nonce(py: Python<'_>, algorithm: Named) -> PyResult<Bound<'_, PyBytes>> {
    copy_to_bytes(py, &call::quick(|| algorithm.0.generate_nonce())?)
}

/// Return a random `(key, nonce)`.
#[pyfunction]
#[pyo3(signature = (*, algorithm = Named::default()))]
#[pyo3(text_signature = "(*, algorithm='chacha20-blake3')")]
pub(crate) fn generate_key_and_nonce(
    py: Python<'_>,
    algorithm: Named,
) -> PyResult<(Bound<'_, PyBytes>, Bound<'_, PyBytes>)> {
    Ok((generate_key(py, algorithm)?, generate_nonce(py, algorithm)?))
}

/// Derive `length` bytes (1 to 65,535) from `material` with BLAKE3's key derivation mode.
///
/// `context` is a fixed string that no other purpose or application uses. `material` must already
/// be a strong secret: this is not a password hash.
#[pyfunction]
#[pyo3(signature = (context, material, *, length = Int::Unsigned(KEY_SIZE as u64)))]
#[pyo3(text_signature = "(context, material, *, length=32)")]
pub(crate) fn derive_key<'py>(
    py: Python<'py>,
    context: &str,
    material: Fixed<'_>,
    length: Int,
) -> PyResult<Bound<'py, PyBytes>> {
    let (material, length) = (&*material, length.get("length")?);
    let key =
        call::run(py, material.len(), || chacha20blake3::derive_key(context, material, length))?;
    copy_to_bytes(py, &key)
}

/// Return a key of 16 or 32 bytes as one line of text with a checksum. It is as secret as the key.
#[pyfunction]
pub(crate) fn encode_key<'py>(py: Python<'py>, key: Fixed<'_>) -> PyResult<Bound<'py, PyString>> {
    Ok(PyString::new(py, &call::quick(|| chacha20blake3::encode_key(&key))?))
}

/// Undo `encode_key`. Raises ValueError if the text is mistyped or is no key.
#[pyfunction]
pub(crate) fn decode_key<'py>(py: Python<'py>, text: &str) -> PyResult<Bound<'py, PyBytes>> {
    copy_to_bytes(py, &call::quick(|| chacha20blake3::decode_key(text))?)
}

/// Return the instruction set in use: "avx512", "avx2", "neon" or "portable".
#[pyfunction]
pub(crate) fn backend() -> PyResult<&'static str> {
    Ok(call::quick(chacha20blake3::backend)?.name())
}

/// Return how many threads may share one large message.
#[pyfunction]
pub(crate) fn threads() -> PyResult<usize> {
    call::quick(chacha20blake3::threads)
}

/// Set how many threads may share one large message. It never changes a result.
#[pyfunction]
pub(crate) fn set_threads(count: Int) -> PyResult<()> {
    let count = count.get("threads")?;
    call::quick(|| chacha20blake3::set_threads(count))
}

/// Return the lengths of an algorithm's key, nonce and tag.
#[pyfunction]
pub(crate) fn sizes(algorithm: Named) -> (usize, usize, usize) {
    (algorithm.0.key_size(), algorithm.0.nonce_size(), algorithm.0.tag_size())
}
