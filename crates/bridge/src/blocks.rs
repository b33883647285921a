//! REncrypt's blocks.
//!
//! A block is `ciphertext || tag || nonce`, with a random nonce, and with `aad || le64(block_index)`
//! as its associated data.

pub use chacha20blake3::internal::Joined;
use chacha20blake3::{Buffer, Cipher, Error, Result, Room, Source};

use crate::memory::{MAX_TRAILER, trailer_in};

/// Encrypts numbered blocks.
pub struct Blocks(pub Cipher);

/// A block's associated data.
#[inline(always)]
pub fn bind(aad: &[u8], block_index: u64) -> Result<Joined> {
    Joined::new([aad, &block_index.to_le_bytes()])
}

impl Blocks {
    /// How much longer a block is than its plaintext.
    #[inline]
    pub fn overhead(&self) -> usize {
        self.0.overhead()
    }

    /// The length of the plaintext in a block of `len` bytes.
    #[inline]
    pub fn plaintext_len(&self, len: usize) -> Result<usize> {
        len.checked_sub(self.overhead()).ok_or(Error::Decryption)
    }

    /// Encrypts `text`, and writes what follows it to `trailer`. `aad` comes from [`bind`].
    #[inline]
    pub fn encrypt(&self, text: Buffer<'_>, mut trailer: Room<'_>, aad: &[u8]) -> Result<()> {
        let nonce = self.0.algorithm().generate_nonce()?;
        trailer.push(&self.0.encrypt_detached(&nonce, text, aad)?);
        trailer.push(&nonce);
        Ok(())
    }

    /// Undoes [`encrypt`](Self::encrypt).
    #[inline]
    pub fn decrypt(&self, text: Buffer<'_>, trailer: Source<'_>, aad: &[u8]) -> Result<()> {
        let space = &mut [0; MAX_TRAILER];
        let (tag, nonce) = trailer_in(trailer, space).split_at(self.0.tag_size());
        self.0.decrypt_detached(nonce, text, tag, aad)
    }
}
