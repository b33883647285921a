//! Making and deriving keys.

use core::fmt;
use core::ops::Deref;

use zeroize::Zeroizing;

use crate::aead::{Algorithm, Nonce};
use crate::runtime::error::{KeyError, Result, check_range};
use crate::runtime::{os, vec};

const MAX_DERIVED_LEN: usize = 65_535;

/// Secret bytes that are wiped on drop and left out of `Debug`. Dereferences to `[u8]`.
#[derive(Clone)]
pub struct Key(Zeroizing<Box<[u8]>>);

impl Key {
    /// A copy of `bytes`. Their length is checked where the key is used.
    pub fn new(bytes: &[u8]) -> Result<Self> {
        Ok(Self(Zeroizing::new(vec::concat(&[bytes])?.into())))
    }

    pub(crate) fn zeroed(len: usize) -> Self {
        Self(Zeroizing::new(vec![0; len].into()))
    }

    #[cfg(feature = "file")]
    pub(crate) fn copy_of(parts: &[&[u8]]) -> Self {
        Self(Zeroizing::new(parts.concat().into()))
    }

    pub(crate) fn random(len: usize) -> Result<Self> {
        let mut key = Self::zeroed(len);
        os::random(&mut key.0)?;
        Ok(key)
    }

    pub(crate) fn bytes_mut(&mut self) -> &mut [u8] {
        &mut self.0
    }
}

impl Deref for Key {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.0
    }
}

impl AsRef<[u8]> for Key {
    fn as_ref(&self) -> &[u8] {
        self
    }
}

impl Algorithm {
    /// A key from the operating system's random generator.
    pub fn generate_key(self) -> Result<Key> {
        Key::random(self.key_size())
    }
}

impl fmt::Debug for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Key").finish_non_exhaustive()
    }
}

/// A ChaCha20-BLAKE3 key from the operating system's random generator.
pub fn generate_key() -> Result<Key> {
    Algorithm::default().generate_key()
}

/// A ChaCha20-BLAKE3 nonce from the operating system's random generator.
pub fn generate_nonce() -> Result<Nonce> {
    Algorithm::default().generate_nonce()
}

/// Derives `length` bytes (1 to 65,535) from `material` with BLAKE3's key derivation mode.
///
/// `context` is a fixed string that no other purpose or application uses. `material` must already
/// be a strong secret: this is not a password hash. Empty material, which is what an unset variable
/// gives, is refused.
///
/// ```
/// let master = chacha20blake3::generate_key()?;
/// let cookies = chacha20blake3::derive_key("example.com 2027 cookies", &master, 32)?;
/// let cipher = chacha20blake3::Cipher::new(&cookies)?;
/// # Ok::<(), chacha20blake3::Error>(())
/// ```
pub fn derive_key(context: &str, material: &[u8], length: usize) -> Result<Key> {
    check_range("length", 1, MAX_DERIVED_LEN, length)?;
    if material.is_empty() {
        return Err(KeyError::EmptyMaterial.into());
    }
    let mut hasher = Zeroizing::new(blake3::Hasher::new_derive_key(context));
    let mut key = Key::zeroed(length);
    Zeroizing::new(hasher.update(material).finalize_xof()).fill(&mut key.0);
    Ok(key)
}
