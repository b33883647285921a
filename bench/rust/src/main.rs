//! Times ChaCha20-BLAKE3 beside the `chacha20-blake3` crate, both in place with a detached tag.
//!
//! Arguments are message sizes in bytes, in place of the usual ones.

mod harness;

use std::cell::RefCell;
use std::hint::black_box;

use chacha20_blake3::ChaCha20Blake3;
use chacha20blake3::{Cipher, Result, backend, set_threads, threads};

use harness::{note, race, record};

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
const KEY: [u8; 32] = [1; 32];
const NONCE: [u8; 24] = [2; 24];

fn main() -> Result<()> {
    if std::env::args().any(|argument| argument == "--serve-blake3") {
        serve_blake3();
        return Ok(());
    }
    let chosen: Vec<usize> =
        std::env::args().skip(1).map(|size| size.parse().expect("a size in bytes")).collect();
    let cores = threads()?;
    note(&format!(
        "Rust: the {} backend on {cores} threads; `chacha20-blake3` 0.10.",
        backend()?.name()
    ));
    for aad in [&[][..], &[3; 13]] {
        for (operation, time) in [("encrypt", encrypt as Operation), ("decrypt", decrypt)] {
            let with_aad = if aad.is_empty() { "" } else { ", with 13 bytes of AAD" };
            for &size in if chosen.is_empty() { &SIZES[..] } else { &chosen } {
                let columns = ["Ours", "Ours, 1 thread", "Crate"];
                record(
                    &format!("Rust: {operation} in place{with_aad}"),
                    size,
                    columns,
                    time(size, aad, cores)?,
                );
            }
        }
    }
    Ok(())
}

/// The peer of `bench/ruby/hashes.rb`: answers each line `[calls,size]` with the seconds taken.
fn serve_blake3() {
    let mut input = Vec::new();
    for line in std::io::stdin().lines().map_while(std::io::Result::ok) {
        let (calls, size) = line.trim_matches(['[', ']']).split_once(',').expect("two numbers");
        input.resize(size.parse().expect("a size"), 7);
        let hash = || _ = black_box(blake3::hash(black_box(&input)));
        println!("{}", harness::time(&hash, calls.parse().expect("a count")).as_secs_f64());
    }
}

type Operation = fn(usize, &[u8], usize) -> Result<[f64; 3]>;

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
