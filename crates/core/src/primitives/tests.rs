//! Counters and sums that no ordinary message reaches.

#[allow(dead_code, reason = "the integration tests use the rest")]
#[path = "../../tests/core/reference.rs"]
mod reference;

use ::chacha20::cipher::{KeyIvInit, StreamCipher, StreamCipherSeek};
use num_bigint::BigUint;

use super::blake3::{CHUNK_LEN, Keyed};
use super::chacha20::ChaCha20;
use super::poly1305::Poly1305;
use super::words;
use crate::simd::Backend;

const KEY: &[u8; 32] = b"a key with thirty-two bytes in!!";
const NONCE: &[u8; 8] = b"a nonce.";

#[test]
fn the_block_counter_carries_in_every_lane() {
    for counter in (0..=66).map(|before| (1 << 32) - before) {
        let expected = reference::chacha20(KEY, NONCE, counter, &[0; 4400]);
        let mut oracle = [0; 4400];
        let mut peer = ::chacha20::ChaCha20Legacy::new(KEY.into(), NONCE.into());
        peer.seek(64 * counter);
        peer.apply_keystream(&mut oracle);
        assert_eq!(expected, oracle);

        for backend in Backend::in_every_shape() {
            let cipher = ChaCha20 { backend, key: &words(KEY), nonce: words(NONCE), counter };
            for (start, end) in [(0, 4400), (7, 4400), (64, 250), (70, 100)] {
                let mut data = vec![0; end - start];
                cipher.apply(start, &mut (&mut data).into());
                assert_eq!(data, expected[start..end], "{backend:?} from block {counter}");
            }
        }
    }
}

#[test]
fn the_chunk_counter_has_64_bits_in_every_lane() {
    let chunk = [5; CHUNK_LEN];
    for backend in Backend::in_every_shape() {
        for width in 1..=backend.width() {
            for index in [(1 << 32) - width as u64, 1 << 32, 5 << 40] {
                let mut cvs = vec![[0; 32]; width];
                let keyed = Keyed { backend, key: &words(KEY) };
                keyed.chunks(&vec![&chunk[..]; width], CHUNK_LEN, index, false, &mut cvs);
                for (cv, index) in cvs.iter().zip(index..) {
                    assert_eq!(cv[..], reference::subtree(KEY, &chunk, index, 0), "{backend:?}");
                }
            }
        }
    }
}

/// RFC 8439's definition, on big integers.
fn poly1305_model(r: &[u8; 16], s: &[u8; 16], blocks: &[u8]) -> [u8; 16] {
    let p = (BigUint::from(1_u8) << 130) - 5_u8;
    let r = u128::from_le_bytes(*r) & 0x0fff_fffc_0fff_fffc_0fff_fffc_0fff_ffff;
    let sum = blocks.chunks(16).fold(BigUint::ZERO, |sum, block| {
        (sum + BigUint::from_bytes_le(&[block, &[1]].concat())) * r % &p
    });
    let tag = (sum + u128::from_le_bytes(*s)) & BigUint::from(u128::MAX);
    u128::try_from(tag).unwrap().to_le_bytes()
}

fn check_poly1305(r: u128, s: u128, data: &[u8]) {
    let (r, s) = (&r.to_le_bytes(), &s.to_le_bytes());
    let expected = poly1305_model(r, s, data);
    let (blocks, rest) = data.split_at(data.len() / 16 * 16);
    for backend in Backend::available() {
        for split in [0, blocks.len() / 48 * 16] {
            let mut mac = Poly1305::new(backend, r);
            let mut later = mac.fork();
            mac.update_padded(&blocks[..split]);
            later.update_padded(&blocks[split..]);
            mac.join(&later, blocks.len() - split);
            if !rest.is_empty() {
                mac.update_short(rest);
            }
            assert_eq!(mac.finish(s), expected, "{backend:?}, r {r:02x?}, data {data:02x?}");
        }
    }
}

/// With r = 1 the sum is that of the blocks, so three blocks can put it on either side of p and of
/// 2¹³⁰. Each run of four zero blocks adds 5, which moves the same targets into the vector code.
#[test]
fn poly1305_reduces_sums_around_the_modulus() {
    for runs in [0, 4, 6, 7, 9, 16] {
        for below in 0..12 {
            for above in 0..3 {
                let blocks = [u128::MAX - below - 5 * runs, above, 0].map(u128::to_le_bytes);
                let data = [&vec![0; 64 * runs as usize], blocks.as_flattened()].concat();
                check_poly1305(1, 0, &data);
                check_poly1305(1, u128::MAX, &data);
            }
        }
    }
}

/// Limbs of all ones or all zeros make the largest products and the longest chains of carries.
#[test]
fn poly1305_carries_extreme_limbs() {
    let rng = &mut fastrand::Rng::with_seed(1);
    let mut number = || {
        let limbs = [0, 1, (1 << 26) - 2, (1 << 26) - 1, (1 << 26) - 1, rng.u128(..1 << 26)];
        (0..5).fold(0, |number, i| number | limbs[rng.usize(..6)] << (26 * i))
    };
    for len in (0..1200).step_by(3) {
        check_poly1305(u128::MAX, u128::MAX, &vec![0xff; len]);
        let data: Vec<u8> = (0..75).flat_map(|_| number().to_le_bytes()).collect();
        check_poly1305(number(), number(), &data[..len]);
    }
}

/// The same for 64-bit words. A small `r` keeps the sum's words extreme too.
#[test]
fn poly1305_carries_extreme_words() {
    let rng = &mut fastrand::Rng::with_seed(2);
    let mut number = || {
        let words = [0, 0, 1, 4, u64::MAX - 4, u64::MAX - 1, u64::MAX, u64::MAX, rng.u64(..)];
        (0..2).fold(0, |number, _| number << 64 | u128::from(words[rng.usize(..words.len())]))
    };
    for blocks in (1..=40).cycle().take(4000) {
        let data: Vec<u8> = (0..blocks).flat_map(|_| number().to_le_bytes()).collect();
        check_poly1305(number(), number(), &data);
    }
}
