//! Inputs that another thread changes in mid-call, as it can a Python `bytearray`.
#![allow(unsafe_code)]

use std::sync::atomic::{AtomicBool, AtomicU8, Ordering::Relaxed};

use chacha20blake3::{Algorithm, Cipher, Source};

const LEN: usize = 100_000;

/// Whether `holds` does each time, for a copy of `bytes` whose middle bit keeps flipping.
fn while_changing(bytes: &[u8], mut holds: impl FnMut(Source<'_>) -> bool) -> bool {
    let shared: Vec<_> = bytes.iter().copied().map(AtomicU8::new).collect();
    // SAFETY: the layouts agree. The race is the one that `Source::volatile` is there to allow.
    let view = unsafe { std::slice::from_raw_parts(shared.as_ptr().cast(), shared.len()) };
    let stop = AtomicBool::new(false);
    std::thread::scope(|scope| {
        scope.spawn(|| {
            while !stop.load(Relaxed) {
                shared[LEN / 2].fetch_xor(1, Relaxed);
            }
        });
        let all = || (0..40).all(|_| holds(Source::volatile(view)));
        let held = std::panic::catch_unwind(std::panic::AssertUnwindSafe(all));
        stop.store(true, Relaxed);
        held.unwrap_or(false)
    })
}

#[test]
fn the_tag_and_the_text_come_from_one_reading_of_the_input() {
    for &algorithm in Algorithm::ALL {
        let cipher = Cipher::with_algorithm(algorithm, &algorithm.generate_key().unwrap()).unwrap();
        let (nonce, plaintext) = (algorithm.generate_nonce().unwrap(), vec![0; LEN]);
        let message = cipher.encrypt(&nonce, &plaintext, b"").unwrap();
        let mut out = message.clone();
        let opens = |source: Source<'_>| {
            cipher.encrypt_into(&nonce, source, b"", &mut out).unwrap();
            cipher.decrypt_in_place(&nonce, &mut out, b"").is_ok()
        };
        assert!(while_changing(&plaintext, opens), "{algorithm}");
        let is_true = |source: Source<'_>| {
            cipher.decrypt_into(&nonce, source, b"", &mut out).is_err() || out[..LEN] == plaintext
        };
        assert!(while_changing(&message, is_true), "{algorithm}");
    }
}
