//! Looks for a difference in time between a fixed secret and random ones, after dudect (Reparaz,
//! Balasch and Verbauwhede, 2017). It reaches the instructions that valgrind cannot run.
#![cfg(all(feature = "file", feature = "hash"))]

use std::hint::black_box;
use std::time::Instant;

use chacha20blake3::{Algorithm, Backend, Cipher, decode_key, encode_key, hash};
use fastrand::Rng;

const ROUNDS: usize = 400;
const PER_ROUND: usize = 250;

/// dudect's threshold for a definite leak.
const MAX_T: f64 = 10.0;

/// Welch's t, the largest over several cuts of the slow tail, where the noise is.
fn statistic(mut samples: Vec<(u128, bool)>) -> f64 {
    samples.sort_by_key(|&(time, _)| time);
    let below = |percent: usize| {
        let limit = samples[samples.len() * percent / 100].0;
        let [a, b] = [false, true].map(|class| {
            let kept = samples.iter().filter(|sample| sample.0 <= limit && sample.1 == class);
            let times: Vec<_> = kept.map(|sample| sample.0 as f64).collect();
            let count = times.len() as f64;
            let mean = times.iter().sum::<f64>() / count;
            let squares: f64 = times.iter().map(|time| (time - mean).powi(2)).sum();
            (mean, squares / (count - 1.0) / count)
        });
        ((a.0 - b.0) / (a.1 + b.1).sqrt()).abs()
    };
    [50, 75, 90, 99].map(below).into_iter().reduce(f64::max).unwrap()
}

/// Times `call` on two classes of input. `vary` turns a copy of `fixed` into the other class.
///
/// The classes are drawn at random and share one buffer, so only the bytes tell them apart.
fn leaks<T>(
    name: &str,
    fixed: &[u8],
    vary: impl Fn(&mut Rng, &mut [u8]),
    mut call: impl FnMut(&[u8]) -> T,
) -> bool {
    let (mut rng, mut samples) = (Rng::with_seed(1), Vec::with_capacity(ROUNDS * PER_ROUND));
    let mut input = fixed.to_vec();
    for _ in 0..ROUNDS {
        let classes: Vec<_> = (0..PER_ROUND).map(|_| rng.bool()).collect();
        let mut drafts = fixed.repeat(PER_ROUND);
        for (draft, _) in drafts.chunks_mut(fixed.len()).zip(&classes).filter(|pair| *pair.1) {
            vary(&mut rng, draft);
        }
        // A copy in one sweep, so that the varied inputs are no warmer in the cache.
        for (draft, &class) in black_box(drafts.clone()).chunks(fixed.len()).zip(&classes) {
            input.copy_from_slice(draft);
            let start = Instant::now();
            black_box(call(black_box(&input)));
            samples.push((start.elapsed().as_nanos(), class));
        }
    }
    let t = statistic(samples);
    println!("t = {t:6.1}  {name}");
    t.is_nan() || t > MAX_T
}

/// Both classes of tag are wrong: one in only its last byte, and the other everywhere.
fn nearly(tag: &[u8]) -> Vec<u8> {
    let mut tag = tag.to_vec();
    *tag.last_mut().unwrap() ^= 1;
    tag
}

fn cipher_leaks(algorithm: Algorithm, backend: Backend, len: usize) -> bool {
    let name = format!("{algorithm}, {backend:?}, {len} bytes");
    let new = |key: &[u8]| Cipher::with_algorithm(algorithm, key).unwrap().with_backend(backend);
    let (nonce, key_size) = (&[1; 32][..algorithm.nonce_size()], algorithm.key_size());
    let (cipher, mut out) = (new(&[0; 32][..key_size]), vec![0; len + 32]);
    let secrets = leaks(
        &format!("{name}: key and plaintext"),
        &vec![0; key_size + len],
        Rng::fill,
        |input| {
            let (key, plaintext) = input.split_at(key_size);
            new(key).encrypt_into(nonce, plaintext, b"", &mut out).unwrap()
        },
    );

    let message = cipher.encrypt(nonce, &vec![0; len], b"").unwrap();
    let (ciphertext, tag) = message.split_at(len);
    secrets
        | leaks(&format!("{name}: tag"), &nearly(tag), Rng::fill, |tag| {
            let decryption = cipher.begin_decrypt_detached(nonce, ciphertext, tag, b"");
            decryption.and_then(|decryption| decryption.finish_into(&mut out)).unwrap_err()
        })
}

#[test]
#[ignore = "make assure-timing"]
fn time_does_not_depend_on_secrets() {
    let (tag, mut leaked) = ([7; 32], false);
    let early_exit = |other: &[u8]| tag.iter().zip(other).all(|(a, b)| black_box(a) == b);
    assert!(
        leaks("control, which must leak: an early exit", &nearly(&tag), Rng::fill, early_exit),
        "this machine is too noisy to show a leak"
    );
    leaked |= leaks("hash::equal", &nearly(&tag), Rng::fill, |other| hash::equal(&tag, other));

    let other_key = |rng: &mut Rng, text: &mut [u8]| {
        let key: [u8; 32] = std::array::from_fn(|_| rng.u8(..));
        text.copy_from_slice(encode_key(&key).unwrap().as_bytes());
    };
    leaked |= leaks("decode_key", encode_key(&[0; 32]).unwrap().as_bytes(), other_key, |text| {
        decode_key(str::from_utf8(text).unwrap()).unwrap()
    });

    // Short AES-GCM messages go to AWS-LC, and long ones to our VAES kernel where it runs.
    for len in [40, 2100] {
        for backend in Backend::in_every_shape() {
            leaked |= cipher_leaks(Algorithm::ChaCha20Blake3, backend, len);
            leaked |= cipher_leaks(Algorithm::XChaCha20Poly1305, backend, len);
        }
        for &algorithm in Algorithm::ALL.iter().filter(|it| !it.name().contains("chacha20")) {
            leaked |= cipher_leaks(algorithm, chacha20blake3::backend().unwrap(), len);
        }
    }
    assert!(!leaked, "a t above {MAX_T} is a leak");
}
