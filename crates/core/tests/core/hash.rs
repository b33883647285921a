//! Our part of the hashes: the options, and joining BLAKE3's subtrees.

use chacha20blake3::hash::{Function, Hasher, Options};
use fastrand::Rng;

use crate::{random, with_threads};

#[test]
fn blake3_equals_the_crate_however_the_input_is_split() {
    let rng = &mut Rng::with_seed(1);
    let (input, key) = (random(rng, 1 << 20), [3; 32]);
    let plain = Options { length: Some(100), ..Options::default() };
    for (threads, options, start) in [
        (1, plain, blake3::Hasher::new()),
        (2, Options { key: Some(&key), ..plain }, blake3::Hasher::new_keyed(&key)),
        (
            3,
            Options { context: Some("context"), ..plain },
            blake3::Hasher::new_derive_key("context"),
        ),
    ] {
        for _ in 0..12 {
            let (mut ours, mut theirs) =
                (Hasher::new(Function::Blake3, &options).unwrap(), start.clone());
            for _ in 0..5 {
                let len = (rng.usize(..=8) << 16)
                    + [0, 0, 1, 65_535, rng.usize(..65_536)][rng.usize(..5)];
                let piece = &input[..len >> rng.u32(..2)];
                with_threads(threads, || ours.update(piece));
                let mut expected = [0; 100];
                theirs.update(piece).finalize_xof().fill(&mut expected);
                assert_eq!(ours.finalize().unwrap(), expected, "{} bytes", theirs.count());
            }
        }
    }
}

#[test]
fn an_option_that_does_not_fit_is_named() {
    let (none, bytes) = (Options::default(), |len| Some(&[0; 65][..len]));
    for (function, options, message) in [
        (
            Function::Blake2b,
            Options { length: Some(65), ..none },
            "length must be between 1 and 64, got 65",
        ),
        (
            Function::Blake2sp,
            Options { length: Some(0), ..none },
            "length must be between 1 and 32, got 0",
        ),
        (
            Function::Blake2bp,
            Options { key: bytes(65), ..none },
            "key must be at most 64 bytes, got 65",
        ),
        (
            Function::Blake2b,
            Options { salt: bytes(17), ..none },
            "salt must be at most 16 bytes, got 17",
        ),
        (
            Function::Blake2s,
            Options { personal: bytes(9), ..none },
            "personal must be at most 8 bytes, got 9",
        ),
        (Function::Blake2bp, Options { salt: bytes(1), ..none }, "BLAKE2bp takes no salt"),
        (Function::Blake2s, Options { context: Some(""), ..none }, "BLAKE2s takes no context"),
        (
            Function::Blake3,
            Options { key: bytes(0), ..none },
            "key must be exactly 32 bytes, got 0",
        ),
        (
            Function::Blake3,
            Options { key: bytes(32), context: Some("c"), ..none },
            "BLAKE3 with a context takes no key",
        ),
    ] {
        assert_eq!(Hasher::new(function, &options).unwrap_err().to_string(), message);
    }
}

#[test]
fn a_hasher_is_a_writer() {
    let mut hasher = Hasher::new(Function::Blake3, &Options::default()).unwrap();
    std::io::copy(&mut &b"text"[..], &mut hasher).unwrap();
    assert_eq!(hasher.finalize().unwrap(), blake3::hash(b"text").as_bytes());
}
