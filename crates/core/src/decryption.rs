//! Decrypting in two steps.

use core::fmt;

use crate::aead::chacha20_blake3::MessageKeys;
use crate::buffer::Buffer;
use crate::error::{Result, room};
use crate::stream::Turn;

/// A message that has been checked and now needs somewhere to go.
///
/// Between the two steps the caller can allocate the output, so a forgery costs it no memory.
///
/// ```
/// # let cipher = chacha20blake3::Cipher::new(&[7; 32])?;
/// # let sealed = cipher.seal(b"hello", b"")?;
/// let decryption = cipher.begin_open(&sealed, b"")?;
/// let mut plaintext = vec![0; decryption.plaintext_len()];
/// decryption.finish_into(&mut plaintext)?;
/// assert_eq!(plaintext, b"hello");
/// # Ok::<(), chacha20blake3::Error>(())
/// ```
#[must_use = "nothing is decrypted until the second step"]
pub struct Decryption<'a> {
    keys: MessageKeys,
    ciphertext: &'a [u8],
    turn: Option<Turn<'a>>,
}

impl<'a> Decryption<'a> {
    #[inline]
    pub(crate) fn new(keys: MessageKeys, ciphertext: &'a [u8]) -> Self {
        Self { keys, ciphertext, turn: None }
    }

    /// Makes the second step advance a stream.
    #[inline]
    pub(crate) fn taking(mut self, turn: Turn<'a>) -> Self {
        self.turn = Some(turn);
        self
    }

    /// The length of the plaintext, in bytes.
    #[inline]
    pub fn plaintext_len(&self) -> usize {
        self.ciphertext.len()
    }

    /// Writes the plaintext to the start of `out`, and returns its length.
    #[inline]
    pub fn finish_into(self, out: &mut [u8]) -> Result<usize> {
        let out = room(out, self.plaintext_len())?;
        if let Some(turn) = &self.turn {
            turn.take().inspect_err(|_| out.fill(0))?;
        }
        self.keys.decrypt(Buffer::new(self.ciphertext, out)?);
        Ok(self.plaintext_len())
    }

    /// Returns the plaintext.
    #[cfg(feature = "std")]
    pub fn finish(self) -> Result<Vec<u8>> {
        crate::buffer::collect(self.plaintext_len(), |out| self.finish_into(out))
    }
}

impl fmt::Debug for Decryption<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Decryption")
            .field("plaintext_len", &self.plaintext_len())
            .finish_non_exhaustive()
    }
}
