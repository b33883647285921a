//! The algorithms as types with RustCrypto's [`aead`] traits.
//!
//! ```
//! use chacha20blake3::rustcrypto::ChaCha20Blake3;
//! use chacha20blake3::rustcrypto::aead::{Aead, KeyInit};
//!
//! let (cipher, nonce) = (ChaCha20Blake3::new(&[7; 32].into()), [9; 24].into());
//! let message = cipher.encrypt(&nonce, &b"attack at dawn"[..])?;
//! assert_eq!(cipher.decrypt(&nonce, &message[..])?, b"attack at dawn");
//! # Ok::<(), chacha20blake3::rustcrypto::aead::Error>(())
//! ```

pub use aead;
use aead::consts::{U12, U16, U24, U32};
use aead::inout::InOutBuf;
use aead::{AeadCore, AeadInOut, Key, KeyInit, KeySizeUser, Nonce, Tag, TagPosition};

use super::cipher::Cipher;
use crate::aead::Algorithm;

macro_rules! with_traits {
    ($name:ident, $key:ty, $nonce:ty, $tag:ty) => {
        #[doc = concat!("[`Algorithm::", stringify!($name), "`].")]
        #[derive(Debug)]
        pub struct $name(Cipher);

        impl KeySizeUser for $name {
            type KeySize = $key;
        }

        impl KeyInit for $name {
            /// Panics if `CHACHA20BLAKE3_BACKEND` or `CHACHA20BLAKE3_THREADS` has a bad value.
            fn new(key: &Key<Self>) -> Self {
                Self(
                    Cipher::with_algorithm(Algorithm::$name, key)
                        .unwrap_or_else(|error| panic!("{error}")),
                )
            }
        }

        impl AeadCore for $name {
            type NonceSize = $nonce;
            type TagSize = $tag;
            const TAG_POSITION: TagPosition = TagPosition::Postfix;
        }

        impl AeadInOut for $name {
            fn encrypt_inout_detached(
                &self,
                nonce: &Nonce<Self>,
                aad: &[u8],
                buffer: InOutBuf<'_, '_, u8>,
            ) -> aead::Result<Tag<Self>> {
                let tag = self.0.encrypt_detached(nonce, buffer.into_out_with_copied_in(), aad);
                tag.ok().and_then(|tag| (*tag).try_into().ok()).ok_or(aead::Error)
            }

            fn decrypt_inout_detached(
                &self,
                nonce: &Nonce<Self>,
                aad: &[u8],
                buffer: InOutBuf<'_, '_, u8>,
                tag: &Tag<Self>,
            ) -> aead::Result<()> {
                let data = buffer.into_out_with_copied_in();
                self.0.decrypt_detached(nonce, data, tag, aad).map_err(|_| aead::Error)
            }
        }
    };
}

with_traits!(ChaCha20Blake3, U32, U24, U32);
with_traits!(ChaCha20Poly1305, U32, U12, U16);
with_traits!(XChaCha20Poly1305, U32, U24, U16);
#[cfg(feature = "aes")]
with_traits!(Aes256Gcm, U32, U12, U16);
#[cfg(feature = "aes")]
with_traits!(Aes128Gcm, U16, U12, U16);
#[cfg(feature = "aes")]
with_traits!(Aes256GcmSiv, U32, U12, U16);
#[cfg(feature = "aes")]
with_traits!(Aegis256X4, U32, U32, U32);
#[cfg(feature = "aes")]
with_traits!(Aegis128X4, U16, U16, U32);
#[cfg(feature = "aes")]
with_traits!(Aegis256, U32, U32, U32);
