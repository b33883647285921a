//! Encrypting single messages.

use core::fmt;

use zeroize::Zeroizing;

use crate::aead::chacha20_blake3::MessageKeys;
use crate::buffer::Buffer;
#[cfg(feature = "std")]
use crate::buffer::collect;
use crate::decryption::Decryption;
use crate::error::{Error, Result, exactly, room};
use crate::primitives::words;
use crate::simd::Backend;
use crate::{KEY_SIZE, NONCE_SIZE, TAG_SIZE, Tag};

/// A key, ready to encrypt and decrypt. It can be shared between threads, and is wiped on drop.
///
/// Prefer [`seal`](Self::seal) and [`open`](Self::open), which choose the nonce. With the other
/// calls, **never use one nonce for two messages** under the same key.
///
/// `aad` is associated data: it is authenticated but neither encrypted nor stored, and must be the
/// same when decrypting.
pub struct Cipher {
    backend: Backend,
    key: Zeroizing<[u32; 8]>,
}

impl Cipher {
    /// Takes a key of [`KEY_SIZE`] bytes.
    pub fn new(key: &[u8]) -> Result<Self> {
        check_key(key, KEY_SIZE)?;
        #[cfg(feature = "std")]
        crate::threads()?;
        Ok(Self { backend: crate::backend()?, key: Zeroizing::new(words(key)) })
    }

    /// Runs this cipher on `backend` rather than on the [default](crate::backend).
    #[must_use]
    pub fn with_backend(mut self, backend: Backend) -> Self {
        self.backend = backend;
        self
    }

    /// The length of a key, in bytes.
    pub fn key_size(&self) -> usize {
        KEY_SIZE
    }

    /// The length of a nonce, in bytes.
    pub fn nonce_size(&self) -> usize {
        NONCE_SIZE
    }

    /// The length of a tag, in bytes.
    pub fn tag_size(&self) -> usize {
        TAG_SIZE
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
        Ok(Tag::new(&self.message_keys(nonce)?.encrypt(data.into(), aad)))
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
        let (keys, tag, mut data) = (self.message_keys(nonce)?, exactly("tag", tag)?, data.into());
        keys.verify(data.input(), tag, aad).inspect_err(|_| data.output().fill(0))?;
        keys.decrypt(data);
        Ok(())
    }

    /// Writes `ciphertext || tag` to the start of `out`, and returns its length.
    #[inline]
    pub fn encrypt_into(
        &self,
        nonce: &[u8],
        plaintext: &[u8],
        aad: &[u8],
        out: &mut [u8],
    ) -> Result<usize> {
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
    pub fn decrypt_into(
        &self,
        nonce: &[u8],
        message: &[u8],
        aad: &[u8],
        out: &mut [u8],
    ) -> Result<usize> {
        let (ciphertext, tag) = self.split_tag(nonce, message)?;
        let data = Buffer::new(ciphertext, room(out, ciphertext.len())?)?;
        self.decrypt_detached(nonce, data, tag, aad)?;
        Ok(ciphertext.len())
    }

    /// The first step of decrypting `ciphertext || tag`; see [`Decryption`].
    #[inline]
    pub fn begin_decrypt<'a>(
        &'a self,
        nonce: &[u8],
        message: &'a [u8],
        aad: &'a [u8],
    ) -> Result<Decryption<'a>> {
        let (ciphertext, tag) = self.split_tag(nonce, message)?;
        self.begin_decrypt_detached(nonce, ciphertext, tag, aad)
    }

    /// The first step of decrypting a message whose tag is kept apart; see [`Decryption`].
    #[inline]
    pub fn begin_decrypt_detached<'a>(
        &'a self,
        nonce: &[u8],
        ciphertext: &'a [u8],
        tag: &[u8],
        aad: &'a [u8],
    ) -> Result<Decryption<'a>> {
        let keys = self.message_keys(nonce)?;
        keys.verify(ciphertext, exactly("tag", tag)?, aad)?;
        Ok(Decryption::new(keys, ciphertext))
    }

    /// The first step of opening a sealed message; see [`Decryption`].
    #[inline]
    pub fn begin_open<'a>(&'a self, sealed: &'a [u8], aad: &'a [u8]) -> Result<Decryption<'a>> {
        let (nonce, message) =
            sealed.split_at_checked(self.nonce_size()).ok_or(Error::Decryption)?;
        self.begin_decrypt(nonce, message, aad)
    }

    #[inline]
    fn message_keys(&self, nonce: &[u8]) -> Result<MessageKeys> {
        Ok(MessageKeys::new(self.backend, &self.key, exactly("nonce", nonce)?))
    }

    /// A wrong nonce length is the caller's mistake, so it is reported before a short message.
    #[inline]
    fn split_tag<'a>(&self, nonce: &[u8], message: &'a [u8]) -> Result<(&'a [u8], &'a [u8])> {
        crate::error::check_len("nonce", self.nonce_size(), nonce)?;
        let len = message.len().checked_sub(self.tag_size()).ok_or(Error::Decryption)?;
        Ok(message.split_at(len))
    }
}

#[cfg(feature = "std")]
impl Cipher {
    /// Encrypts under a fresh random nonce, and returns `nonce || ciphertext || tag`.
    pub fn seal(&self, plaintext: &[u8], aad: &[u8]) -> Result<Vec<u8>> {
        let len = self.nonce_size() + plaintext.len() + self.tag_size();
        collect(len, |out| self.seal_into(plaintext, aad, out))
    }

    /// Like [`seal`](Self::seal), but writes to the start of `out` and returns the length.
    pub fn seal_into(&self, plaintext: &[u8], aad: &[u8], out: &mut [u8]) -> Result<usize> {
        let len = self.nonce_size() + plaintext.len() + self.tag_size();
        let (prefix, message) = room(out, len)?.split_at_mut(self.nonce_size());
        let nonce = crate::generate_nonce()?;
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
        f.debug_struct("Cipher").field("backend", &self.backend).finish_non_exhaustive()
    }
}

/// Checks a key's length, and recognises the usual mistake of passing it as text.
fn check_key(key: &[u8], expected: usize) -> Result<()> {
    let actual = key.len();
    if actual == expected {
        return Ok(());
    }
    // Only a key that is being refused gets here, so these branches see no key in use.
    let text = key.trim_ascii();
    let digits = text.strip_suffix(b"==").or(text.strip_suffix(b"=")).unwrap_or(text);
    let is_base64 = |byte: &u8| byte.is_ascii_alphanumeric() || b"+/-_".contains(byte);
    let encoding = if text.len() == 2 * expected && text.iter().all(u8::is_ascii_hexdigit) {
        "hex"
    } else if digits.len() == (4 * expected).div_ceil(3) && digits.iter().all(is_base64) {
        "Base64"
    } else {
        return Err(Error::Length { name: "key", expected, actual });
    };
    Err(Error::EncodedKey { expected, actual, encoding })
}
