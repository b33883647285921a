//! What ChaCha20-BLAKE3 and ChaCha20-Poly1305 have in common.

use super::bytes::{Tag, check_tag};
use crate::primitives::chacha20::ChaCha20;
use crate::runtime::error::Result;
use crate::runtime::foreign::{Buffer, Room, Settling, Source, Staging};

/// The keys of one message, under a construction that authenticates ChaCha20's output.
pub(crate) trait EncryptThenMac {
    fn cipher(&self) -> ChaCha20<'_>;
    fn tag(&self, aad: &[u8], text: Text<'_>) -> Tag;

    #[inline]
    fn encrypt(&self, data: Buffer<'_>, aad: &[u8]) -> Tag {
        let (cipher, staging) = (&self.cipher(), Staging::default());
        self.tag(aad, Text::Encrypt { cipher, position: 0, data, staging })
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
        data.settle_by(|input| self.verify(Text::Settle(input), tag, aad))?;
        self.decrypt_verified(data);
        Ok(())
    }
}

/// A ciphertext that is made piece by piece as the MAC asks for it, and so is still in the cache.
pub(crate) enum Text<'a> {
    Ready(&'a [u8]),
    Settle(Settling<'a>),
    Encrypt { cipher: &'a ChaCha20<'a>, position: usize, data: Buffer<'a>, staging: Staging },
}

impl Text<'_> {
    #[inline]
    pub fn len(&self) -> usize {
        match self {
            Self::Ready(ciphertext) => ciphertext.len(),
            Self::Settle(input) => input.len(),
            Self::Encrypt { data, .. } => data.len(),
        }
    }

    /// Splits off the first `len` bytes.
    #[inline]
    pub fn take(&mut self, len: usize) -> Self {
        match self {
            Self::Ready(ciphertext) => Self::Ready(take(ciphertext, len)),
            Self::Settle(input) => Self::Settle(input.take(len)),
            Self::Encrypt { cipher, position, data, .. } => {
                let (start, staging) = (*position, Staging::default());
                *position += len;
                Self::Encrypt { cipher, position: start, data: data.take(len), staging }
            }
        }
    }

    /// Produces the bytes. It must be called only once.
    #[inline]
    pub fn ciphertext(&mut self) -> &[u8] {
        match self {
            Self::Ready(ciphertext) => ciphertext,
            Self::Settle(input) => input.bytes(),
            Self::Encrypt { cipher, position, data, staging } => {
                data.through(staging, |data| cipher.apply(*position, data))
            }
        }
    }

    /// Like [`Self::ciphertext`], for a MAC that can read shared memory. If this also returns a
    /// `Room`, the caller must copy the bytes there.
    ///
    /// The MAC does not read a separate, shared output, because the tag would then cover whatever
    /// another thread had written there. In place it may, since that thread could just as well have
    /// changed the plaintext.
    #[inline]
    pub fn ciphertext_source(&mut self) -> (Source<'_>, Option<Room<'_>>) {
        match self {
            Self::Ready(ciphertext) => ((*ciphertext).into(), None),
            Self::Settle(input) => (input.source(), None),
            Self::Encrypt { cipher, position, data, staging } => {
                let (len, encrypt) =
                    (data.len(), |data: &mut Buffer<'_>| cipher.apply(*position, data));
                if data.is_in_place() {
                    encrypt(data);
                    return (data.last_written(len), None);
                }
                let (ciphertext, shared_output) = data.privately(staging, encrypt);
                (ciphertext.into(), shared_output)
            }
        }
    }
}

/// Splits off the first `len` bytes.
#[inline(always)]
pub(super) fn take<'a>(bytes: &mut &'a [u8], len: usize) -> &'a [u8] {
    let head;
    (head, *bytes) = bytes.split_at(len);
    head
}
