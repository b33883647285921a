//! AES-GCM (NIST SP 800-38D) on our VAES kernel, with a large message shared between threads.

use crate::runtime::foreign::Buffer;
use crate::runtime::threads::Plan;
use crate::simd::vaes::Key;

/// A shared input is copied this much at a time, so that it is read back from the L1 cache.
const TILE_LEN: usize = 16 << 10;

/// This is about four times as fast as ChaCha20-BLAKE3, so a thread needs that much more to do.
const SPEED: usize = 4;

/// Encrypts or decrypts `data`, and returns the tag that its ciphertext should have.
pub(super) fn crypt<const DECRYPT: bool>(
    key: &Key,
    nonce: &[u8],
    data: Buffer<'_>,
    aad: &[u8],
) -> [u8; 16] {
    let nonce: &[u8; 12] = nonce.try_into().expect("the length has been checked");
    let bits = [aad.len(), data.len()].map(|len| (8 * len as u64).to_be_bytes());
    let run = |position: usize, mut data: Buffer<'_>, sum: u128| {
        data.populate();
        data.pieces(TILE_LEN).fold(sum, |sum, (offset, mut tile)| {
            if DECRYPT {
                tile.settle();
            }
            key.crypt::<DECRYPT>(nonce, 2 + ((position + offset) / 16) as u32, tile, sum)
        })
    };

    let mut sum = key.hash(0, aad);
    let plan = Plan::new(data.len() / SPEED);
    match plan.piece_len {
        None => sum = run(0, data, sum),
        Some(len) => {
            let work =
                |(position, piece): (usize, Buffer<'_>)| (piece.len(), run(position, piece, 0));
            for (len, part) in &*plan.map(data.pieces((SPEED * len).min(2 << 20)), work) {
                sum = key.advance(sum, len.div_ceil(16)) ^ *part;
            }
        }
    }

    let mut first = [0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1];
    first[..12].copy_from_slice(nonce);
    (key.hash(sum, bits.as_flattened()) ^ u128::from_be_bytes(key.encrypt_block(first)))
        .to_be_bytes()
}
