//! The base of `rencrypt.REncrypt`.

use bridge::blocks;
use bridge::memory::{Transfer, Writable};
use chacha20blake3::{Buffer, Cipher, Error, Source, file};
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use crate::call;
use crate::convert::{Int, Named};
use crate::interpreter::{Fixed, Input, Output, new_bytes};
use crate::secrets::{Lock, Unlock};

/// Encrypts numbered blocks, each under a random nonce.
#[pyclass(frozen, subclass, module = "chacha20blake3._native")]
pub(crate) struct Blocks {
    blocks: blocks::Blocks,
    lock: file::Lock,
    unlock: file::Unlock,
}

#[inline(always)]
fn bind(aad: &[u8], block_index: Int) -> PyResult<blocks::Joined> {
    blocks::bind(aad, block_index.get("block_index")?).map_err(call::exception)
}

impl Blocks {
    #[inline]
    fn encrypt_to<'a>(
        &self,
        py: Python<'_>,
        plaintext: Source<'a>,
        out: Writable<'a>,
        aad: &[u8],
    ) -> PyResult<usize> {
        let len = plaintext.len();
        let Transfer { text, output_trailer, .. } =
            out.transfer(plaintext, len, self.overhead()).map_err(call::failure)?;
        call::run_cipher(py, self.blocks.0.algorithm(), len + aad.len(), || {
            self.blocks.encrypt(text, output_trailer, aad)
        })?;
        Ok(len + self.overhead())
    }

    #[inline]
    fn decrypt_to<'a>(
        &self,
        py: Python<'_>,
        block: Source<'a>,
        out: Writable<'a>,
        aad: &[u8],
    ) -> PyResult<usize> {
        let len = self.blocks.plaintext_len(block.len()).map_err(call::exception)?;
        let Transfer { text, input_trailer, .. } =
            out.transfer(block, len, 0).map_err(call::failure)?;
        call::run_cipher(py, self.blocks.0.algorithm(), len + aad.len(), || {
            self.blocks.decrypt(text, input_trailer, aad)
        })?;
        Ok(len)
    }
}

#[pymethods]
impl Blocks {
    #[new]
    fn new(algorithm: Named, key: Fixed<'_>) -> PyResult<Self> {
        Ok(Self {
            blocks: blocks::Blocks(call::quick(|| Cipher::with_algorithm(algorithm.0, &key))?),
            lock: file::Lock::new().key(&key).algorithm(algorithm.0),
            unlock: file::Unlock::new().key(&key),
        })
    }

    /// Return the length of a key, in bytes.
    fn key_len(&self) -> usize {
        self.blocks.0.key_size()
    }

    /// Return how many bytes longer a block is than its plaintext.
    fn overhead(&self) -> usize {
        self.blocks.overhead()
    }

    /// Copy `src` to the start of `buf`, on several threads if it is large.
    #[staticmethod]
    fn copy_slice(py: Python<'_>, src: Input<'_>, mut buf: Output) -> PyResult<()> {
        let src = src.source();
        let Transfer { text, .. } =
            buf.memory().transfer(src, src.len(), 0).map_err(call::failure)?;
        call::run(py, src.len(), || {
            bridge::copy(text);
            Ok(())
        })
    }

    /// Turn the first `plaintext_len` bytes of `buf` into a block, and return its length.
    #[pyo3(signature = (buf, plaintext_len, block_index, aad = Fixed::EMPTY))]
    #[pyo3(text_signature = "($self, buf, plaintext_len, block_index, aad=b'')")]
    fn encrypt(
        &self,
        py: Python<'_>,
        mut buf: Output,
        plaintext_len: Int,
        block_index: Int,
        aad: Fixed<'_>,
    ) -> PyResult<usize> {
        let (len, aad) = (plaintext_len.get("plaintext_len")?, bind(&aad, block_index)?);
        let buf = buf.memory();
        let plaintext = buf.as_input(len, self.overhead()).map_err(call::exception)?;
        self.encrypt_to(py, plaintext, buf, &aad)
    }

    /// Decrypt the block in the first `ciphertext_len` bytes of `buf`; return the plaintext's length.
    ///
    /// If the block is not authentic, DecryptionError is raised. The block stays as it was, unless
    /// the error says that AES has overwritten it.
    #[pyo3(signature = (buf, ciphertext_len, block_index, aad = Fixed::EMPTY))]
    #[pyo3(text_signature = "($self, buf, ciphertext_len, block_index, aad=b'')")]
    fn decrypt(
        &self,
        py: Python<'_>,
        mut buf: Output,
        ciphertext_len: Int,
        block_index: Int,
        aad: Fixed<'_>,
    ) -> PyResult<usize> {
        let aad = bind(&aad, block_index)?;
        let buf = buf.memory();
        let block =
            buf.as_input(ciphertext_len.get("ciphertext_len")?, 0).map_err(call::exception)?;
        self.decrypt_to(py, block, buf, &aad)
    }

    /// Write the block for `plaintext` to the start of `buf`, and return its length.
    #[pyo3(signature = (plaintext, buf, block_index, aad = Fixed::EMPTY))]
    #[pyo3(text_signature = "($self, plaintext, buf, block_index, aad=b'')")]
    fn encrypt_into_buf(
        &self,
        py: Python<'_>,
        plaintext: Input<'_>,
        mut buf: Output,
        block_index: Int,
        aad: Fixed<'_>,
    ) -> PyResult<usize> {
        self.encrypt_to(py, plaintext.source(), buf.memory(), &bind(&aad, block_index)?)
    }

    /// Write a block's plaintext to the start of `buf`, and return its length.
    ///
    /// If the block is not authentic, that part of `buf` is zeroed and DecryptionError is raised.
    #[pyo3(signature = (ciphertext, buf, block_index, aad = Fixed::EMPTY))]
    #[pyo3(text_signature = "($self, ciphertext, buf, block_index, aad=b'')")]
    fn decrypt_into_buf(
        &self,
        py: Python<'_>,
        ciphertext: Input<'_>,
        mut buf: Output,
        block_index: Int,
        aad: Fixed<'_>,
    ) -> PyResult<usize> {
        self.decrypt_to(py, ciphertext.source(), buf.memory(), &bind(&aad, block_index)?)
    }

    /// Return the block for `plaintext`.
    #[pyo3(signature = (plaintext, block_index, aad = Fixed::EMPTY))]
    #[pyo3(text_signature = "($self, plaintext, block_index, aad=b'')")]
    fn encrypt_from<'py>(
        &self,
        py: Python<'py>,
        plaintext: Input<'_>,
        block_index: Int,
        aad: Fixed<'_>,
    ) -> PyResult<Bound<'py, PyBytes>> {
        let (plaintext, aad) = (plaintext.source(), bind(&aad, block_index)?);
        new_bytes(
            py,
            self.blocks.0.algorithm(),
            plaintext.len() + self.overhead(),
            &aad,
            |mut block| {
                let text = Buffer::new(plaintext, block.take(plaintext.len()))?;
                self.blocks.encrypt(text, block, &aad).map(|()| plaintext.len() + self.overhead())
            },
        )
    }

    /// Return a block's plaintext, or raise DecryptionError.
    #[pyo3(signature = (ciphertext, block_index, aad = Fixed::EMPTY))]
    #[pyo3(text_signature = "($self, ciphertext, block_index, aad=b'')")]
    fn decrypt_from<'py>(
        &self,
        py: Python<'py>,
        ciphertext: Input<'_>,
        block_index: Int,
        aad: Fixed<'_>,
    ) -> PyResult<Bound<'py, PyBytes>> {
        let (block, aad) = (ciphertext.source(), bind(&aad, block_index)?);
        let len = self.blocks.plaintext_len(block.len()).map_err(call::exception)?;
        new_bytes(py, self.blocks.0.algorithm(), len, &aad, |out| {
            let (text, trailer) = block.split_at(len).ok_or(Error::Decryption)?;
            self.blocks.decrypt(Buffer::new(text, out)?, trailer, &aad)?;
            Ok(len)
        })
    }

    fn _lock(&self, aad: Fixed<'_>) -> Lock {
        Lock(self.lock.clone().aad(&aad))
    }

    fn _unlock(&self, aad: Fixed<'_>) -> Unlock {
        Unlock(self.unlock.clone().aad(&aad))
    }

    fn __reduce__(this: &Bound<'_, Self>) -> PyResult<()> {
        call::refuse_pickling(this)
    }
}
