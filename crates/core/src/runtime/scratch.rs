//! Buffers for file data.

use std::ops::Deref;

use super::error::Result;
use super::foreign::Source;
use super::vec;

/// `malloc` puts a large block 16 bytes into a page. On AMD's Zen 3, the kernel copies from its
/// own pages to such an address at less than half speed.
const ALIGNMENT: usize = 64;

/// A buffer that may hold plaintext. It is wiped when it is dropped or outgrown.
#[derive(Default)]
pub(crate) struct Scratch {
    bytes: Vec<u8>,
    start: usize,
    len: usize,
}

impl Scratch {
    /// Room for `len` bytes after the contents. It holds what earlier use has left, or zeros.
    #[inline]
    pub fn spare(&mut self, len: usize) -> Result<&mut [u8]> {
        if self.start + self.len + len > self.bytes.len() {
            self.grow(len.max(self.len))?;
        }
        Ok(&mut self.bytes[self.start + self.len..][..len])
    }

    #[cold]
    fn grow(&mut self, more: usize) -> Result<()> {
        let capacity = ALIGNMENT + self.len + more;
        let mut bytes = vec::with_capacity::<u8>(capacity)?;
        let start = bytes.as_ptr().addr().wrapping_neg() % ALIGNMENT;
        bytes.resize(capacity, 0);
        bytes[start..][..self.len].copy_from_slice(self);
        *self = Self { bytes, start, len: self.len };
        Ok(())
    }

    /// Adds the first `len` bytes of the spare room to the contents.
    #[inline]
    pub fn advance(&mut self, len: usize) {
        assert!(self.start + self.len + len <= self.bytes.len());
        self.len += len;
    }

    #[inline]
    pub fn extend<'a>(&mut self, bytes: impl Into<Source<'a>>) -> Result<()> {
        let bytes = bytes.into();
        bytes.copy_to(self.spare(bytes.len())?);
        self.len += bytes.len();
        Ok(())
    }

    /// Removes the first `len` bytes, and moves the rest to the start.
    pub fn remove_first(&mut self, len: usize) {
        self.bytes[self.start..][..self.len].copy_within(len.., 0);
        self.len -= len;
    }

    pub fn truncate(&mut self, len: usize) {
        self.len = self.len.min(len);
    }

    pub fn clear(&mut self) {
        self.len = 0;
    }

    /// The memory that it takes.
    pub fn capacity(&self) -> usize {
        self.bytes.len()
    }
}

impl Deref for Scratch {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        &self.bytes[self.start..][..self.len]
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        zeroize::zeroize_bytes(&mut self.bytes);
    }
}
