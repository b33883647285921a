//! ChaCha20-Poly1305 (RFC 8439) and, given a 24-byte nonce, XChaCha20-Poly1305.

use zeroize::zeroize_bytes;

use super::bytes::Tag;
use super::encrypt_then_mac::{EncryptThenMac, Text};
use crate::primitives::chacha20::{ChaCha20, Setup};
use crate::primitives::poly1305::Poly1305;
use crate::primitives::stitched;
use crate::simd::Backend;

/// How much is encrypted before it is authenticated: it should stay in the L1 or L2 cache.
const TILE_LEN: usize = 64 << 10;

/// The keys of one message.
pub(crate) struct MessageKeys {
    setup: Setup,
    /// Poly1305's `r` and `s`: the start of keystream block 0.
    mac_key: [[u8; 16]; 2],
}

impl MessageKeys {
    #[inline]
    pub fn new(backend: Backend, key: &[u32; 8], nonce: &[u8]) -> Self {
        let mut keys = Self { setup: Setup::new(backend, key, nonce), mac_key: [[0; 16]; 2] };
        keys.setup.starting_at(0).apply(0, &mut keys.mac_key.as_flattened_mut().into());
        keys
    }
}

impl EncryptThenMac for MessageKeys {
    #[inline]
    fn cipher(&self) -> ChaCha20<'_> {
        self.setup.starting_at(1)
    }

    fn tag(&self, aad: &[u8], text: Text<'_>) -> Tag {
        let lengths = [aad.len(), text.len()].map(|len| (len as u64).to_le_bytes());
        let mut mac = Poly1305::new(self.cipher().backend, &self.mac_key[0]);
        update(&mut mac, Text::Ready(aad));
        update(&mut mac, text);
        mac.update_padded(lengths.as_flattened());
        Tag::new(&mac.finish(&self.mac_key[1]))
    }
}

impl Drop for MessageKeys {
    #[inline]
    fn drop(&mut self) {
        zeroize_bytes(self.mac_key.as_flattened_mut());
    }
}

/// Adds `text`, padded with zeros to whole blocks, on several threads if it is large.
#[inline]
pub(crate) fn update(mac: &mut Poly1305, #[allow(unused_mut)] mut text: Text<'_>) {
    #[cfg(feature = "std")]
    let plan = crate::runtime::threads::Plan::new(text.len());
    #[cfg(feature = "std")]
    if let Some(piece_len) = plan.piece_len {
        let pieces =
            (0..text.len()).step_by(piece_len).map(|_| text.take(piece_len.min(text.len())));
        let mut sums = plan.map(pieces, |piece| {
            let (mut sum, len) = (mac.fork(), piece.len());
            update_tiles(&mut sum, piece);
            (sum, len)
        });
        return sums.iter_mut().for_each(|(sum, len)| mac.join(sum, *len));
    }
    update_tiles(mac, text);
}

fn update_tiles(mac: &mut Poly1305, mut text: Text<'_>) {
    while text.len() != 0 {
        let mut tile = text.take(TILE_LEN.min(text.len()));
        if let Text::Encrypt { cipher, position, data, .. } = &mut tile {
            data.populate();
            *position += stitched::encrypt(cipher, *position, data, mac);
        }
        if tile.len() != 0 {
            let (ciphertext, copy) = tile.ciphertext_source();
            mac.update_copying(ciphertext, copy);
        }
    }
}
