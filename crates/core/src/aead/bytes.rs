//! Short public values whose length depends on the algorithm.

use core::fmt;
use core::ops::Deref;

use constant_time_eq::constant_time_eq;

use super::algorithm::{MAX_NONCE_SIZE, MAX_TAG_SIZE};
use crate::runtime::error::{Error, Result};

/// A nonce. Dereferences to `[u8]`.
pub type Nonce = Bytes<MAX_NONCE_SIZE>;

/// An authentication tag. Dereferences to `[u8]`.
pub type Tag = Bytes<MAX_TAG_SIZE>;

/// At most `MAX` bytes, held inline.
#[derive(Clone, Copy)]
pub struct Bytes<const MAX: usize> {
    bytes: [u8; MAX],
    len: usize,
}

impl<const MAX: usize> Bytes<MAX> {
    #[inline]
    pub(crate) fn new(value: &[u8]) -> Self {
        let mut bytes = [0; MAX];
        bytes[..value.len()].copy_from_slice(value);
        Self { bytes, len: value.len() }
    }

    #[inline]
    pub(crate) fn wipe(&mut self) {
        zeroize::zeroize_bytes(&mut self.bytes);
    }
}

impl<const MAX: usize> Deref for Bytes<MAX> {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        &self.bytes[..self.len]
    }
}

impl<const MAX: usize> AsRef<[u8]> for Bytes<MAX> {
    #[inline]
    fn as_ref(&self) -> &[u8] {
        self
    }
}

impl<const MAX: usize> fmt::Debug for Bytes<MAX> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.iter().try_for_each(|byte| write!(f, "{byte:02x}"))
    }
}

#[inline]
pub(super) fn check_tag(mut expected: Tag, tag: &[u8]) -> Result<()> {
    let valid = constant_time_eq(&expected, tag);
    // The expected tag is wiped, because anyone who learnt it could make a forged message open.
    expected.wipe();
    if valid { Ok(()) } else { Err(Error::Decryption) }
}

#[cfg(feature = "std")]
impl super::algorithm::Algorithm {
    /// A nonce from the operating system's random generator.
    #[inline]
    pub fn generate_nonce(self) -> Result<Nonce> {
        let mut nonce = Nonce { bytes: [0; MAX_NONCE_SIZE], len: self.nonce_size() };
        crate::runtime::os::random(&mut nonce.bytes[..nonce.len])?;
        Ok(nonce)
    }
}
