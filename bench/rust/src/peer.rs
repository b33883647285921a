//! ChaCha20-BLAKE3 beside the `chacha20-blake3` crate, both in place with a detached tag.

use std::cell::RefCell;
use std::hint::black_box;

use chacha20_blake3::ChaCha20Blake3;
use chacha20blake3::{Cipher, Result, set_threads};

use crate::harness::{race, record};
use crate::{KEY, NONCE};

const SIZES: [usize; 13] = [
    64,
    256,
    700,
    1 << 10,
    3000,
    4 << 10,
    11_000,
    16 << 10,
    64 << 10,
    300_000,
    1 << 20,
    5_000_000,
    64 << 20,
];
const COLUMNS: [&str; 3] = ["Ours", "Ours, 1 thread", "Crate"];

pub fn run(cores: usize) -> Result<()> {
    for size in SIZES {
        record("Rust: encrypt", size, COLUMNS, encrypt(size, &[], cores)?);
    }
    for size in SIZES {
        record(
            "Rust: decrypt, with 13 bytes of AAD",
            size,
            COLUMNS,
            decrypt(size, &[3; 13], cores)?,
        );
    }
    Ok(())
}

fn encrypt(size: usize, aad: &[u8], cores: usize) -> Result<[f64; 3]> {
    let (ours, peer) = (Cipher::new(&KEY)?, ChaCha20Blake3::new(KEY));
    let data = RefCell::new(vec![7; size]);
    let with = |threads| {
        set_threads(threads).unwrap();
        black_box(ours.encrypt_detached(black_box(&NONCE), &mut *data.borrow_mut(), aad).unwrap());
    };
    Ok(race([&|| with(cores), &|| with(1), &|| {
        black_box(peer.encrypt_in_place_detached(black_box(&NONCE), &mut data.borrow_mut(), aad));
    }]))
}

/// Decryption is an XOR, so a text and its encryption are each the other's plaintext. With a tag
/// for each, one buffer is decrypted again and again with no copy in between.
fn decrypt(size: usize, aad: &[u8], cores: usize) -> Result<[f64; 3]> {
    let (ours, peer) = (Cipher::new(&KEY)?, ChaCha20Blake3::new(KEY));
    let mut data = vec![7; size];
    let tags = [(); 2].map(|()| peer.encrypt_in_place_detached(&NONCE, &mut data, aad));
    let state = RefCell::new((data, 0));
    let step = |decrypt: &dyn Fn(&mut [u8], &[u8; 32])| {
        let (data, turn) = &mut *state.borrow_mut();
        *turn ^= 1;
        decrypt(data, &tags[*turn]);
    };
    let with = |threads| {
        set_threads(threads).unwrap();
        step(&|data, tag| ours.decrypt_detached(black_box(&NONCE), data, tag, aad).unwrap());
    };
    Ok(race([&|| with(cores), &|| with(1), &|| {
        step(&|data, tag| {
            peer.decrypt_in_place_detached(black_box(&NONCE), data, tag, aad).unwrap()
        });
    }]))
}
