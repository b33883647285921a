//! A binding's memory: unwritten, or shared with other threads like a Python `bytearray`.
#![allow(unsafe_code)]

use std::sync::atomic::{AtomicBool, AtomicU8, Ordering::Relaxed};

use chacha20blake3::{Algorithm, Buffer, Cipher, Room, Source};

type Pairing = for<'a> fn(&'a [u8], &'a mut [u8]) -> Buffer<'a>;

const LEN: usize = 100_000;

/// Whether `holds` does each time, for a copy of `bytes` whose middle bit keeps flipping.
fn while_changing(bytes: &[u8], mut holds: impl FnMut(Source<'_>) -> bool) -> bool {
    let shared: Vec<_> = bytes.iter().copied().map(AtomicU8::new).collect();
    // SAFETY: the layouts agree, and the bytes outlive the source.
    let source = unsafe { Source::shared(shared.as_ptr().cast(), shared.len()) };
    let stop = AtomicBool::new(false);
    std::thread::scope(|scope| {
        scope.spawn(|| {
            while !stop.load(Relaxed) {
                shared[LEN / 2].fetch_xor(1, Relaxed);
            }
        });
        let all = || (0..40).all(|_| holds(source));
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

#[test]
fn a_tag_does_not_vouch_for_an_output_that_someone_else_has_changed() {
    for algorithm in [Algorithm::ChaCha20Blake3, Algorithm::XChaCha20Poly1305] {
        let (cipher, plaintext) =
            (Cipher::with_algorithm(algorithm, &[7; 32]).unwrap(), vec![0; LEN]);
        let tag = cipher.encrypt_detached(&[0; 24], &mut plaintext.clone(), b"").unwrap();
        let is_unmoved = |out: Source<'_>| {
            // SAFETY: the bytes are atomics, which may be written through a shared pointer.
            let out = unsafe { Room::shared(out.as_ptr().cast_mut(), LEN) };
            let data = Buffer::new(&plaintext, out).unwrap();
            *cipher.encrypt_detached(&[0; 24], data, b"").unwrap() == *tag
        };
        assert!(while_changing(&plaintext, is_unmoved), "{algorithm}");
    }
}

#[test]
fn every_kind_of_memory_gives_the_same_bytes() {
    let rng = &mut fastrand::Rng::with_seed(1);
    for (threads, &algorithm) in
        [1, 3].into_iter().flat_map(|n| Algorithm::ALL.iter().map(move |a| (n, a)))
    {
        let cipher = Cipher::with_algorithm(algorithm, &algorithm.generate_key().unwrap()).unwrap();
        let nonce = algorithm.generate_nonce().unwrap();
        for len in [0, 1, 700, 65_537, rng.usize(..300_000), (4 << 20) + 3] {
            let text = crate::random(rng, len);
            let message = cipher.encrypt(&nonce, &text, b"aad").unwrap();
            let (ciphertext, tag) = message.split_at(len);
            // SAFETY: each buffer outlives what is made of it, and is not touched meanwhile.
            let kinds: [Pairing; 4] = unsafe {
                [
                    |from, to| {
                        Buffer::new(from, Room::unwritten(to.as_mut_ptr(), to.len())).unwrap()
                    },
                    |from, to| Buffer::new(from, Room::shared(to.as_mut_ptr(), to.len())).unwrap(),
                    |from, to| {
                        Buffer::new(crate::shared(from), Room::shared(to.as_mut_ptr(), to.len()))
                            .unwrap()
                    },
                    |from, to| {
                        to.copy_from_slice(from);
                        Buffer::shared(to.as_mut_ptr(), to.len())
                    },
                ]
            };
            crate::with_threads(threads, || {
                for buffer in kinds {
                    let mut out = vec![1; len];
                    let made =
                        cipher.encrypt_detached(&nonce, buffer(&text, &mut out), b"aad").unwrap();
                    assert!(out == ciphertext && *made == *tag, "{algorithm}, {len}");
                    cipher
                        .decrypt_detached(&nonce, buffer(ciphertext, &mut out), tag, b"aad")
                        .unwrap();
                    assert!(out == text, "{algorithm}, {len}");
                }
            });
        }
    }
}
