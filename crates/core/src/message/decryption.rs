//! Decrypting in two steps.

use core::fmt;

use portable_atomic::{AtomicU64, Ordering::Relaxed};

use crate::aead::{ExpandedKey, Verified};
#[cfg(feature = "std")]
use crate::aead::{Nonce, Tag};
use crate::runtime::error::{Error, Result};
use crate::runtime::foreign::{Buffer, Room, Source};
#[cfg(feature = "std")]
use crate::runtime::vec;

/// A message whose decryption has begun, and that now needs an output for its plaintext.
///
/// The first step checks the tag. Then the caller can allocate the output, so a forgery costs it no
/// memory. With AES and AEGIS the check needs the output, so it is the second step that fails.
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
    /// A stream's counter, and the index at which the message was checked.
    turn: Option<(&'a AtomicU64, u64)>,
}

/// What remains to be done.
enum Step<'a> {
    Decrypt(Verified),
    #[cfg(feature = "std")]
    CheckAndDecrypt {
        key: &'a ExpandedKey,
        nonce: Nonce,
        tag: Tag,
        aad: vec::Joined,
    },
    #[cfg(not(feature = "std"))]
    #[expect(dead_code, reason = "it only uses the lifetime")]
    Never(&'a core::convert::Infallible),
}

impl<'a> Decryption<'a> {
    /// A ciphertext that can change is checked only once it has been copied to the output.
    #[inline]
    pub(super) fn begin(
        key: &'a ExpandedKey,
        nonce: &[u8],
        ciphertext: Source<'a>,
        tag: &[u8],
        aad: &[u8],
    ) -> Result<Self> {
        if let Some(bytes) = ciphertext.stable()
            && let Some(keys) = key.verify(nonce, bytes, tag, aad)?
        {
            return Ok(Self { step: Step::Decrypt(keys), ciphertext, turn: None });
        }
        #[cfg(not(feature = "std"))]
        unreachable!("without `std`, every tag can be checked first");
        #[cfg(feature = "std")]
        {
            let (nonce, tag, aad) = (Nonce::new(nonce), Tag::new(tag), vec::Joined::new([aad])?);
            Ok(Self {
                step: Step::CheckAndDecrypt { key, nonce, tag, aad },
                ciphertext,
                turn: None,
            })
        }
    }

    /// Makes the second step advance a stream's `counter` from `index`.
    #[inline]
    pub(super) fn advancing(mut self, counter: &'a AtomicU64, index: u64) -> Self {
        self.turn = Some((counter, index));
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
    pub fn finish_into<'b>(&self, out: impl Into<Room<'b>>) -> Result<usize> {
        let mut out = out.into().first(self.plaintext_len())?;
        let data = Buffer::new(self.ciphertext, out.reborrow())?;
        match &self.step {
            Step::Decrypt(keys) => keys.decrypt(data),
            #[cfg(feature = "std")]
            Step::CheckAndDecrypt { key, nonce, tag, aad } => key.decrypt(nonce, data, tag, aad)?,
            #[cfg(not(feature = "std"))]
            Step::Never(never) => match **never {},
        }
        // Of two threads that decrypt the same message of a stream, one fails: it is a replay.
        if let Some((counter, index)) = self.turn
            && counter.compare_exchange(index, index + 1, Relaxed, Relaxed).is_err()
        {
            out.wipe();
            return Err(Error::Decryption);
        }
        Ok(self.plaintext_len())
    }

    /// Returns the plaintext.
    #[cfg(feature = "std")]
    pub fn finish(&self) -> Result<Vec<u8>> {
        vec::written_by(self.plaintext_len(), |out| self.finish_into(out))
    }
}

impl fmt::Debug for Decryption<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Decryption")
            .field("plaintext_len", &self.plaintext_len())
            .finish_non_exhaustive()
    }
}
