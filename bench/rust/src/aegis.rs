//! Each AEGIS beside our AES-256-GCM, in place with a detached tag, on one thread.

use std::cell::RefCell;
use std::hint::black_box;

use chacha20blake3::{Algorithm, Cipher, Result, set_threads};

use crate::KEY;
use crate::harness::{race, record};

const ALGORITHMS: [Algorithm; 4] =
    [Algorithm::Aegis256X4, Algorithm::Aegis128X4, Algorithm::Aegis256, Algorithm::Aes256Gcm];

pub fn run() -> Result<()> {
    set_threads(1)?;
    let columns = ALGORITHMS.map(|algorithm| format!("Ours, {}", algorithm.name()));
    for size in [64, 1 << 10, 64 << 10] {
        let data = &RefCell::new(vec![7; size]);
        let calls = ALGORITHMS.map(|algorithm| {
            let cipher = Cipher::with_algorithm(algorithm, &KEY[..algorithm.key_size()]).unwrap();
            let nonce = vec![2; algorithm.nonce_size()];
            move || {
                black_box(cipher.encrypt_detached(&nonce, &mut *data.borrow_mut(), b"").unwrap());
            }
        });
        let seconds = race(calls.each_ref().map(|call| call as &dyn Fn()));
        record("Rust: AEGIS, encrypt on one thread", size, &columns, seconds);
    }
    Ok(())
}
