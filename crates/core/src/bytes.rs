//! Short public values whose length depends on the algorithm.

use core::fmt;
use core::ops::Deref;

/// A nonce. Dereferences to `[u8]`.
pub type Nonce = Bytes<{ crate::NONCE_SIZE }>;

/// An authentication tag. Dereferences to `[u8]`.
pub type Tag = Bytes<{ crate::TAG_SIZE }>;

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

impl<const MAX: usize> fmt::Debug for Bytes<MAX> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.iter().try_for_each(|byte| write!(f, "{byte:02x}"))
    }
}
