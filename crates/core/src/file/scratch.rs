//! Buffers for file data.

use std::ops::Deref;

use crate::buffer::copy_bytes;

/// `malloc` puts a large block 16 bytes into a page. On AMD's Zen 3, the kernel copies from its
/// own pages to such an address at less than half speed.
const ALIGNMENT: usize = 64;

/// A buffer that may hold plaintext. It is wiped when it is dropped or outgrown.
#[derive(Default)]
pub(super) struct Scratch {
    bytes: Vec<u8>,
    start: usize,
    len: usize,
}

impl Scratch {
    /// Keeps the contents up to `len`. Any new bytes are left from earlier use, or zero.
    pub fn resize(&mut self, len: usize) -> &mut [u8] {
        if self.start + len > self.bytes.len() {
            let mut bytes = vec![0; ALIGNMENT + len.max(2 * self.len)];
            let start = bytes.as_ptr().addr().wrapping_neg() % ALIGNMENT;
            bytes[start..][..self.len].copy_from_slice(self);
            *self = Self { bytes, start, len };
        }
        self.len = len;
        &mut self.bytes[self.start..][..len]
    }

    pub fn extend(&mut self, bytes: &[u8]) {
        let end = self.len;
        copy_bytes(bytes, &mut self.resize(end + bytes.len())[end..]);
    }

    pub fn clear(&mut self) {
        self.len = 0;
    }
}

impl Deref for Scratch {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.bytes[self.start..][..self.len]
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        zeroize::zeroize_bytes(&mut self.bytes);
    }
}
