//! AES-GCM and AES-GCM-SIV, from AWS-LC.
//!
//! AWS-LC uses VAES only together with AVX-512. On CPUs that have one without the other, such as
//! Zen 3 and Alder Lake, longer GCM messages go to our own kernel.

use super::bytes::{Tag, check_tag};
use super::gcm;
use crate::runtime::error::{Error, Result};
use crate::runtime::foreign::Buffer;
use crate::runtime::foreign::aws_lc::{Context, Mode};
use crate::runtime::threads::{COPY_SPEED, Plan};
use crate::simd::{Backend, vaes};

/// Below this, AWS-LC is as fast.
const VAES_FROM: usize = 512;

pub(super) struct Aes {
    mode: Mode,
    context: Context,
    vaes: Option<Box<vaes::Key>>,
}

impl Aes {
    pub fn new(mode: Mode, backend: Backend, key: &[u8]) -> Result<Self> {
        let vaes = if mode == Mode::GcmSiv256 { None } else { vaes::Key::new(backend, key) };
        Ok(Self { mode, context: Context::new(mode, key)?, vaes })
    }

    #[inline]
    fn vaes_for(&self, len: usize) -> Option<&vaes::Key> {
        self.vaes.as_deref().filter(|_| len >= VAES_FROM)
    }

    #[inline]
    pub fn encrypt(&self, nonce: &[u8], mut data: Buffer<'_>, aad: &[u8]) -> Tag {
        if let Some(key) = self.vaes_for(data.len()) {
            return Tag::new(&gcm::crypt::<false>(key, nonce, data, aad));
        }
        // GCM-SIV reads the plaintext twice, so one that could change in between is copied first.
        if self.mode == Mode::GcmSiv256 {
            settle(&mut data);
        }
        Tag::new(&self.context.encrypt(nonce, data, aad))
    }

    /// Writes the output before it knows the result. After a failure the caller must zero it,
    /// unless it is also the input.
    #[inline]
    pub fn decrypt(
        &self,
        nonce: &[u8],
        mut data: Buffer<'_>,
        tag: &[u8],
        aad: &[u8],
    ) -> Result<()> {
        let in_place = data.is_in_place();
        if let Some(key) = self.vaes_for(data.len()) {
            let expected = Tag::new(&gcm::crypt::<true>(key, nonce, data.reborrow(), aad));
            let result = check_tag(expected, tag);
            if result.is_err() && in_place {
                // Encrypting with the same keystream restores the caller's ciphertext.
                Tag::new(&gcm::crypt::<false>(key, nonce, data, aad)).wipe();
            }
            return result;
        }
        settle(&mut data);
        if self.context.decrypt(nonce, data.reborrow(), tag, aad) {
            return Ok(());
        }
        if !in_place || data.is_empty() {
            return Err(Error::Decryption);
        }
        data.into_room().wipe();
        Err(Error::Overwritten)
    }
}

/// [`Buffer::settle`], on several threads if there is much to copy.
#[inline]
fn settle(data: &mut Buffer<'_>) {
    if data.input().stable().is_some() || data.is_in_place() {
        return;
    }
    let plan = Plan::new(data.len() / COPY_SPEED);
    let Some(len) = plan.piece_len.map(|len| COPY_SPEED * len) else { return data.settle() };
    data.settle_by(|mut rest| {
        let pieces = (0..rest.len()).step_by(len).map(|_| rest.take(len.min(rest.len())));
        plan.map(pieces, |piece| piece.copy());
    });
}
