//! Each of our kernels, on each backend, against another implementation.
#![no_main]

use aws_lc_rs::aead::{AES_128_GCM, AES_256_GCM, Aad, LessSafeKey, Nonce, UnboundKey};
use chacha20blake3::{Algorithm, Backend, Cipher, Source};
use chacha20poly1305::aead::{Aead, KeyInit, Payload};
use chacha20poly1305::{ChaCha20Poly1305, XChaCha20Poly1305};
use libfuzzer_sys::arbitrary::{Result, Unstructured};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    _ = compare(Unstructured::new(input));
});

fn oracle(algorithm: Algorithm, key: &[u8], nonce: &[u8], msg: &[u8], aad: &[u8]) -> Vec<u8> {
    let gcm = |algorithm| {
        let (key, mut out) =
            (LessSafeKey::new(UnboundKey::new(algorithm, key).unwrap()), msg.to_vec());
        let nonce = Nonce::try_assume_unique_for_key(nonce).unwrap();
        key.seal_in_place_append_tag(nonce, Aad::from(aad), &mut out).unwrap();
        out
    };
    match algorithm {
        Algorithm::ChaCha20Blake3 => chacha20_blake3::ChaCha20Blake3::new(key.try_into().unwrap())
            .encrypt(nonce.try_into().unwrap(), msg, aad),
        Algorithm::ChaCha20Poly1305 => (ChaCha20Poly1305::new_from_slice(key).unwrap())
            .encrypt(nonce.try_into().unwrap(), Payload { msg, aad })
            .unwrap(),
        Algorithm::XChaCha20Poly1305 => (XChaCha20Poly1305::new_from_slice(key).unwrap())
            .encrypt(nonce.try_into().unwrap(), Payload { msg, aad })
            .unwrap(),
        Algorithm::Aes256Gcm => gcm(&AES_256_GCM),
        Algorithm::Aes128Gcm => gcm(&AES_128_GCM),
        _ => unreachable!("{algorithm} has no kernel of ours"),
    }
}

/// Mostly short, since instrumented kernels are slow. The longest fills the widest row of chunks.
fn length(input: &mut Unstructured<'_>) -> Result<usize> {
    let limit = *input.choose(&[16, 64, 64, 256, 1100, 1100, 2200, 18_000])?;
    input.int_in_range(0..=limit)
}

fn compare(mut input: Unstructured<'_>) -> Result<()> {
    let algorithm = *input.choose(&Algorithm::ALL[..5])?;
    let backend = *input.choose(&Backend::in_every_shape().collect::<Vec<_>>())?;
    let (len, aad_len) = (length(&mut input)?, length(&mut input)?);
    let (flip, count, step): (usize, usize, usize) =
        (input.arbitrary()?, input.int_in_range(0..=17)?, input.int_in_range(0..=9)?);
    let (key, nonce) = (input.bytes(algorithm.key_size())?, input.bytes(algorithm.nonce_size())?);
    let pattern = [input.take_rest(), &[0xff]].concat();
    // Exact allocations, so that the sanitizer sees any overrun.
    let [text, aad] = [len, aad_len]
        .map(|len| Box::<[u8]>::from(&pattern.repeat(len / pattern.len() + 1)[..len]));
    let expected = oracle(algorithm, key, nonce, &text, &aad);

    let cipher = Cipher::with_algorithm(algorithm, key).unwrap().with_backend(backend);
    assert!(cipher.encrypt(nonce, &text, &aad).unwrap() == expected);
    assert!(cipher.decrypt(nonce, &expected, &aad).unwrap() == *text);
    let mut out = vec![0; len];
    // SAFETY: `expected` outlives the call.
    let shared = unsafe { Source::shared(expected.as_ptr(), expected.len()) };
    cipher.decrypt_into(nonce, shared, &aad, &mut out).unwrap();
    assert!(out == *text);

    let mut forged = expected.clone();
    forged[flip / 8 % expected.len()] ^= 1 << (flip % 8);
    cipher.decrypt_in_place(nonce, &mut forged, &aad).unwrap_err();
    assert!(forged[..len] == vec![0; len]);

    if algorithm == Algorithm::ChaCha20Blake3 && len + aad_len < 2200 {
        let texts: Vec<_> = (0..count).map(|i| &text[len.min(i * step)..]).collect();
        let sealed = cipher.seal_many(&texts, &*aad).unwrap();
        for (sealed, text) in sealed.iter().zip(&texts) {
            let (nonce, message) = sealed.split_at(cipher.nonce_size());
            assert!(message == oracle(algorithm, key, nonce, text, &aad));
        }
        assert!(cipher.open_many(&sealed, &*aad).unwrap() == texts);
    }
    Ok(())
}
