//! Decrypting in two steps.

use core::fmt;

use crate::aead::{EncryptThenMac, chacha20_blake3, chacha20_poly1305};
use crate::buffer::{Buffer, Source};
use crate::error::{Result, room};
use crate::stream::Turn;

/// A message that needs somewhere to go.
///
/// The first step checks the tag. Then the caller can allocate the output, so a forgery costs it no
/// memory. With AES or a [volatile](Source::volatile) source the check needs the output, so it is
/// the second step that fails.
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
    step: Step<'a>,
    ciphertext: Source<'a>,
    turn: Option<Turn<'a>>,
}

/// What remains to be done.
pub(crate) enum Step<'a> {
    Blake3(chacha20_blake3::MessageKeys),
    Poly1305(chacha20_poly1305::MessageKeys),
    /// Both the check and the decryption.
    #[cfg(feature = "std")]
    Both {
        cipher: &'a crate::Cipher,
        nonce: crate::Nonce,
        tag: crate::Tag,
        aad: Vec<u8>,
    },
    #[cfg(not(feature = "std"))]
    #[expect(dead_code, reason = "it only uses the lifetime")]
    Both(&'a core::convert::Infallible),
}

impl<'a> Decryption<'a> {
    #[inline]
    pub(crate) fn new(step: Step<'a>, ciphertext: Source<'a>) -> Self {
        Self { step, ciphertext, turn: None }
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

    /// Writes the plaintext to the start of `out`, and returns its length. If the message is not
    /// authentic, that part of `out` is zeroed.
    #[inline]
    pub fn finish_into(&self, out: &mut [u8]) -> Result<usize> {
        let out = room(out, self.plaintext_len())?;
        let data = Buffer::new(self.ciphertext, out)?;
        match &self.step {
            Step::Blake3(keys) => keys.decrypt_verified(data),
            Step::Poly1305(keys) => keys.decrypt_verified(data),
            #[cfg(feature = "std")]
            Step::Both { cipher, nonce, tag, aad } => {
                cipher.decrypt_detached(nonce, data, tag, aad)?
            }
            #[cfg(not(feature = "std"))]
            Step::Both(never) => match **never {},
        }
        if let Some(turn) = &self.turn {
            turn.take().inspect_err(|_| out.fill(0))?;
        }
        Ok(self.plaintext_len())
    }

    /// Returns the plaintext.
    #[cfg(feature = "std")]
    pub fn finish(&self) -> Result<Vec<u8>> {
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
