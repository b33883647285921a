//! AWS-LC's authenticated ciphers on raw pointers, and its scrypt. Its Rust wrapper has neither.

use core::ptr::{self, NonNull};

use aws_lc_sys as ffi;

use super::buffer::Buffer;
use crate::runtime::error::{Error, Result};

pub(crate) const TAG_LEN: usize = 16;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Mode {
    Gcm128,
    Gcm256,
    GcmSiv256,
}

/// An expanded key, which AWS-LC wipes when it frees it.
pub(crate) struct Context(NonNull<ffi::EVP_AEAD_CTX>);

// SAFETY: AWS-LC lets any threads seal and open with one context of these modes at the same time.
unsafe impl Send for Context {}
// SAFETY: as above.
unsafe impl Sync for Context {}

impl Context {
    /// `key` has the length that `mode` takes.
    pub fn new(mode: Mode, key: &[u8]) -> Result<Self> {
        aws_lc_rs::init();
        // SAFETY: the first call takes nothing, and the second copies `key` before it returns.
        let context = unsafe {
            let aead = match mode {
                Mode::Gcm128 => ffi::EVP_aead_aes_128_gcm(),
                Mode::Gcm256 => ffi::EVP_aead_aes_256_gcm(),
                Mode::GcmSiv256 => ffi::EVP_aead_aes_256_gcm_siv(),
            };
            ffi::EVP_AEAD_CTX_new(aead, key.as_ptr(), key.len(), TAG_LEN)
        };
        NonNull::new(context).map(Self).ok_or(Error::OutOfMemory)
    }

    #[inline]
    pub fn encrypt(&self, nonce: &[u8], mut data: Buffer<'_>, aad: &[u8]) -> [u8; TAG_LEN] {
        data.populate();
        let (mut tag, mut tag_len) = ([0; TAG_LEN], 0);
        // SAFETY: each pointer is valid for its length. The input and output are the same or apart.
        let status = unsafe {
            ffi::EVP_AEAD_CTX_seal_scatter(
                self.0.as_ptr(),
                data.output,
                tag.as_mut_ptr(),
                &mut tag_len,
                TAG_LEN,
                nonce.as_ptr(),
                nonce.len(),
                data.input,
                data.len,
                ptr::null(),
                0,
                aad.as_ptr(),
                aad.len(),
            )
        };
        assert!(status == 1 && tag_len == TAG_LEN, "every length has been checked");
        tag
    }

    /// Whether the message is authentic. The output is overwritten either way.
    #[inline]
    #[must_use]
    pub fn decrypt(&self, nonce: &[u8], mut data: Buffer<'_>, tag: &[u8], aad: &[u8]) -> bool {
        data.populate();
        // SAFETY: each pointer is valid for its length. The input and output are the same or apart.
        let status = unsafe {
            ffi::EVP_AEAD_CTX_open_gather(
                self.0.as_ptr(),
                data.output,
                nonce.as_ptr(),
                nonce.len(),
                data.input,
                data.len,
                tag.as_ptr(),
                tag.len(),
                aad.as_ptr(),
                aad.len(),
            )
        };
        status == 1
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        // SAFETY: the context is ours, and is not used again.
        unsafe { ffi::EVP_AEAD_CTX_free(self.0.as_ptr()) }
    }
}

/// scrypt with `N = 2^log_n`, `r = 8` and `p = 1`, which takes `N` KiB. The `scrypt` crate would end the
/// process if that were not there, and would leave it unwiped.
#[cfg(feature = "file")]
pub(crate) fn scrypt(passphrase: &[u8], salt: &[u8], log_n: u8, out: &mut [u8]) -> Result<()> {
    aws_lc_rs::init();
    // SAFETY: each pointer is valid for its length.
    let status = unsafe {
        ffi::EVP_PBE_scrypt(
            passphrase.as_ptr().cast(),
            passphrase.len(),
            salt.as_ptr(),
            salt.len(),
            1 << log_n,
            8,
            1,
            usize::MAX,
            out.as_mut_ptr(),
            out.len(),
        )
    };
    if status == 1 { Ok(()) } else { Err(Error::OutOfMemory) }
}
