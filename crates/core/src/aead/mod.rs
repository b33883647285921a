//! The constructions. Their callers have checked every length.

#[cfg(feature = "aes")]
pub(crate) mod aes;
pub(crate) mod chacha20_blake3;
#[cfg(feature = "std")]
pub(crate) mod chacha20_blake3_lanes;
pub(crate) mod chacha20_poly1305;
#[cfg(feature = "aes")]
mod gcm;

use constant_time_eq::constant_time_eq;

use crate::Tag;
use crate::buffer::{Buffer, take};
use crate::error::{Error, Result};
use crate::primitives::chacha20::ChaCha20;

/// The keys of one message, under a construction that authenticates ChaCha20's output.
pub(crate) trait EncryptThenMac {
    fn cipher(&self) -> ChaCha20<'_>;
    fn tag(&self, aad: &[u8], text: Text<'_>) -> Tag;

    #[inline]
    fn encrypt(&self, data: Buffer<'_>, aad: &[u8]) -> Tag {
        self.tag(aad, Text::Encrypt { cipher: &self.cipher(), position: 0, data })
    }

    #[inline]
    fn verify(&self, ciphertext: Text<'_>, tag: &[u8], aad: &[u8]) -> Result<()> {
        check_tag(self.tag(aad, ciphertext), tag)
    }

    /// Only for a ciphertext that has passed [`Self::verify`].
    #[inline]
    fn decrypt_verified(&self, data: Buffer<'_>) {
        self.cipher().apply_all(data);
    }

    #[inline]
    fn decrypt(&self, mut data: Buffer<'_>, tag: &[u8], aad: &[u8]) -> Result<()> {
        self.verify(Text::Settle(data.reborrow()), tag, aad)?;
        data.settled();
        self.decrypt_verified(data);
        Ok(())
    }
}

#[inline]
fn check_tag(mut expected: Tag, tag: &[u8]) -> Result<()> {
    let valid = constant_time_eq(&expected, tag);
    // The right tag for a forged message is itself a forgery.
    expected.wipe();
    if valid { Ok(()) } else { Err(Error::Decryption) }
}

/// A ciphertext that is made piece by piece as the MAC asks for it, and so is still in the cache.
pub(crate) enum Text<'a> {
    Ready(&'a [u8]),
    /// The buffer's input, by way of its output if it is volatile.
    Settle(Buffer<'a>),
    Encrypt {
        cipher: &'a ChaCha20<'a>,
        position: usize,
        data: Buffer<'a>,
    },
}

impl Text<'_> {
    #[inline]
    pub fn len(&self) -> usize {
        match self {
            Self::Ready(ciphertext) => ciphertext.len(),
            Self::Settle(data) | Self::Encrypt { data, .. } => data.len(),
        }
    }

    /// Splits off the first `len` bytes.
    #[inline]
    pub fn take(&mut self, len: usize) -> Self {
        match self {
            Self::Ready(ciphertext) => Self::Ready(take(ciphertext, len)),
            Self::Settle(data) => Self::Settle(data.take(len)),
            Self::Encrypt { cipher, position, data } => {
                *position += len;
                Self::Encrypt { cipher, position: *position - len, data: data.take(len) }
            }
        }
    }

    /// Produces the bytes. It must be called only once.
    #[inline]
    pub fn ciphertext(&mut self) -> &[u8] {
        match self {
            Self::Ready(ciphertext) => ciphertext,
            Self::Settle(data) => {
                data.settle();
                data.input()
            }
            Self::Encrypt { cipher, position, data } => {
                cipher.apply(*position, data.reborrow());
                data.output()
            }
        }
    }
}
