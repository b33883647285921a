//! Every backend against the reference implementation and the `chacha20-blake3` crate.

use std::io::Write;

use chacha20blake3::{Backend, Cipher};
use fastrand::Rng;

use crate::{random, reference, with_threads};

const KIB: usize = 1024;

/// Checks one random message, at a random alignment, in both directions, in place and not.
fn check(rng: &mut Rng, len: usize, aad_len: usize) {
    let key: [u8; 32] = random(rng, 32).try_into().unwrap();
    let nonce: [u8; 24] = random(rng, 24).try_into().unwrap();
    let offset = rng.usize(..64);
    let (plaintext, aad) = (&random(rng, offset + len)[offset..], &random(rng, aad_len));
    let expected = reference::encrypt(&key, &nonce, plaintext, aad);
    let oracle = chacha20_blake3::ChaCha20Blake3::new(key).encrypt(&nonce, plaintext, aad);
    assert!(expected == oracle, "the oracles differ at {len} bytes, {aad_len} of AAD");

    for backend in Backend::in_every_shape() {
        let case = format!("{backend:?}, {len} bytes, {aad_len} of AAD");
        let cipher = Cipher::new(&key).unwrap().with_backend(backend);
        assert!(cipher.encrypt(&nonce, plaintext, aad).unwrap() == expected, "{case}");
        assert!(cipher.decrypt(&nonce, &expected, aad).expect(&case) == plaintext, "{case}");

        let mut data = plaintext.to_vec();
        let tag = cipher.encrypt_detached(&nonce, &mut data, aad).unwrap();
        assert!([&data[..], &tag].concat() == expected, "in place: {case}");
        cipher.decrypt_detached(&nonce, &mut data, &tag, aad).expect(&case);
        assert!(data == plaintext, "in place: {case}");
    }
}

/// Lengths at which the text, or the MAC's input with or without its trailer, meets `boundary`.
fn around(boundary: usize, aad_len: usize) -> impl Iterator<Item = usize> {
    [0, aad_len + 8, aad_len + 16].into_iter().flat_map(move |shift| {
        boundary.saturating_sub(shift + 1)..=(boundary + 1).saturating_sub(shift)
    })
}

#[test]
fn every_backend_of_this_cpu_is_available() {
    let mut expected = vec![];
    #[cfg(target_arch = "x86_64")]
    {
        let avx512 = is_x86_feature_detected!("avx512f") && is_x86_feature_detected!("avx512vl");
        expected.extend(avx512.then_some("avx512"));
        expected.extend(is_x86_feature_detected!("avx2").then_some("avx2"));
    }
    #[cfg(target_arch = "aarch64")]
    expected.extend(["neon"]);
    expected.extend(["portable"]);

    let names: Vec<_> = Backend::available().map(Backend::name).collect();
    // Written directly, since the test harness hides `println!`.
    writeln!(std::io::stderr(), "backends under test: {}", names.join(", ")).unwrap();
    assert_eq!(names, expected);
}

#[test]
fn every_length_to_2200() {
    let rng = &mut Rng::with_seed(1);
    (0..=2200).for_each(|len| check(rng, len, 0));
}

#[test]
fn every_aad_length_to_2200() {
    let rng = &mut Rng::with_seed(2);
    (0..=2200).for_each(|aad_len| check(rng, [0, 1, 1000, 1030][aad_len % 4], aad_len));
}

#[test]
fn every_number_of_lanes_with_every_number_of_final_blocks() {
    let rng = &mut Rng::with_seed(3);
    for blocks in 32..=34 * 16 {
        let len = 64 * blocks - 16 - [0, rng.usize(1..64)][blocks % 2];
        check(rng, len, 0);
    }
}

#[test]
fn chunk_and_tree_boundaries() {
    let rng = &mut Rng::with_seed(4);
    with_threads(1, || {
        for chunks in [1, 2, 3, 4, 5, 8, 9, 12, 16, 17, 24, 32, 33, 48, 63, 64, 65, 128, 192] {
            for aad_len in [0, [13, 1020, 1500][chunks % 3]] {
                around(chunks * KIB, aad_len).for_each(|len| check(rng, len, aad_len));
            }
        }
        check(rng, 1024 * KIB + 1, 5);
    });
}

#[test]
fn thread_and_piece_boundaries() {
    let rng = &mut Rng::with_seed(5);
    for (threads, kib, aad_len) in [(2, 128, 0), (2, 144, 77), (2, 384, 0), (3, 192, 1020)] {
        around(kib * KIB, aad_len)
            .for_each(|len| with_threads(threads, || check(rng, len, aad_len)));
    }
    with_threads(2, || check(rng, 2048 * KIB + 1, 0));
    with_threads(7, || check(rng, 1111 * KIB, 3));
}

#[test]
fn aad_that_spans_tiles_and_pieces() {
    let rng = &mut Rng::with_seed(6);
    for threads in [1, 2] {
        for aad_len in [64 * KIB - 9, 64 * KIB - 8, 64 * KIB - 3, 64 * KIB, 256 * KIB - 4] {
            for len in [0, 100, 140 * KIB] {
                with_threads(threads, || check(rng, len, aad_len));
            }
        }
    }
}

#[test]
fn random_lengths() {
    let rng = &mut Rng::with_seed(7);
    for _ in 0..200 {
        let [len, aad_len] = [19, 15].map(|bits| {
            let limit = 1 << rng.u32(..bits);
            rng.usize(..limit)
        });
        check(rng, len, aad_len);
    }
}
