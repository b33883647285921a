//! `chacha20blake3.Stream`.

use chacha20blake3::Algorithm::ChaCha20Blake3;
use chacha20blake3::TAG_SIZE;
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use crate::call;
use crate::interpreter::{Fixed, Input, new_bytes};

/// ChaCha20-BLAKE3 for messages in a fixed order: a dropped, repeated or reordered one fails.
///
/// One counter serves `encrypt` and `decrypt`, so each direction of a conversation needs its own
/// key or nonce.
#[pyclass(frozen, module = "chacha20blake3")]
pub(crate) struct Stream(chacha20blake3::Stream);

#[pymethods]
impl Stream {
    #[new]
    fn new(key: Fixed<'_>, nonce: Fixed<'_>) -> PyResult<Self> {
        call::quick(|| chacha20blake3::Stream::new(&key, &nonce)).map(Self)
    }

    /// The index of the next message, from 0.
    #[getter]
    fn message_index(&self) -> u64 {
        self.0.message_index()
    }

    /// Return the next message, `ciphertext + tag`.
    ///
    /// Raises RuntimeError in a forked child, which would use the same nonces as its parent.
    #[pyo3(signature = (plaintext, aad = Fixed::EMPTY))]
    #[pyo3(text_signature = "($self, plaintext, aad=b'')")]
    fn encrypt<'py>(
        &self,
        py: Python<'py>,
        plaintext: Input<'_>,
        aad: Fixed<'_>,
    ) -> PyResult<Bound<'py, PyBytes>> {
        let (plaintext, aad) = (plaintext.source(), &*aad);
        let len = plaintext.len() + TAG_SIZE;
        new_bytes(py, ChaCha20Blake3, len, aad, |out| self.0.encrypt_into(plaintext, aad, out))
    }

    /// Return the next message's plaintext, or raise DecryptionError and stay at that message.
    #[pyo3(signature = (ciphertext, aad = Fixed::EMPTY))]
    #[pyo3(text_signature = "($self, ciphertext, aad=b'')")]
    fn decrypt<'py>(
        &self,
        py: Python<'py>,
        ciphertext: Input<'_>,
        aad: Fixed<'_>,
    ) -> PyResult<Bound<'py, PyBytes>> {
        let (message, aad) = (ciphertext.source(), &*aad);
        let len = message.len().saturating_sub(TAG_SIZE);
        new_bytes(py, ChaCha20Blake3, len, aad, |out| self.0.decrypt_into(message, aad, out))
    }

    fn __repr__(&self) -> String {
        format!("<chacha20blake3.Stream message_index={}>", self.message_index())
    }

    fn __reduce__(this: &Bound<'_, Self>) -> PyResult<()> {
        call::refuse_pickling(this)
    }
}
