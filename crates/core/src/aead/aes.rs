//! AES-GCM and AES-GCM-SIV, from AWS-LC, which wipes its key schedule when that is freed.
//!
//! AWS-LC uses VAES only together with AVX-512. On CPUs that have one without the other, such as
//! Zen 3 and Alder Lake, longer GCM messages go to our own kernel.

use aws_lc_rs::aead::{self, Aad, LessSafeKey, Nonce, UnboundKey};

use super::{check_tag, gcm};
use crate::buffer::Buffer;
use crate::error::{Error, Result};
use crate::simd::{Backend, vaes};
use crate::{Algorithm, Tag};

const CHECKED: &str = "every length has been checked";

/// Below this, AWS-LC is as fast.
const VAES_FROM: usize = 512;

pub(crate) struct Aes {
    key: LessSafeKey,
    vaes: Option<Box<vaes::Key>>,
}

impl Aes {
    /// `None` for an algorithm that is not AES.
    pub fn new(algorithm: Algorithm, backend: Backend, key: &[u8]) -> Option<Self> {
        let algorithm = match algorithm {
            Algorithm::Aes256Gcm => &aead::AES_256_GCM,
            Algorithm::Aes128Gcm => &aead::AES_128_GCM,
            Algorithm::Aes256GcmSiv => &aead::AES_256_GCM_SIV,
            _ => return None,
        };
        let vaes =
            if algorithm == &aead::AES_256_GCM_SIV { None } else { vaes::Key::new(backend, key) };
        Some(Self { key: LessSafeKey::new(UnboundKey::new(algorithm, key).expect(CHECKED)), vaes })
    }

    #[inline]
    fn vaes_for(&self, len: usize) -> Option<&vaes::Key> {
        self.vaes.as_deref().filter(|_| len >= VAES_FROM)
    }

    #[inline]
    pub fn encrypt(&self, nonce: &[u8], mut data: Buffer<'_>, aad: &[u8]) -> Tag {
        if let Some(key) = self.vaes_for(data.len()) {
            return Tag::new(&gcm::crypt::<false>(
                key,
                nonce.try_into().expect(CHECKED),
                data,
                aad,
            ));
        }
        // SIV reads the plaintext twice.
        if self.key.algorithm() == &aead::AES_256_GCM_SIV {
            data.settle_all();
        }
        let (nonce, aad) =
            (Nonce::try_assume_unique_for_key(nonce).expect(CHECKED), Aad::from(aad));
        let mut tag = [0; 16];
        match data.into_parts() {
            (Some(input), output) => {
                self.key.seal_out_of_place_scatter(nonce, aad, input, output, &[], &mut tag)
            }
            (None, data) => self.key.seal_in_place_scatter(nonce, aad, data, &[], &mut tag),
        }
        .expect(CHECKED);
        Tag::new(&tag)
    }

    /// Writes the output before it knows the result, so the caller must zero it on failure.
    #[inline]
    pub fn decrypt(
        &self,
        nonce: &[u8],
        mut data: Buffer<'_>,
        tag: &[u8],
        aad: &[u8],
    ) -> Result<()> {
        if let Some(key) = self.vaes_for(data.len()) {
            return check_tag(
                Tag::new(&gcm::crypt::<true>(key, nonce.try_into().expect(CHECKED), data, aad)),
                tag,
            );
        }
        data.settle_all();
        let (nonce, aad) =
            (Nonce::try_assume_unique_for_key(nonce).expect(CHECKED), Aad::from(aad));
        match data.into_parts() {
            (Some(input), output) => self.key.open_separate_gather(nonce, aad, input, tag, output),
            (None, data) => self.key.open_in_place_separate_tag(nonce, aad, tag, data).map(drop),
        }
        .map_err(|_| Error::Decryption)
    }
}
