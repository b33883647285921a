//! AEGIS, of RFC 10032, from libaegis.

use zeroize::Zeroizing;

use super::bytes::Tag;
use crate::runtime::error::{Error, Result};
use crate::runtime::foreign::Buffer;
use crate::runtime::foreign::aegis::{self, Variant};

pub(super) struct Aegis {
    variant: &'static Variant,
    /// A shorter key is followed by zeros.
    key: Zeroizing<[u8; 32]>,
}

impl Aegis {
    #[inline]
    pub fn new(variant: &'static Variant, key: &[u8]) -> Self {
        aegis::init();
        let mut new = Self { variant, key: Zeroizing::default() };
        new.key[..key.len()].copy_from_slice(key);
        new
    }

    #[inline]
    pub fn encrypt(&self, nonce: &[u8], data: Buffer<'_>, aad: &[u8]) -> Tag {
        Tag::new(&self.variant.encrypt(&*self.key, nonce, data, aad))
    }

    /// Writes the output before it knows the result, and zeroes it after a failure.
    #[inline]
    pub fn decrypt(&self, nonce: &[u8], data: Buffer<'_>, tag: &[u8], aad: &[u8]) -> Result<()> {
        let overwrites = data.is_in_place() && !data.is_empty();
        match self.variant.decrypt(&*self.key, nonce, data, tag, aad) {
            true => Ok(()),
            false if overwrites => Err(Error::Overwritten),
            false => Err(Error::Decryption),
        }
    }
}
