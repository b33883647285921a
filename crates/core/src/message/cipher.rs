//! Encrypting single messages.

use core::fmt;

use super::decryption::Decryption;
use crate::aead::{Algorithm, ExpandedKey, MAX_NONCE_SIZE, MAX_TAG_SIZE, Tag};
use crate::runtime::error::{Error, Result, check_key, check_len};
use crate::runtime::foreign::{Buffer, Room, Scrubbed, Source};
#[cfg(feature = "std")]
use crate::runtime::vec;
use crate::simd::{self, Backend};

/// A key, ready to encrypt and decrypt. It can be shared between threads, and is wiped on drop.
///
/// Prefer [`seal`](Self::seal) and [`open`](Self::open), which choose the nonce. With the other
/// calls, **never use one nonce for two messages** under the same key.
///
/// `aad` is associated data: it is authenticated but neither encrypted nor stored, and must be the
/// same when decrypting.
pub struct Cipher {
    pub(super) key: Scrubbed<ExpandedKey>,
}

impl Cipher {
    /// ChaCha20-BLAKE3, with a key of [`KEY_SIZE`](crate::KEY_SIZE) bytes.
    pub fn new(key: &[u8]) -> Result<Self> {
        Self::with_algorithm(Algorithm::default(), key)
    }

    /// Any algorithm, with a key of its [`key_size`](Algorithm::key_size).
    pub fn with_algorithm(algorithm: Algorithm, key: &[u8]) -> Result<Self> {
        check_key(key, algorithm.key_size())?;
        Ok(Self { key: Scrubbed::new(ExpandedKey::new(algorithm, simd::checked_backend()?, key)?) })
    }

    /// Runs this cipher on `backend` rather than on the [default](crate::backend). AES keeps the
    /// default, and AEGIS always takes the best instructions that the CPU has.
    #[must_use]
    pub fn with_backend(mut self, backend: Backend) -> Self {
        self.key.backend = backend;
        self
    }

    /// The algorithm.
    pub fn algorithm(&self) -> Algorithm {
        self.key.algorithm
    }

    /// The length of a key, in bytes.
    pub fn key_size(&self) -> usize {
        self.key.algorithm.key_size()
    }

    /// The length of a nonce, in bytes.
    #[inline]
    pub fn nonce_size(&self) -> usize {
        self.key.algorithm.nonce_size()
    }

    /// The length of a tag, in bytes.
    #[inline]
    pub fn tag_size(&self) -> usize {
        self.key.algorithm.tag_size()
    }

    /// How much longer a sealed message is than its plaintext, in bytes.
    #[inline]
    pub fn overhead(&self) -> usize {
        self.nonce_size() + self.tag_size()
    }

    /// Encrypts `data` and returns the tag.
    ///
    /// ```
    /// # let cipher = chacha20blake3::Cipher::new(&[7; 32])?;
    /// # let nonce = [9; 24];
    /// let mut data = *b"attack at dawn";
    /// let tag = cipher.encrypt_detached(&nonce, &mut data, b"")?;
    /// cipher.decrypt_detached(&nonce, &mut data, &tag, b"")?;
    /// assert_eq!(&data, b"attack at dawn");
    /// # Ok::<(), chacha20blake3::Error>(())
    /// ```
    #[inline]
    pub fn encrypt_detached<'a>(
        &self,
        nonce: &[u8],
        data: impl Into<Buffer<'a>>,
        aad: &[u8],
    ) -> Result<Tag> {
        let data = data.into();
        check_len("nonce", self.nonce_size(), nonce)?;
        self.key.algorithm.check_limits(data.len(), aad.len())?;
        Ok(self.key.encrypt(nonce, data, aad))
    }

    /// Checks `tag` and decrypts `data`. If the message is not authentic, a separate output is
    /// zeroed. In place, the ciphertext stays as it was, unless the error is [`Error::Overwritten`].
    #[inline]
    pub fn decrypt_detached<'a>(
        &self,
        nonce: &[u8],
        data: impl Into<Buffer<'a>>,
        tag: &[u8],
        aad: &[u8],
    ) -> Result<()> {
        let data = data.into();
        self.check(nonce, data.len(), tag, aad)?;
        self.key.decrypt(nonce, data, tag, aad)
    }

    /// Writes `ciphertext || tag` to the start of `out`, and returns its length.
    #[inline]
    pub fn encrypt_into<'a>(
        &self,
        nonce: &[u8],
        plaintext: impl Into<Source<'a>>,
        aad: &[u8],
        out: impl Into<Room<'a>>,
    ) -> Result<usize> {
        let plaintext = plaintext.into();
        let len = plaintext.len() + self.tag_size();
        let mut out = out.into().first(len)?;
        let tag = self.encrypt_detached(nonce, Buffer::taking(plaintext, &mut out), aad)?;
        out.push(&tag);
        Ok(len)
    }

    /// Decrypts `ciphertext || tag` to the start of `out`, and returns the plaintext's length. If
    /// the message is not authentic, that part of `out` is zeroed.
    #[inline]
    pub fn decrypt_into<'a>(
        &self,
        nonce: &[u8],
        message: impl Into<Source<'a>>,
        aad: &[u8],
        out: impl Into<Room<'a>>,
    ) -> Result<usize> {
        let (ciphertext, tag) = self.split_tag(nonce, message.into())?;
        let data = Buffer::new(ciphertext, out.into().first(ciphertext.len())?)?;
        self.decrypt_detached(nonce, data, tag.stable_in(&mut [0; MAX_TAG_SIZE]), aad)?;
        Ok(ciphertext.len())
    }

    /// Turns the first `len` bytes of `buffer` into `ciphertext || tag`, and returns its length.
    #[inline]
    pub fn encrypt_in_place(
        &self,
        nonce: &[u8],
        buffer: &mut [u8],
        len: usize,
        aad: &[u8],
    ) -> Result<usize> {
        let needed = Room::from(&mut *buffer).first(len.saturating_add(self.tag_size()))?.len();
        let (data, tag) = buffer[..needed].split_at_mut(len);
        tag.copy_from_slice(&self.encrypt_detached(nonce, data, aad)?);
        Ok(len + tag.len())
    }

    /// Decrypts `ciphertext || tag` where it lies, and returns the plaintext's length. If the
    /// message is not authentic, it stays as it was, unless the error is [`Error::Overwritten`].
    #[inline]
    pub fn decrypt_in_place(&self, nonce: &[u8], message: &mut [u8], aad: &[u8]) -> Result<usize> {
        let len = self.split_tag(nonce, (&*message).into())?.0.len();
        let (data, tag) = message.split_at_mut(len);
        self.decrypt_detached(nonce, data, tag, aad)?;
        Ok(len)
    }

    /// The first step of decrypting `ciphertext || tag`; see [`Decryption`].
    #[inline]
    pub fn begin_decrypt<'a>(
        &'a self,
        nonce: &[u8],
        message: impl Into<Source<'a>>,
        aad: &[u8],
    ) -> Result<Decryption<'a>> {
        let (ciphertext, tag) = self.split_tag(nonce, message.into())?;
        self.begin_decrypt_detached(nonce, ciphertext, tag.stable_in(&mut [0; MAX_TAG_SIZE]), aad)
    }

    /// The first step of decrypting a message whose tag is kept apart; see [`Decryption`].
    #[inline]
    pub fn begin_decrypt_detached<'a>(
        &'a self,
        nonce: &[u8],
        ciphertext: impl Into<Source<'a>>,
        tag: &[u8],
        aad: &[u8],
    ) -> Result<Decryption<'a>> {
        let ciphertext = ciphertext.into();
        self.check(nonce, ciphertext.len(), tag, aad)?;
        Decryption::begin(&self.key, nonce, ciphertext, tag, aad)
    }

    /// The first step of opening a sealed message; see [`Decryption`].
    #[inline]
    pub fn begin_open<'a>(
        &'a self,
        sealed: impl Into<Source<'a>>,
        aad: &[u8],
    ) -> Result<Decryption<'a>> {
        let (nonce, message) =
            sealed.into().split_at(self.nonce_size()).ok_or(Error::Decryption)?;
        self.begin_decrypt(nonce.stable_in(&mut [0; MAX_NONCE_SIZE]), message, aad)
    }

    /// Checks and decrypts a sealed message to the start of `out`, and returns the plaintext's
    /// length. If the message is not authentic, that part of `out` is zeroed.
    #[inline]
    pub fn open_into<'a>(
        &self,
        sealed: impl Into<Source<'a>>,
        aad: &[u8],
        out: impl Into<Room<'a>>,
    ) -> Result<usize> {
        let (nonce, message) =
            sealed.into().split_at(self.nonce_size()).ok_or(Error::Decryption)?;
        self.decrypt_into(nonce.stable_in(&mut [0; MAX_NONCE_SIZE]), message, aad, out)
    }

    #[inline]
    fn check(&self, nonce: &[u8], len: usize, tag: &[u8], aad: &[u8]) -> Result<()> {
        check_len("nonce", self.nonce_size(), nonce)?;
        check_len("tag", self.tag_size(), tag)?;
        self.key.algorithm.check_limits(len, aad.len())
    }

    /// A wrong nonce length is the caller's mistake, so it is reported before a short message.
    #[inline]
    fn split_tag<'a>(&self, nonce: &[u8], message: Source<'a>) -> Result<(Source<'a>, Source<'a>)> {
        check_len("nonce", self.nonce_size(), nonce)?;
        let len = message.len().checked_sub(self.tag_size());
        len.and_then(|len| message.split_at(len)).ok_or(Error::Decryption)
    }
}

#[cfg(feature = "std")]
impl Cipher {
    /// Encrypts under a fresh random nonce, and returns `nonce || ciphertext || tag`.
    ///
    /// Refuses AES-GCM and ChaCha20-Poly1305, whose random nonces are safe for only 2³² messages.
    /// With AEGIS-128X4, one key may seal up to 2⁴⁸.
    pub fn seal(&self, plaintext: &[u8], aad: &[u8]) -> Result<Vec<u8>> {
        let len = plaintext.len() + self.overhead();
        vec::written_by(len, |out| self.seal_into(plaintext, aad, out))
    }

    /// Like [`seal`](Self::seal), but writes to the start of `out` and returns the length.
    pub fn seal_into<'a>(
        &self,
        plaintext: impl Into<Source<'a>>,
        aad: &[u8],
        out: impl Into<Room<'a>>,
    ) -> Result<usize> {
        let plaintext = plaintext.into();
        let len = plaintext.len() + self.overhead();
        let mut out = out.into().first(len)?;
        self.key.algorithm.check_seals()?;
        let nonce = self.key.algorithm.generate_nonce()?;
        out.push(&nonce);
        self.encrypt_into(&nonce, plaintext, aad, out)?;
        Ok(len)
    }

    /// Checks and decrypts what [`seal`](Self::seal) returned.
    pub fn open(&self, sealed: &[u8], aad: &[u8]) -> Result<Vec<u8>> {
        self.begin_open(sealed, aad)?.finish()
    }

    /// Returns `ciphertext || tag`.
    pub fn encrypt(&self, nonce: &[u8], plaintext: &[u8], aad: &[u8]) -> Result<Vec<u8>> {
        vec::written_by(plaintext.len() + self.tag_size(), |out| {
            self.encrypt_into(nonce, plaintext, aad, out)
        })
    }

    /// Checks and decrypts `ciphertext || tag`.
    pub fn decrypt(&self, nonce: &[u8], message: &[u8], aad: &[u8]) -> Result<Vec<u8>> {
        self.begin_decrypt(nonce, message, aad)?.finish()
    }
}

impl fmt::Debug for Cipher {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Cipher").field("algorithm", &self.key.algorithm).finish_non_exhaustive()
    }
}
