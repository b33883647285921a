//! The base of `rencrypt.REncrypt`.
//!
//! A block is `ciphertext || tag || nonce`, with a random nonce, and with `aad || le64(block_index)`
//! as its associated data.

use chacha20blake3::file::{FileError, Lock, Task, Unlock};
use chacha20blake3::{Buffer, Cipher, Error, Result};
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use crate::call;
use crate::convert::{FilePath, Int, Named};
use crate::file::job;
use crate::memory::{self, Input, Output, Transfer, new_bytes};

/// Encrypts numbered blocks, each under a random nonce.
#[pyclass(frozen, subclass, module = "chacha20blake3._native")]
pub(crate) struct Blocks {
    cipher: Cipher,
    lock: Lock,
    unlock: Unlock,
}

/// A file in REncrypt's original format has no header, so it looks like any other foreign file.
fn suggest_conversion(error: Error) -> PyErr {
    match error {
        Error::File(FileError::NotEncrypted) => call::DecryptionError::new_err(format!(
            "{error}; if the original REncrypt wrote it, convert it with examples/convert_rencrypt_file.py"
        )),
        _ => call::exception(error),
    }
}

/// A block's associated data. It is a copy, so `aad` may lie in the output.
fn bind(aad: &[u8], block_index: Int) -> PyResult<Vec<u8>> {
    Ok([aad, &block_index.get::<u64>("block_index")?.to_le_bytes()].concat())
}

impl Blocks {
    fn seal(&self, text: Buffer<'_>, trailer: &mut [u8], aad: &[u8]) -> Result<()> {
        let nonce = self.cipher.algorithm().generate_nonce()?;
        let tag = self.cipher.encrypt_detached(&nonce, text, aad)?;
        trailer[..tag.len()].copy_from_slice(&tag);
        trailer[tag.len()..].copy_from_slice(&nonce);
        Ok(())
    }

    fn open(&self, text: Buffer<'_>, trailer: &[u8], aad: &[u8]) -> Result<()> {
        let (tag, nonce) = trailer.split_at(self.cipher.tag_size());
        self.cipher.decrypt_detached(nonce, text, tag, aad)
    }

    fn plaintext_len(&self, block_len: usize) -> PyResult<usize> {
        block_len.checked_sub(self.overhead()).ok_or_else(|| call::exception(Error::Decryption))
    }
}

#[pymethods]
impl Blocks {
    #[new]
    fn new(algorithm: Named, key: Input<'_>) -> PyResult<Self> {
        Ok(Self {
            cipher: call::quick(|| Cipher::with_algorithm(algorithm.0, &key))?,
            lock: Lock::new().key(&key).algorithm(algorithm.0),
            unlock: Unlock::new().key(&key),
        })
    }

    /// Return the length of a key, in bytes.
    fn key_len(&self) -> usize {
        self.cipher.key_size()
    }

    /// Return how many bytes longer a block is than its plaintext.
    fn overhead(&self) -> usize {
        self.cipher.tag_size() + self.cipher.nonce_size()
    }

    /// Copy `src` to the start of `buf`, on several threads if it is large.
    #[staticmethod]
    fn copy_slice(py: Python<'_>, src: Input<'_>, mut buf: Output) -> PyResult<()> {
        let Transfer { input, output, .. } = buf.transfer(&src, src.len(), 0, &[])?;
        let Some(input) = input else { return Ok(()) };
        call::run(py, input.len(), || chacha20blake3::copy(&input, output))
    }

    /// Turn the first `plaintext_len` bytes of `buf` into a block, and return its length.
    #[pyo3(signature = (buf, plaintext_len, block_index, aad = Input::EMPTY))]
    #[pyo3(text_signature = "($self, buf, plaintext_len, block_index, aad=b'')")]
    fn encrypt(
        &self,
        py: Python<'_>,
        mut buf: Output,
        plaintext_len: Int,
        block_index: Int,
        aad: Input<'_>,
    ) -> PyResult<usize> {
        let (len, aad) = (plaintext_len.get("plaintext_len")?, bind(&aad, block_index)?);
        let [text, trailer] = buf.split(len, self.overhead())?;
        call::run(py, len + aad.len(), || self.seal(text.into(), trailer, &aad))?;
        Ok(len + self.overhead())
    }

    /// Decrypt the block in the first `ciphertext_len` bytes of `buf`; return the plaintext's length.
    ///
    /// If the block is not authentic, its ciphertext is zeroed and DecryptionError is raised.
    #[pyo3(signature = (buf, ciphertext_len, block_index, aad = Input::EMPTY))]
    #[pyo3(text_signature = "($self, buf, ciphertext_len, block_index, aad=b'')")]
    fn decrypt(
        &self,
        py: Python<'_>,
        mut buf: Output,
        ciphertext_len: Int,
        block_index: Int,
        aad: Input<'_>,
    ) -> PyResult<usize> {
        let aad = bind(&aad, block_index)?;
        let len = self.plaintext_len(ciphertext_len.get("ciphertext_len")?)?;
        let [text, trailer] = buf.split(len, self.overhead())?;
        call::run(py, len + aad.len(), || self.open(text.into(), trailer, &aad))?;
        Ok(len)
    }

    /// Write the block for `plaintext` to the start of `buf`, and return its length.
    #[pyo3(signature = (plaintext, buf, block_index, aad = Input::EMPTY))]
    #[pyo3(text_signature = "($self, plaintext, buf, block_index, aad=b'')")]
    fn encrypt_into_buf(
        &self,
        py: Python<'_>,
        plaintext: Input<'_>,
        mut buf: Output,
        block_index: Int,
        aad: Input<'_>,
    ) -> PyResult<usize> {
        let (len, aad) = (plaintext.len(), bind(&aad, block_index)?);
        let Transfer { input, output, output_trailer: trailer, .. } =
            buf.transfer(&plaintext, len, self.overhead(), &[])?;
        call::run(py, len + aad.len(), || self.seal(memory::text(input, output)?, trailer, &aad))?;
        Ok(len + self.overhead())
    }

    /// Write a block's plaintext to the start of `buf`, and return its length.
    ///
    /// If the block is not authentic, that part of `buf` is zeroed and DecryptionError is raised.
    #[pyo3(signature = (ciphertext, buf, block_index, aad = Input::EMPTY))]
    #[pyo3(text_signature = "($self, ciphertext, buf, block_index, aad=b'')")]
    fn decrypt_into_buf(
        &self,
        py: Python<'_>,
        ciphertext: Input<'_>,
        mut buf: Output,
        block_index: Int,
        aad: Input<'_>,
    ) -> PyResult<usize> {
        let (aad, len) = (bind(&aad, block_index)?, self.plaintext_len(ciphertext.len())?);
        let Transfer { input, input_trailer: trailer, output, .. } =
            buf.transfer(&ciphertext, len, 0, &[])?;
        call::run(py, len + aad.len(), || self.open(memory::text(input, output)?, trailer, &aad))?;
        Ok(len)
    }

    /// Return the block for `plaintext`.
    #[pyo3(signature = (plaintext, block_index, aad = Input::EMPTY))]
    #[pyo3(text_signature = "($self, plaintext, block_index, aad=b'')")]
    fn encrypt_from<'py>(
        &self,
        py: Python<'py>,
        plaintext: Input<'_>,
        block_index: Int,
        aad: Input<'_>,
    ) -> PyResult<Bound<'py, PyBytes>> {
        let (plaintext, aad) = (plaintext.source(), bind(&aad, block_index)?);
        new_bytes(py, plaintext.len() + self.overhead(), &aad, |block| {
            let (output, trailer) = block.split_at_mut(plaintext.len());
            self.seal(Buffer::new(plaintext, output)?, trailer, &aad)?;
            Ok(block.len())
        })
    }

    /// Return a block's plaintext, or raise DecryptionError.
    #[pyo3(signature = (ciphertext, block_index, aad = Input::EMPTY))]
    #[pyo3(text_signature = "($self, ciphertext, block_index, aad=b'')")]
    fn decrypt_from<'py>(
        &self,
        py: Python<'py>,
        ciphertext: Input<'_>,
        block_index: Int,
        aad: Input<'_>,
    ) -> PyResult<Bound<'py, PyBytes>> {
        let (block, aad) = (ciphertext.source(), bind(&aad, block_index)?);
        let len = self.plaintext_len(block.len())?;
        new_bytes(py, len, &aad, |out| {
            let (text, trailer) = block.split_at(len).ok_or(Error::Decryption)?;
            self.open(Buffer::new(text, out)?, &trailer, &aad)?;
            Ok(len)
        })
    }

    /// Encrypt the file `src` to `dst`, which may be the same, as `chacha20blake3.encrypt_file` does.
    #[pyo3(signature = (src, dst, aad = Input::EMPTY))]
    #[pyo3(text_signature = "($self, src, dst, aad=b'')")]
    fn encrypt_file(
        &self,
        py: Python<'_>,
        src: FilePath,
        dst: FilePath,
        aad: Input<'_>,
    ) -> PyResult<()> {
        job::run(py, Task::Encrypt(self.lock.clone().aad(&aad)), src, dst, None, call::exception)
    }

    /// Decrypt the file `src` to `dst`, which may be the same, or raise DecryptionError.
    #[pyo3(signature = (src, dst, aad = Input::EMPTY))]
    #[pyo3(text_signature = "($self, src, dst, aad=b'')")]
    fn decrypt_file(
        &self,
        py: Python<'_>,
        src: FilePath,
        dst: FilePath,
        aad: Input<'_>,
    ) -> PyResult<()> {
        job::run(
            py,
            Task::Decrypt(self.unlock.clone().aad(&aad)),
            src,
            dst,
            None,
            suggest_conversion,
        )
    }

    fn __reduce__(this: &Bound<'_, Self>) -> PyResult<()> {
        call::refuse_pickling(this)
    }
}
