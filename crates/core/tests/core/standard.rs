//! The standard ciphers against their RFCs' examples and RustCrypto's implementations.

use aws_lc_rs::aead;
use chacha20::cipher::{KeyIvInit, StreamCipher, StreamCipherSeek};
use chacha20blake3::{Algorithm, Backend, Cipher, Error, hazmat};
use chacha20poly1305::aead::{Aead, KeyInit, Payload};
use chacha20poly1305::{ChaCha20Poly1305, XChaCha20Poly1305};
use fastrand::Rng;
use hex::decode;

use crate::{random, reference, with_threads};

const SUNSCREEN: &[u8] =
    b"Ladies and Gentlemen of the class of '99: If I could offer you only one \
                           tip for the future, sunscreen would be it.";

#[test]
fn the_published_aead_examples() {
    let key = "808182838485868788898a8b8c8d8e8f909192939495969798999a9b9c9d9e9f";
    let aad = "50515253c0c1c2c3c4c5c6c7";
    let (zeros, one) = (&"00".repeat(32), &format!("01{}", "00".repeat(31)));
    // RFC 8439 2.8.2, draft-irtf-cfrg-xchacha A.3.1, GCM test cases 2 and 14, RFC 8452 C.2.
    for (name, key, nonce, plaintext, aad, tag) in [
        (
            "chacha20-poly1305",
            key,
            "070000004041424344454647",
            SUNSCREEN,
            aad,
            "1ae10b594f09e26a7e902ecbd0600691",
        ),
        (
            "xchacha20-poly1305",
            key,
            "404142434445464748494a4b4c4d4e4f5051525354555657",
            SUNSCREEN,
            aad,
            "c0875924c1c7987947deafd8780acf49",
        ),
        (
            "aes-128-gcm",
            &zeros[..32],
            &zeros[..24],
            &[0; 16],
            "",
            "ab6e47d42cec13bdf53a67b21257bddf",
        ),
        ("aes-256-gcm", zeros, &zeros[..24], &[0; 16], "", "d0d1c8a799996bf0265b98b5d48ab919"),
        (
            "aes-256-gcm-siv",
            one,
            "030000000000000000000000",
            &[1, 0, 0, 0, 0, 0, 0, 0],
            "",
            "843122130f7364b761e0b97427e3df28",
        ),
    ] {
        let [key, nonce, aad, tag] = [key, nonce, aad, tag].map(|text| decode(text).unwrap());
        let cipher = Cipher::with_algorithm(name.parse().unwrap(), &key).unwrap();
        assert_eq!(
            cipher.encrypt(&nonce, plaintext, &aad).unwrap()[plaintext.len()..],
            tag,
            "{name}"
        );
    }
}

/// The tag depends on the plaintext alone, so the start of the ciphertext is compared too.
#[test]
fn the_published_aegis_examples() {
    let count = |from, to| (from..to).collect::<Vec<u8>>();
    let padded = |start: &[u8]| [start, &[0; 32][start.len()..]].concat();
    let (key, nonce) = (padded(&[0x10, 1]), padded(&[0x10, 0, 2]));
    let (aad, text) = ([1, 2, 3, 4].repeat(2), [4, 5, 6, 7].repeat(30));
    // RFC 10032: vectors 2 and 5 of AEGIS-256, and 1 and 2 of AEGIS-128X4 and AEGIS-256X4.
    let plain = (Algorithm::Aegis256, &key, &nonce);
    let x128 = (Algorithm::Aegis128X4, &count(0, 16), &count(16, 32));
    let x256 = (Algorithm::Aegis256X4, &count(0, 32), &count(16, 48));
    for ((algorithm, key, nonce), aad, text, start, tag) in [
        (
            plain,
            &[][..],
            &[][..],
            "",
            "6a348c930adbd654896e1666aad67de989ea75ebaa2b82fb588977b1ffec864a",
        ),
        (
            plain,
            &count(0, 0x2a),
            &count(0x10, 0x38),
            "57754a7d09963e7c787583a2e7b859bb",
            "a3aca270c006094d71c20e6910b5161c0826df233d08919a566ec2c05990f734",
        ),
        (x128, &[], &[], "", "a4b25437f4be93cfa856a2f27e4416b42cac79fd4698f2cdbe6af25673e10a68"),
        (
            x128,
            &aad,
            &text,
            "e836118562f4479c9d35c17356a83311",
            "69abf0f64a137dd6e122478d777e98bc422823006cf57f5ee822dd78397230b2",
        ),
        (x256, &[], &[], "", "6093a1a8aab20ec635dc1ca71745b01b5bec4fc444c9ffbebd710d4a34d20eaf"),
        (
            x256,
            &aad,
            &text,
            "bfc2085b7e8017da99b0b6d646ae4d01",
            "7847eace74409ee56c8f4cf63a9c2841ce7c8bd567d7c0ca514c879a190b978c",
        ),
    ] {
        let cipher = Cipher::with_algorithm(algorithm, key).unwrap();
        let message = cipher.encrypt(nonce, text, aad).unwrap();
        assert!(hex::encode(&message).starts_with(start), "{algorithm}");
        assert_eq!(hex::encode(&message[text.len()..]), tag, "{algorithm}");
        assert_eq!(cipher.decrypt(nonce, &message, aad).unwrap(), text);
    }
}

#[test]
fn the_published_poly1305_and_chacha20_examples() {
    // RFC 8439 2.5.2 and 2.4.2.
    let key = decode("85d6be7857556d337f4452fe42d506a80103808afb0db2fd4abff6af4149f51b").unwrap();
    let tag = hazmat::poly1305(&key, b"Cryptographic Forum Research Group").unwrap();
    assert_eq!(hex::encode(tag), "a8061dc1305136c6c22b8baf0c0127a9");

    let (key, mut data): (Vec<u8>, _) = ((0..32).collect(), SUNSCREEN.to_vec());
    hazmat::chacha20(&key, &decode("000000000000004a00000000").unwrap(), 1, &mut data).unwrap();
    assert_eq!(hex::encode(&data[..16]), "6e2e359a2568f98041ba0728dd0d6981");
}

fn check_poly1305_aeads(rng: &mut Rng, len: usize, aad_len: usize) {
    let [key, nonce, msg, aad] = &[32, 24, len, aad_len].map(|len| random(rng, len));
    let ietf = ChaCha20Poly1305::new_from_slice(key).unwrap();
    let extended = XChaCha20Poly1305::new_from_slice(key).unwrap();
    for (algorithm, expected) in [
        (
            Algorithm::ChaCha20Poly1305,
            ietf.encrypt(nonce[..12].try_into().unwrap(), Payload { msg, aad }),
        ),
        (
            Algorithm::XChaCha20Poly1305,
            extended.encrypt(nonce[..].try_into().unwrap(), Payload { msg, aad }),
        ),
    ] {
        let (expected, nonce) = (expected.unwrap(), &nonce[..algorithm.nonce_size()]);
        for backend in Backend::in_every_shape() {
            let case = format!("{algorithm}, {backend:?}, {len} bytes, {aad_len} of AAD");
            let cipher = Cipher::with_algorithm(algorithm, key).unwrap().with_backend(backend);
            assert!(cipher.encrypt(nonce, msg, aad).unwrap() == expected, "{case}");
            assert!(cipher.decrypt(nonce, &expected, aad).expect(&case) == *msg, "{case}");
        }
    }
}

#[test]
fn poly1305_aeads_at_every_length_to_2200() {
    let rng = &mut Rng::with_seed(1);
    (0..=2200).for_each(|len| check_poly1305_aeads(rng, len, len * 7 % 600));
}

#[test]
fn poly1305_aeads_across_tiles_and_threads() {
    let rng = &mut Rng::with_seed(2);
    for threads in [1, 3] {
        for (len, aad_len) in
            [(65_537, 0), (131_071, 1), (131_072, 0), (131_073, 140_001), (400_015, 9)]
        {
            with_threads(threads, || check_poly1305_aeads(rng, len, aad_len));
        }
    }
}

/// On a CPU with VAES and without AVX-512, messages from 512 bytes take our own kernel.
#[test]
fn aes_gcm_equals_aws_lc() {
    let rng = &mut Rng::with_seed(4);
    let long = [16_383, 16_384, 16_385, 40_000, 524_287, 524_288, 700_001];
    for (ours, theirs) in
        [(Algorithm::Aes128Gcm, &aead::AES_128_GCM), (Algorithm::Aes256Gcm, &aead::AES_256_GCM)]
    {
        for len in (500..1100).chain(long) {
            let [key, nonce, text, aad] =
                &[ours.key_size(), 12, len, len * 7 % 600].map(|len| random(rng, len));
            let mut expected = text.clone();
            aead::LessSafeKey::new(aead::UnboundKey::new(theirs, key).unwrap())
                .seal_in_place_append_tag(
                    aead::Nonce::try_assume_unique_for_key(nonce).unwrap(),
                    aead::Aad::from(aad),
                    &mut expected,
                )
                .unwrap();
            let cipher = Cipher::with_algorithm(ours, key).unwrap();
            with_threads(1 + len % 3, || {
                assert!(
                    cipher.encrypt(nonce, text, aad).unwrap() == expected,
                    "{ours}, {len} bytes"
                );
                assert!(
                    cipher.decrypt(nonce, &expected, aad).unwrap() == *text,
                    "{ours}, {len} bytes"
                );
            });
        }
    }
}

#[test]
fn raw_chacha20_with_each_nonce_size() {
    let rng = &mut Rng::with_seed(3);
    for (len, counter) in [(0, 0), (1, 7), (1000, 1 << 31), (200_001, 5)] {
        let [key, nonce, plaintext] = &[32, 24, len].map(|len| random(rng, len));
        let ours = |nonce| {
            let mut data = plaintext.clone();
            with_threads(2, || hazmat::chacha20(key, nonce, counter, &mut data).unwrap());
            data
        };
        fn theirs<C: KeyIvInit + StreamCipher + StreamCipherSeek>(
            key: &[u8],
            nonce: &[u8],
            counter: u64,
            data: &[u8],
        ) -> Vec<u8> {
            let (mut cipher, mut data) = (C::new_from_slices(key, nonce).unwrap(), data.to_vec());
            cipher.seek(64 * counter);
            cipher.apply_keystream(&mut data);
            data
        }
        assert!(ours(&nonce[..8]) == reference::chacha20(key, &nonce[..8], counter, plaintext));
        assert!(
            ours(&nonce[..12])
                == theirs::<chacha20::ChaCha20>(key, &nonce[..12], counter, plaintext)
        );
        assert!(ours(nonce) == theirs::<chacha20::XChaCha20>(key, nonce, counter, plaintext));
    }
}

#[test]
fn raw_chacha20_stops_at_the_end_of_its_counter() {
    for (nonce, last) in
        [(&[0xff; 12][..], u32::MAX.into()), (&[0xff; 8], u64::MAX), (&[0xff; 24], u64::MAX)]
    {
        let mut data = [0; 129];
        let result = hazmat::chacha20(&[1; 32], nonce, last - 1, &mut data);
        assert!(matches!(result, Err(Error::CounterOverflow(_))));
        assert_eq!(data, [0; 129]);
        hazmat::chacha20(&[1; 32], nonce, last - 1, &mut data[..128]).unwrap();
        hazmat::chacha20(&[1; 32], nonce, last, &mut data[64..128]).unwrap();
        assert!(data[..64] != [0; 64] && data[64..] == [0; 65]);
    }
    assert!(hazmat::chacha20(&[1; 32], &[0; 12], 1 << 32, &mut []).is_err());
    assert!(matches!(hazmat::chacha20(&[1; 32], &[0; 16], 0, &mut [0]), Err(Error::RawNonce(16))));
}
