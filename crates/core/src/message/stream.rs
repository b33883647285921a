//! A sequence of messages with counted nonces.

use core::fmt;

use portable_atomic::{AtomicU64, Ordering::Relaxed};

use super::cipher::Cipher;
use super::decryption::Decryption;
use crate::aead::{NONCE_SIZE, TAG_SIZE};
use crate::runtime::error::{Error, Result, exactly};
use crate::runtime::foreign::{Room, Source};
use crate::runtime::os::Process;

/// ChaCha20-BLAKE3 for messages in a fixed order: a dropped, repeated or reordered one fails.
///
/// Message `i` uses the first nonce with `i` added to its last eight bytes (little-endian,
/// wrapping). One counter serves encryption and decryption, so each direction of a conversation
/// needs its own key or nonce.
///
/// No two encryptions on one `Stream` use the same nonce. Threads each claim an index atomically,
/// it cannot be cloned, and it refuses to encrypt in a forked child or after 2⁶⁴ − 1 messages.
///
/// ```
/// use chacha20blake3::{Stream, generate_key, generate_nonce};
///
/// let (key, nonce) = (generate_key()?, generate_nonce()?);
/// let (sender, receiver) = (Stream::new(&key, &nonce)?, Stream::new(&key, &nonce)?);
/// let first = sender.encrypt(b"one", b"")?;
/// let second = sender.encrypt(b"two", b"")?;
///
/// assert!(receiver.decrypt(&second, b"").is_err());
/// assert_eq!(receiver.decrypt(&first, b"")?, b"one");
/// assert_eq!(receiver.decrypt(&second, b"")?, b"two");
/// # Ok::<(), chacha20blake3::Error>(())
/// ```
pub struct Stream {
    cipher: Cipher,
    first_nonce: [u8; NONCE_SIZE],
    /// Guards no other memory, so relaxed ordering is enough.
    index: AtomicU64,
    owner: Process,
}

impl Stream {
    /// Takes a key of [`KEY_SIZE`](crate::KEY_SIZE) bytes and a first nonce of [`NONCE_SIZE`].
    pub fn new(key: &[u8], nonce: &[u8]) -> Result<Self> {
        Ok(Self {
            cipher: Cipher::new(key)?,
            first_nonce: *exactly("nonce", nonce)?,
            index: AtomicU64::new(0),
            owner: Process::current(),
        })
    }

    /// The index of the next message, from 0.
    pub fn message_index(&self) -> u64 {
        self.index.load(Relaxed)
    }

    /// Writes the next message, `ciphertext || tag`, to the start of `out`, and returns its length.
    #[inline]
    pub fn encrypt_into<'a>(
        &self,
        plaintext: impl Into<Source<'a>>,
        aad: &[u8],
        out: impl Into<Room<'a>>,
    ) -> Result<usize> {
        self.owner.check_not_forked()?;
        let plaintext = plaintext.into();
        let out = out.into().first(plaintext.len() + TAG_SIZE)?;
        let index = (self.index.fetch_update(Relaxed, Relaxed, |index| index.checked_add(1)))
            .map_err(|_| Error::StreamExhausted)?;
        self.cipher.encrypt_into(&self.nonce(index), plaintext, aad, out)
    }

    /// Decrypts the next message to the start of `out`, and returns the plaintext's length. If the
    /// message is not authentic, that part of `out` is zeroed and the stream does not advance.
    #[inline]
    pub fn decrypt_into<'a>(
        &self,
        message: impl Into<Source<'a>>,
        aad: &[u8],
        out: impl Into<Room<'a>>,
    ) -> Result<usize> {
        let message = message.into();
        let mut out = out.into().first(message.len().saturating_sub(TAG_SIZE))?;
        self.begin_decrypt(message, aad).inspect_err(|_| out.reborrow().wipe())?.finish_into(out)
    }

    /// The first step of decrypting the next message; see [`Decryption`]. The second step advances
    /// the stream, and fails if another call has advanced it in between.
    #[inline]
    pub fn begin_decrypt<'a>(
        &'a self,
        message: impl Into<Source<'a>>,
        aad: &[u8],
    ) -> Result<Decryption<'a>> {
        let index = self.message_index();
        if index == u64::MAX {
            return Err(Error::StreamExhausted);
        }
        Ok(self
            .cipher
            .begin_decrypt(&self.nonce(index), message, aad)?
            .advancing(&self.index, index))
    }

    /// Returns the next message, `ciphertext || tag`.
    #[cfg(feature = "std")]
    pub fn encrypt(&self, plaintext: &[u8], aad: &[u8]) -> Result<Vec<u8>> {
        crate::runtime::vec::written_by(plaintext.len() + TAG_SIZE, |out| {
            self.encrypt_into(plaintext, aad, out)
        })
    }

    /// Checks and decrypts the next message. A failure does not advance the stream.
    #[cfg(feature = "std")]
    pub fn decrypt(&self, message: &[u8], aad: &[u8]) -> Result<Vec<u8>> {
        self.begin_decrypt(message, aad)?.finish()
    }

    #[inline]
    fn nonce(&self, index: u64) -> [u8; NONCE_SIZE] {
        let mut nonce = self.first_nonce;
        let counter = &mut nonce.as_chunks_mut().0[2];
        *counter = u64::from_le_bytes(*counter).wrapping_add(index).to_le_bytes();
        nonce
    }
}

impl fmt::Debug for Stream {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Stream")
            .field("message_index", &self.message_index())
            .finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_exhausted_stream_refuses_rather_than_wraps() {
        let [sender, receiver] = [(); 2].map(|()| {
            let stream = Stream::new(&[1; 32], &[2; 24]).unwrap();
            stream.index.store(u64::MAX - 1, Relaxed);
            stream
        });
        let last = sender.encrypt(b"last", b"").unwrap();
        assert_eq!(receiver.decrypt(&last, b"").unwrap(), b"last");
        for _ in 0..2 {
            assert!(matches!(sender.encrypt(b"more", b""), Err(Error::StreamExhausted)));
            assert!(matches!(receiver.decrypt(&last, b""), Err(Error::StreamExhausted)));
        }
        assert_eq!(sender.message_index(), u64::MAX);
    }
}
