//! `chacha20blake3.hazmat`.

use chacha20blake3::{Algorithm, Buffer, Room, hazmat};
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use crate::call;
use crate::convert::Int;
use crate::interpreter::{Fixed, Input, copy_to_bytes, new_bytes_with};

/// XOR `data` with the ChaCha20 keystream from block `counter` on. Nothing is authenticated.
///
/// The nonce has 12 bytes (RFC 8439, a 32-bit counter), or 8 (the original) or 24 (XChaCha20), both
/// with a 64-bit counter. Raises ValueError if the data would run past the end of the counter.
#[pyfunction]
#[pyo3(signature = (key, nonce, data, *, counter = Int::Unsigned(0)))]
#[pyo3(text_signature = "(key, nonce, data, *, counter=0)")]
pub(crate) fn chacha20<'py>(
    py: Python<'py>,
    key: Fixed<'_>,
    nonce: Fixed<'_>,
    data: Input<'_>,
    counter: Int,
) -> PyResult<Bound<'py, PyBytes>> {
    let (key, nonce, data, counter) = (&*key, &*nonce, data.source(), counter.get("counter")?);
    let fill = |out: Room<'_>| hazmat::chacha20(key, nonce, counter, Buffer::new(data, out)?);
    Ok(new_bytes_with(py, Algorithm::ChaCha20Blake3, data.len(), &[], fill)?.0)
}

/// Return the 16-byte Poly1305 tag of `data`. A key must authenticate only one message.
///
/// Compare tags with `hmac.compare_digest`.
#[pyfunction]
pub(crate) fn poly1305<'py>(
    py: Python<'py>,
    key: Fixed<'_>,
    data: Fixed<'_>,
) -> PyResult<Bound<'py, PyBytes>> {
    let (key, data) = (&*key, &*data);
    copy_to_bytes(py, &call::run(py, data.len(), || hazmat::poly1305(key, data))?)
}
