//! Encrypting single messages.

use core::fmt;

use zeroize::Zeroizing;

#[cfg(feature = "aes")]
use crate::aead::aes::Aes;
use crate::aead::{EncryptThenMac, Text, chacha20_blake3, chacha20_poly1305};
#[cfg(feature = "std")]
use crate::buffer::collect;
use crate::buffer::{Buffer, Source};
use crate::decryption::{Decryption, Step};
use crate::error::{Error, Result, check_key, check_len, room};
use crate::primitives::words;
use crate::simd::Backend;
use crate::{Algorithm, Tag};

/// A key, ready to encrypt and decrypt. It can be shared between threads, and is wiped on drop.
///
/// Prefer [`seal`](Self::seal) and [`open`](Self::open), which choose the nonce. With the other
/// calls, **never use one nonce for two messages** under the same key.
///
/// `aad` is associated data: it is authenticated but neither encrypted nor stored, and must be the
/// same when decrypting.
pub struct Cipher {
    algorithm: Algorithm,
    backend: Backend,
    key: Secret,
}

enum Secret {
    Blake3(Zeroizing<[u32; 8]>),
    Poly1305(Zeroizing<[u32; 8]>),
    #[cfg(feature = "aes")]
    Aes(Aes),
}

impl Cipher {
    /// ChaCha20-BLAKE3, with a key of [`KEY_SIZE`](crate::KEY_SIZE) bytes.
    pub fn new(key: &[u8]) -> Result<Self> {
        Self::with_algorithm(Algorithm::default(), key)
    }

    /// Any algorithm, with a key of its [`key_size`](Algorithm::key_size).
    pub fn with_algorithm(algorithm: Algorithm, key: &[u8]) -> Result<Self> {
        check_key(key, algorithm.key_size())?;
        let backend = crate::settings::checked()?;
        #[cfg(feature = "aes")]
        if let Some(aes) = Aes::new(algorithm, backend, key) {
            return Ok(Self { algorithm, backend, key: Secret::Aes(aes) });
        }
        let secret =
            if algorithm == Algorithm::ChaCha20Blake3 { Secret::Blake3 } else { Secret::Poly1305 };
        Ok(Self { algorithm, backend, key: secret(Zeroizing::new(words(key))) })
    }

    /// Runs this cipher on `backend` rather than on the [default](crate::backend). AES keeps the
    /// default.
    #[must_use]
    pub fn with_backend(mut self, backend: Backend) -> Self {
        self.backend = backend;
        self
    }

    /// The algorithm.
    pub fn algorithm(&self) -> Algorithm {
        self.algorithm
    }

    /// The length of a key, in bytes.
    pub fn key_size(&self) -> usize {
        self.algorithm.key_size()
    }

    /// The length of a nonce, in bytes.
    #[inline]
    pub fn nonce_size(&self) -> usize {
        self.algorithm.nonce_size()
    }

    /// The length of a tag, in bytes.
    #[inline]
    pub fn tag_size(&self) -> usize {
        self.algorithm.tag_size()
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
        self.algorithm.check_limits(data.len(), aad.len())?;
        Ok(match &self.key {
            Secret::Blake3(key) => self.blake3_keys(key, nonce).encrypt(data, aad),
            Secret::Poly1305(key) => self.poly1305_keys(key, nonce).encrypt(data, aad),
            #[cfg(feature = "aes")]
            Secret::Aes(aes) => aes.encrypt(nonce, data, aad),
        })
    }

    /// Checks `tag` and decrypts `data`. If the message is not authentic, the output is zeroed,
    /// even where it is also the input.
    #[inline]
    pub fn decrypt_detached<'a>(
        &self,
        nonce: &[u8],
        data: impl Into<Buffer<'a>>,
        tag: &[u8],
        aad: &[u8],
    ) -> Result<()> {
        let mut data = data.into();
        self.check(nonce, data.len(), tag, aad)?;
        match &self.key {
            Secret::Blake3(key) => self.blake3_keys(key, nonce).decrypt(data.reborrow(), tag, aad),
            Secret::Poly1305(key) => {
                self.poly1305_keys(key, nonce).decrypt(data.reborrow(), tag, aad)
            }
            #[cfg(feature = "aes")]
            Secret::Aes(aes) => aes.decrypt(nonce, data.reborrow(), tag, aad),
        }
        .inspect_err(|_| data.output().fill(0))
    }

    /// Writes `ciphertext || tag` to the start of `out`, and returns its length.
    #[inline]
    pub fn encrypt_into<'a>(
        &self,
        nonce: &[u8],
        plaintext: impl Into<Source<'a>>,
        aad: &[u8],
        out: &mut [u8],
    ) -> Result<usize> {
        let plaintext = plaintext.into();
        let len = plaintext.len() + self.tag_size();
        let (ciphertext, tag) = room(out, len)?.split_at_mut(plaintext.len());
        tag.copy_from_slice(&self.encrypt_detached(
            nonce,
            Buffer::new(plaintext, ciphertext)?,
            aad,
        )?);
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
        out: &mut [u8],
    ) -> Result<usize> {
        let (ciphertext, tag) = self.split_tag(nonce, message.into())?;
        let data = Buffer::new(ciphertext, room(out, ciphertext.len())?)?;
        self.decrypt_detached(nonce, data, &tag, aad)?;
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
        let (data, tag) = room(buffer, len.saturating_add(self.tag_size()))?.split_at_mut(len);
        tag.copy_from_slice(&self.encrypt_detached(nonce, data, aad)?);
        Ok(len + tag.len())
    }

    /// Decrypts `ciphertext || tag` where it lies, and returns the plaintext's length. If the
    /// message is not authentic, the ciphertext is zeroed.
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
        self.begin_decrypt_detached(nonce, ciphertext, &tag, aad)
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
        let text = Text::Ready(ciphertext.bytes);
        let step = match (&self.key, ciphertext.volatile) {
            (Secret::Blake3(key), false) => {
                let keys = self.blake3_keys(key, nonce);
                keys.verify(text, tag, aad)?;
                Step::Blake3(keys)
            }
            (Secret::Poly1305(key), false) => {
                let keys = self.poly1305_keys(key, nonce);
                keys.verify(text, tag, aad)?;
                Step::Poly1305(keys)
            }
            #[cfg(feature = "std")]
            _ => Step::Both {
                cipher: self,
                nonce: crate::Nonce::new(nonce),
                tag: Tag::new(tag),
                aad: aad.to_vec(),
            },
            #[cfg(not(feature = "std"))]
            _ => unreachable!("only `std` has volatile sources"),
        };
        Ok(Decryption::new(step, ciphertext))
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
        self.begin_decrypt(&nonce, message, aad)
    }

    /// The backend and key, if this is ChaCha20-BLAKE3.
    #[cfg(feature = "std")]
    #[inline]
    pub(crate) fn as_blake3(&self) -> Option<(Backend, &[u32; 8])> {
        if let Secret::Blake3(key) = &self.key { Some((self.backend, key)) } else { None }
    }

    #[inline]
    fn blake3_keys(&self, key: &[u32; 8], nonce: &[u8]) -> chacha20_blake3::MessageKeys {
        // A `Result` would move the keys, which is slow and leaves a copy behind.
        let nonce = nonce.try_into().expect("the length has been checked");
        chacha20_blake3::MessageKeys::new(self.backend, key, nonce)
    }

    #[inline]
    fn poly1305_keys(&self, key: &[u32; 8], nonce: &[u8]) -> chacha20_poly1305::MessageKeys {
        chacha20_poly1305::MessageKeys::new(self.backend, key, nonce)
    }

    #[inline]
    fn check(&self, nonce: &[u8], len: usize, tag: &[u8], aad: &[u8]) -> Result<()> {
        check_len("nonce", self.nonce_size(), nonce)?;
        check_len("tag", self.tag_size(), tag)?;
        self.algorithm.check_limits(len, aad.len())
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
    pub fn seal(&self, plaintext: &[u8], aad: &[u8]) -> Result<Vec<u8>> {
        let len = plaintext.len() + self.overhead();
        collect(len, |out| self.seal_into(plaintext, aad, out))
    }

    /// Like [`seal`](Self::seal), but writes to the start of `out` and returns the length.
    pub fn seal_into<'a>(
        &self,
        plaintext: impl Into<Source<'a>>,
        aad: &[u8],
        out: &mut [u8],
    ) -> Result<usize> {
        let plaintext = plaintext.into();
        let len = plaintext.len() + self.overhead();
        let (prefix, message) = room(out, len)?.split_at_mut(self.nonce_size());
        self.algorithm.check_seals()?;
        let nonce = self.algorithm.generate_nonce()?;
        prefix.copy_from_slice(&nonce);
        self.encrypt_into(&nonce, plaintext, aad, message)?;
        Ok(len)
    }

    /// Checks and decrypts what [`seal`](Self::seal) returned.
    pub fn open(&self, sealed: &[u8], aad: &[u8]) -> Result<Vec<u8>> {
        self.begin_open(sealed, aad)?.finish()
    }

    /// Returns `ciphertext || tag`.
    pub fn encrypt(&self, nonce: &[u8], plaintext: &[u8], aad: &[u8]) -> Result<Vec<u8>> {
        collect(plaintext.len() + self.tag_size(), |out| {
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
        f.debug_struct("Cipher").field("algorithm", &self.algorithm).finish_non_exhaustive()
    }
}
