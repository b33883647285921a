//! ChaCha20-BLAKE3.
//!
//! ```text
//! enc_key(32) || mac_key(32) || enc_nonce(8) = BLAKE3(key, nonce), 72 bytes of output
//! ciphertext = plaintext xor ChaCha20(enc_key, enc_nonce)
//! tag        = BLAKE3(mac_key, aad || le64(len aad) || ciphertext || le64(len ciphertext))
//! ```

use zeroize::Zeroize;

use super::algorithm::Algorithm;
use super::bytes::Tag;
use super::encrypt_then_mac::{EncryptThenMac, Text, take};
use crate::primitives::blake3::{Expanded, Keyed};
use crate::primitives::chacha20::ChaCha20;
use crate::primitives::tree;
use crate::simd::Backend;

/// The length of a ChaCha20-BLAKE3 key, in bytes.
pub const KEY_SIZE: usize = Algorithm::ChaCha20Blake3.key_size();
/// The length of a ChaCha20-BLAKE3 nonce, in bytes.
pub const NONCE_SIZE: usize = Algorithm::ChaCha20Blake3.nonce_size();
/// The length of a ChaCha20-BLAKE3 tag, in bytes.
pub const TAG_SIZE: usize = Algorithm::ChaCha20Blake3.tag_size();

/// The keys of one message.
pub(crate) struct MessageKeys {
    backend: Backend,
    derived: Expanded,
}

impl MessageKeys {
    #[inline]
    pub fn new(backend: Backend, key: &[u32; 8], nonce: &[u8; NONCE_SIZE]) -> Self {
        Self { backend, derived: Keyed { backend, key }.expand(nonce) }
    }
}

impl EncryptThenMac for MessageKeys {
    #[inline]
    fn cipher(&self) -> ChaCha20<'_> {
        let (key, nonce) = (&self.derived.as_flattened().as_chunks().0[0], self.derived[4]);
        ChaCha20 { backend: self.backend, key, nonce: [nonce[0], nonce[1]], counter: 0 }
    }

    #[inline]
    fn tag(&self, aad: &[u8], text: Text<'_>) -> Tag {
        let mac =
            Keyed { backend: self.backend, key: &self.derived.as_flattened().as_chunks().0[1] };
        let aad_len = &(aad.len() as u64).to_le_bytes();
        let text_len = &(text.len() as u64).to_le_bytes();
        Tag::new(&tree::hash(mac, &mut MacInput { aad, aad_len, text, text_len }))
    }
}

impl Drop for MessageKeys {
    #[inline]
    fn drop(&mut self) {
        self.derived.zeroize();
    }
}

/// Any stretch of what the tag covers.
struct MacInput<'a> {
    aad: &'a [u8],
    aad_len: &'a [u8],
    text: Text<'a>,
    text_len: &'a [u8],
}

impl tree::Input for MacInput<'_> {
    #[inline]
    fn len(&self) -> usize {
        self.aad.len() + self.aad_len.len() + self.text.len() + self.text_len.len()
    }

    fn take(&mut self, mut len: usize) -> Self {
        let mut share = |available: usize| {
            let share = available.min(len);
            len -= share;
            share
        };
        let lens = [self.aad.len(), self.aad_len.len(), self.text.len(), self.text_len.len()];
        let [aad, aad_len, text, text_len] = lens.map(&mut share);
        Self {
            aad: take(&mut self.aad, aad),
            aad_len: take(&mut self.aad_len, aad_len),
            text: self.text.take(text),
            text_len: take(&mut self.text_len, text_len),
        }
    }

    #[inline]
    fn parts(&mut self) -> [&[u8]; 4] {
        [self.aad, self.aad_len, self.text.ciphertext(), self.text_len]
    }
}
