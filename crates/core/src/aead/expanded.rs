//! A key in the form that its algorithm works with, and the one place that chooses between them.

use zeroize::Zeroizing;

#[cfg(feature = "aes")]
use super::aegis::Aegis;
#[cfg(feature = "aes")]
use super::aes::Aes;
use super::algorithm::Algorithm;
use super::bytes::Tag;
use super::encrypt_then_mac::{EncryptThenMac, Text};
use super::{chacha20_blake3, chacha20_poly1305};
use crate::primitives::words;
use crate::runtime::error::Result;
use crate::runtime::foreign::Buffer;
#[cfg(feature = "aes")]
use crate::runtime::foreign::aegis::{AEGIS_128X4, AEGIS_256, AEGIS_256X4};
#[cfg(feature = "aes")]
use crate::runtime::foreign::aws_lc::Mode;
use crate::simd::Backend;

pub(crate) struct ExpandedKey {
    pub algorithm: Algorithm,
    pub backend: Backend,
    form: Form,
}

enum Form {
    Blake3(Zeroizing<[u32; 8]>),
    Poly1305(Zeroizing<[u32; 8]>),
    #[cfg(feature = "aes")]
    Aes(Aes),
    #[cfg(feature = "aes")]
    Aegis(Aegis),
}

/// The keys of a message whose tag has been found good.
pub(crate) enum Verified {
    Blake3(chacha20_blake3::MessageKeys),
    Poly1305(chacha20_poly1305::MessageKeys),
}

impl ExpandedKey {
    #[inline]
    pub fn new(algorithm: Algorithm, backend: Backend, key: &[u8]) -> Result<Self> {
        let form = match algorithm {
            Algorithm::ChaCha20Blake3 => Form::Blake3(words(key).into()),
            Algorithm::ChaCha20Poly1305 | Algorithm::XChaCha20Poly1305 => {
                Form::Poly1305(words(key).into())
            }
            #[cfg(feature = "aes")]
            Algorithm::Aes256Gcm => Form::Aes(Aes::new(Mode::Gcm256, backend, key)?),
            #[cfg(feature = "aes")]
            Algorithm::Aes128Gcm => Form::Aes(Aes::new(Mode::Gcm128, backend, key)?),
            #[cfg(feature = "aes")]
            Algorithm::Aes256GcmSiv => Form::Aes(Aes::new(Mode::GcmSiv256, backend, key)?),
            #[cfg(feature = "aes")]
            Algorithm::Aegis256X4 => Form::Aegis(Aegis::new(&AEGIS_256X4, backend, key)),
            #[cfg(feature = "aes")]
            Algorithm::Aegis128X4 => Form::Aegis(Aegis::new(&AEGIS_128X4, backend, key)),
            #[cfg(feature = "aes")]
            Algorithm::Aegis256 => Form::Aegis(Aegis::new(&AEGIS_256, backend, key)),
        };
        Ok(Self { algorithm, backend, form })
    }

    #[inline]
    pub fn encrypt(&self, nonce: &[u8], mut data: Buffer<'_>, aad: &[u8]) -> Tag {
        data.prepare();
        match &self.form {
            Form::Blake3(key) => self.blake3(key, nonce).encrypt(data, aad),
            Form::Poly1305(key) => self.poly1305(key, nonce).encrypt(data, aad),
            #[cfg(feature = "aes")]
            Form::Aes(aes) => aes.encrypt(nonce, data, aad),
            #[cfg(feature = "aes")]
            Form::Aegis(aegis) => aegis.encrypt(nonce, data, aad),
        }
    }

    /// A failure zeroes a separate output. In place it leaves the ciphertext, unless the error says
    /// that this was overwritten.
    #[inline]
    pub fn decrypt(
        &self,
        nonce: &[u8],
        mut data: Buffer<'_>,
        tag: &[u8],
        aad: &[u8],
    ) -> Result<()> {
        data.prepare();
        match &self.form {
            Form::Blake3(key) => self.blake3(key, nonce).decrypt(data.reborrow(), tag, aad),
            Form::Poly1305(key) => self.poly1305(key, nonce).decrypt(data.reborrow(), tag, aad),
            #[cfg(feature = "aes")]
            Form::Aes(aes) => aes.decrypt(nonce, data.reborrow(), tag, aad),
            #[cfg(feature = "aes")]
            Form::Aegis(aegis) => aegis.decrypt(nonce, data.reborrow(), tag, aad),
        }
        .inspect_err(|_| {
            if !data.is_in_place() {
                data.into_room().wipe();
            }
        })
    }

    /// Checks the tag alone. `None` for an algorithm that can only check as it decrypts.
    #[inline(always)]
    pub fn verify(
        &self,
        nonce: &[u8],
        ciphertext: &[u8],
        tag: &[u8],
        aad: &[u8],
    ) -> Result<Option<Verified>> {
        Ok(match &self.form {
            Form::Blake3(key) => {
                let keys = self.blake3(key, nonce);
                keys.verify(Text::Ready(ciphertext), tag, aad)?;
                Some(Verified::Blake3(keys))
            }
            Form::Poly1305(key) => {
                let keys = self.poly1305(key, nonce);
                keys.verify(Text::Ready(ciphertext), tag, aad)?;
                Some(Verified::Poly1305(keys))
            }
            #[cfg(feature = "aes")]
            Form::Aes(_) | Form::Aegis(_) => None,
        })
    }

    /// The key, if this is ChaCha20-BLAKE3.
    #[cfg(feature = "std")]
    #[inline]
    pub fn as_blake3(&self) -> Option<&[u32; 8]> {
        if let Form::Blake3(key) = &self.form { Some(key) } else { None }
    }

    #[inline]
    fn blake3(&self, key: &[u32; 8], nonce: &[u8]) -> chacha20_blake3::MessageKeys {
        let nonce = nonce.try_into().expect("the length has been checked");
        chacha20_blake3::MessageKeys::new(self.backend, key, nonce)
    }

    #[inline]
    fn poly1305(&self, key: &[u32; 8], nonce: &[u8]) -> chacha20_poly1305::MessageKeys {
        chacha20_poly1305::MessageKeys::new(self.backend, key, nonce)
    }
}

impl Verified {
    #[inline]
    pub fn decrypt(&self, data: Buffer<'_>) {
        match self {
            Self::Blake3(keys) => keys.decrypt_verified(data),
            Self::Poly1305(keys) => keys.decrypt_verified(data),
        }
    }
}
