//! AES-GCM and AES-GCM-SIV, from AWS-LC. It wipes its key schedule when that is freed.

use aws_lc_rs::aead::{self, Aad, LessSafeKey, Nonce, UnboundKey};

use crate::buffer::Buffer;
use crate::error::{Error, Result};
use crate::{Algorithm, Tag};

const CHECKED: &str = "every length has been checked";

pub(crate) struct Aes(LessSafeKey);

impl Aes {
    /// `None` for an algorithm that is not AES.
    pub fn new(algorithm: Algorithm, key: &[u8]) -> Option<Self> {
        let algorithm = match algorithm {
            Algorithm::Aes256Gcm => &aead::AES_256_GCM,
            Algorithm::Aes128Gcm => &aead::AES_128_GCM,
            Algorithm::Aes256GcmSiv => &aead::AES_256_GCM_SIV,
            _ => return None,
        };
        Some(Self(LessSafeKey::new(UnboundKey::new(algorithm, key).expect(CHECKED))))
    }

    #[inline]
    pub fn encrypt(&self, nonce: &[u8], mut data: Buffer<'_>, aad: &[u8]) -> Tag {
        // SIV reads the plaintext twice.
        if self.0.algorithm() == &aead::AES_256_GCM_SIV {
            data.settle_all();
        }
        let (nonce, aad) =
            (Nonce::try_assume_unique_for_key(nonce).expect(CHECKED), Aad::from(aad));
        let mut tag = [0; 16];
        match data.into_parts() {
            (Some(input), output) => {
                self.0.seal_out_of_place_scatter(nonce, aad, input, output, &[], &mut tag)
            }
            (None, data) => self.0.seal_in_place_scatter(nonce, aad, data, &[], &mut tag),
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
        data.settle_all();
        let (nonce, aad) =
            (Nonce::try_assume_unique_for_key(nonce).expect(CHECKED), Aad::from(aad));
        match data.into_parts() {
            (Some(input), output) => self.0.open_separate_gather(nonce, aad, input, tag, output),
            (None, data) => self.0.open_in_place_separate_tag(nonce, aad, tag, data).map(drop),
        }
        .map_err(|_| Error::Decryption)
    }
}
