//! `chacha20blake3.Cipher`.

use bridge::Sealer;
use bridge::memory::{MAX_TRAILER, Transfer, trailer_in};
use chacha20blake3::Buffer;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyList};

use crate::call;
use crate::convert::Named;
use crate::interpreter::{Fixed, Input, Output, copy_to_bytes, new_bytes, new_bytes_with};
use crate::sealing::{self, Many};

/// A key, ready to encrypt and decrypt. Threads can share it.
///
/// Prefer `seal` and `open`, which choose the nonce. With the other methods, never use one nonce
/// for two messages under the same key.
///
/// `aad` is associated data: it is authenticated but neither encrypted nor stored, and must be the
/// same when decrypting.
#[pyclass(frozen, module = "chacha20blake3")]
pub(crate) struct Cipher(chacha20blake3::Cipher);

#[pymethods]
impl Cipher {
    #[new]
    #[pyo3(signature = (key, *, algorithm = Named::default()))]
    #[pyo3(text_signature = "(key, *, algorithm='chacha20-blake3')")]
    fn new(key: Fixed<'_>, algorithm: Named) -> PyResult<Self> {
        call::quick(|| chacha20blake3::Cipher::with_algorithm(algorithm.0, &key)).map(Self)
    }

    /// The algorithm's name.
    #[getter]
    fn algorithm(&self) -> &'static str {
        self.0.algorithm().name()
    }

    /// The length of a key, in bytes.
    #[getter]
    fn key_size(&self) -> usize {
        self.0.key_size()
    }

    /// The length of a nonce, in bytes.
    #[getter]
    fn nonce_size(&self) -> usize {
        self.0.nonce_size()
    }

    /// The length of a tag, in bytes.
    #[getter]
    fn tag_size(&self) -> usize {
        self.0.tag_size()
    }

    /// How much longer a sealed message is than its plaintext, in bytes.
    #[getter]
    fn overhead(&self) -> usize {
        self.0.overhead()
    }

    /// Encrypt under a fresh random nonce, and return `nonce + ciphertext + tag`.
    ///
    /// Raises ValueError for AES-GCM and ChaCha20-Poly1305, whose random nonces are safe for only
    /// 2**32 messages.
    #[pyo3(signature = (plaintext, aad = Fixed::EMPTY))]
    #[pyo3(text_signature = "($self, plaintext, aad=b'')")]
    fn seal<'py>(
        &self,
        py: Python<'py>,
        plaintext: Input<'_>,
        aad: Fixed<'_>,
    ) -> PyResult<Bound<'py, PyBytes>> {
        sealing::seal(py, Sealer::Cipher(&self.0), plaintext, aad)
    }

    /// Return the plaintext of a result of `seal`, or raise DecryptionError.
    #[pyo3(signature = (sealed, aad = Fixed::EMPTY))]
    #[pyo3(text_signature = "($self, sealed, aad=b'')")]
    fn open<'py>(
        &self,
        py: Python<'py>,
        sealed: Input<'_>,
        aad: Fixed<'_>,
    ) -> PyResult<Bound<'py, PyBytes>> {
        sealing::open(py, Sealer::Cipher(&self.0), sealed, aad)
    }

    /// Like `seal`, but write to the start of `out` and return the length written.
    ///
    /// That is `overhead` bytes more than the plaintext, with which it may share no memory.
    #[pyo3(signature = (plaintext, out, aad = Fixed::EMPTY))]
    #[pyo3(text_signature = "($self, plaintext, out, aad=b'')")]
    fn seal_into(
        &self,
        py: Python<'_>,
        plaintext: Input<'_>,
        out: Output,
        aad: Fixed<'_>,
    ) -> PyResult<usize> {
        sealing::seal_into(py, Sealer::Cipher(&self.0), plaintext, out, aad)
    }

    /// Like `open`, but write to the start of `out` and return the length written.
    ///
    /// That is `overhead` bytes less than `sealed`, with which it may share no memory. If the
    /// message is not authentic, none of its plaintext is left in `out`.
    #[pyo3(signature = (sealed, out, aad = Fixed::EMPTY))]
    #[pyo3(text_signature = "($self, sealed, out, aad=b'')")]
    fn open_into(
        &self,
        py: Python<'_>,
        sealed: Input<'_>,
        out: Output,
        aad: Fixed<'_>,
    ) -> PyResult<usize> {
        sealing::open_into(py, Sealer::Cipher(&self.0), sealed, out, aad)
    }

    /// Return a list with `seal` of each plaintext. On short messages it is far faster than a loop.
    ///
    /// `aad` serves every message, or `aads` gives each its own.
    #[pyo3(signature = (plaintexts, aad = Fixed::EMPTY, *, aads = None))]
    #[pyo3(text_signature = "($self, plaintexts, aad=b'', *, aads=None)")]
    fn seal_many<'py>(
        &self,
        plaintexts: &Bound<'py, PyAny>,
        aad: Fixed<'_>,
        aads: Option<&Bound<'py, PyAny>>,
    ) -> PyResult<Bound<'py, PyList>> {
        Many { messages: plaintexts, aad, aads }.seal(Sealer::Cipher(&self.0))
    }

    /// Return a list with `open` of each message, or raise DecryptionError with the first bad `index`.
    #[pyo3(signature = (sealed, aad = Fixed::EMPTY, *, aads = None))]
    #[pyo3(text_signature = "($self, sealed, aad=b'', *, aads=None)")]
    fn open_many<'py>(
        &self,
        sealed: &Bound<'py, PyAny>,
        aad: Fixed<'_>,
        aads: Option<&Bound<'py, PyAny>>,
    ) -> PyResult<Bound<'py, PyList>> {
        Many { messages: sealed, aad, aads }.open(Sealer::Cipher(&self.0))
    }

    /// Return `ciphertext + tag`. The nonce must never be used again with this key.
    #[pyo3(signature = (nonce, plaintext, aad = Fixed::EMPTY))]
    #[pyo3(text_signature = "($self, nonce, plaintext, aad=b'')")]
    fn encrypt<'py>(
        &self,
        py: Python<'py>,
        nonce: Fixed<'_>,
        plaintext: Input<'_>,
        aad: Fixed<'_>,
    ) -> PyResult<Bound<'py, PyBytes>> {
        let (nonce, plaintext, aad) = (&*nonce, plaintext.source(), &*aad);
        let len = plaintext.len() + self.tag_size();
        new_bytes(py, self.0.algorithm(), len, aad, |out| {
            self.0.encrypt_into(nonce, plaintext, aad, out)
        })
    }

    /// Return the plaintext of a result of `encrypt`, or raise DecryptionError.
    #[pyo3(signature = (nonce, ciphertext, aad = Fixed::EMPTY))]
    #[pyo3(text_signature = "($self, nonce, ciphertext, aad=b'')")]
    fn decrypt<'py>(
        &self,
        py: Python<'py>,
        nonce: Fixed<'_>,
        ciphertext: Input<'_>,
        aad: Fixed<'_>,
    ) -> PyResult<Bound<'py, PyBytes>> {
        let (nonce, message, aad) = (&*nonce, ciphertext.source(), &*aad);
        let len = message.len().saturating_sub(self.tag_size());
        new_bytes(py, self.0.algorithm(), len, aad, |out| {
            self.0.decrypt_into(nonce, message, aad, out)
        })
    }

    /// Like `encrypt`, but return `(ciphertext, tag)`.
    #[pyo3(signature = (nonce, plaintext, aad = Fixed::EMPTY))]
    #[pyo3(text_signature = "($self, nonce, plaintext, aad=b'')")]
    fn encrypt_detached<'py>(
        &self,
        py: Python<'py>,
        nonce: Fixed<'_>,
        plaintext: Input<'_>,
        aad: Fixed<'_>,
    ) -> PyResult<(Bound<'py, PyBytes>, Bound<'py, PyBytes>)> {
        let (nonce, plaintext, aad) = (&*nonce, plaintext.source(), &*aad);
        let (ciphertext, tag) =
            new_bytes_with(py, self.0.algorithm(), plaintext.len(), aad, |out| {
                self.0.encrypt_detached(nonce, Buffer::new(plaintext, out)?, aad)
            })?;
        Ok((ciphertext, copy_to_bytes(py, &tag)?))
    }

    /// Return the plaintext of a result of `encrypt_detached`, or raise DecryptionError.
    #[pyo3(signature = (nonce, ciphertext, tag, aad = Fixed::EMPTY))]
    #[pyo3(text_signature = "($self, nonce, ciphertext, tag, aad=b'')")]
    fn decrypt_detached<'py>(
        &self,
        py: Python<'py>,
        nonce: Fixed<'_>,
        ciphertext: Input<'_>,
        tag: Fixed<'_>,
        aad: Fixed<'_>,
    ) -> PyResult<Bound<'py, PyBytes>> {
        let (nonce, ciphertext, tag, aad) = (&*nonce, ciphertext.source(), &*tag, &*aad);
        new_bytes(py, self.0.algorithm(), ciphertext.len(), aad, |out| {
            self.0
                .decrypt_detached(nonce, Buffer::new(ciphertext, out)?, tag, aad)
                .map(|()| ciphertext.len())
        })
    }

    /// Like `encrypt`, but write to the start of `out` and return the length written.
    ///
    /// To work in place, let `data` be a memoryview of the start of `out`.
    #[pyo3(signature = (nonce, data, out, aad = Fixed::EMPTY))]
    #[pyo3(text_signature = "($self, nonce, data, out, aad=b'')")]
    fn encrypt_into(
        &self,
        py: Python<'_>,
        nonce: Fixed<'_>,
        data: Input<'_>,
        mut out: Output,
        aad: Fixed<'_>,
    ) -> PyResult<usize> {
        let (nonce, data, aad) = (&*nonce, data.source(), &*aad);
        let Transfer { text, mut output_trailer, .. } =
            out.memory().transfer(data, data.len(), self.tag_size()).map_err(call::failure)?;
        call::run_cipher(py, self.0.algorithm(), data.len() + aad.len(), || {
            output_trailer.push(&self.0.encrypt_detached(nonce, text, aad)?);
            Ok(data.len() + self.tag_size())
        })
    }

    /// Like `decrypt`, but write to the start of `out` and return the length written.
    ///
    /// `out` may be the same memory as `data`. If the message is not authentic, a separate `out` is
    /// zeroed. In place the ciphertext stays, unless the error says that AES has overwritten it.
    #[pyo3(signature = (nonce, data, out, aad = Fixed::EMPTY))]
    #[pyo3(text_signature = "($self, nonce, data, out, aad=b'')")]
    fn decrypt_into(
        &self,
        py: Python<'_>,
        nonce: Fixed<'_>,
        data: Input<'_>,
        mut out: Output,
        aad: Fixed<'_>,
    ) -> PyResult<usize> {
        let (nonce, data, aad) = (&*nonce, data.source(), &*aad);
        let Some(len) = data.len().checked_sub(self.tag_size()) else {
            return call::quick(|| self.0.decrypt_into(nonce, data, aad, &mut []));
        };
        let Transfer { text, input_trailer, .. } =
            out.memory().transfer(data, len, 0).map_err(call::failure)?;
        call::run_cipher(py, self.0.algorithm(), len + aad.len(), || {
            let space = &mut [0; MAX_TRAILER];
            self.0
                .decrypt_detached(nonce, text, trailer_in(input_trailer, space), aad)
                .map(|()| len)
        })
    }

    fn __repr__(&self) -> String {
        format!("<chacha20blake3.Cipher {}>", self.algorithm())
    }

    fn __reduce__(this: &Bound<'_, Self>) -> PyResult<()> {
        call::refuse_pickling(this)
    }
}
