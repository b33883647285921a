//! What every algorithm promises.

use chacha20blake3::{Algorithm, Buffer, Cipher, Error, Source};
use fastrand::Rng;

use crate::{random, with_threads};

fn for_each(check: impl Fn(&Cipher, &[u8])) {
    assert_eq!(Algorithm::ALL.len(), 9);
    for &algorithm in Algorithm::ALL {
        println!("{algorithm}");
        let cipher = Cipher::with_algorithm(algorithm, &algorithm.generate_key().unwrap()).unwrap();
        check(&cipher, &algorithm.generate_nonce().unwrap());
    }
}

#[test]
fn every_way_of_calling_gives_the_same_bytes() {
    with_threads(2, || {
        for_each(|cipher, nonce| {
            for len in [0, 1, 100, 5000, 600_001] {
                let plaintext = random(&mut Rng::with_seed(1), len);
                let message = cipher.encrypt(nonce, &plaintext, b"aad").unwrap();
                assert_eq!(message.len(), len + cipher.tag_size());

                let mut buffer = [&plaintext[..], &message[len..]].concat();
                assert_eq!(
                    cipher.encrypt_in_place(nonce, &mut buffer, len, b"aad").unwrap(),
                    message.len()
                );
                assert!(buffer == message);
                assert_eq!(cipher.decrypt_in_place(nonce, &mut buffer, b"aad").unwrap(), len);
                assert!(buffer[..len] == plaintext);

                for source in crate::SOURCES {
                    let mut out = vec![1; message.len()];
                    cipher.encrypt_into(nonce, source(&plaintext), b"aad", &mut out).unwrap();
                    assert!(out == message);
                    out.fill(1);
                    cipher.decrypt_into(nonce, source(&message), b"aad", &mut out).unwrap();
                    assert!(out[..len] == plaintext);
                    let decryption = cipher.begin_decrypt(nonce, source(&message), b"aad");
                    assert!(decryption.unwrap().finish().unwrap() == plaintext);
                }
            }
        });
    });
}

#[test]
fn every_changed_bit_and_every_cut_is_refused() {
    for_each(|cipher, nonce| {
        let sealed = [nonce, &cipher.encrypt(nonce, &[7; 70], b"aad").unwrap()].concat();
        let refused =
            |sealed: &[u8], aad| matches!(cipher.open(sealed, aad), Err(Error::Decryption));
        assert!(!refused(&sealed, b"aad"));
        assert!(refused(&sealed, b"aae") && refused(&sealed, b"aad\0") && refused(&sealed, b""));
        assert!(refused(&[&sealed[..], &[0]].concat(), b"aad"));
        for bit in 0..8 * sealed.len() {
            let mut changed = sealed.clone();
            changed[bit / 8] ^= 1 << (bit % 8);
            assert!(refused(&changed, b"aad") && refused(&sealed[..bit / 8], b"aad"), "bit {bit}");
        }
    });
}

#[test]
fn a_change_anywhere_in_a_large_message_is_refused() {
    with_threads(2, || {
        for_each(|cipher, nonce| {
            let mut message = cipher.encrypt(nonce, &vec![7; 150_000], b"").unwrap();
            for at in (0..150_000).step_by(14_999) {
                message[at] ^= 1;
                assert!(matches!(cipher.decrypt(nonce, &message, b""), Err(Error::Decryption)));
                message[at] ^= 1;
            }
        });
    });
}

#[test]
fn a_failed_decryption_zeroes_the_output() {
    for_each(|cipher, nonce| {
        let message = cipher.encrypt(nonce, &[7; 100], b"").unwrap();
        for source in [Source::from(&message), crate::shared(&message)] {
            let mut out = [1; 101];
            assert!(cipher.decrypt_into(nonce, source, b"other", &mut out).is_err());
            assert_eq!((&out[..100], out[100]), (&[0; 100][..], 1));
        }
        let mut out = [1; 100];
        let unchecked = cipher.begin_decrypt(nonce, crate::shared(&message), b"other").unwrap();
        assert!(unchecked.finish_into(&mut out).is_err());
        assert_eq!(out, [0; 100]);
    });
}

#[test]
fn a_failed_decryption_in_place_keeps_the_ciphertext_or_says_that_it_is_gone() {
    with_threads(2, || {
        for_each(|cipher, nonce| {
            for len in [0, 100, 5000, 600_000] {
                let message = cipher.encrypt(nonce, &vec![7; len], b"").unwrap();
                let mut buffer = message.clone();
                match cipher.decrypt_in_place(nonce, &mut buffer, b"other") {
                    Err(Error::Decryption) => assert!(buffer == message),
                    Err(Error::Overwritten) => {
                        assert!(!cipher.algorithm().name().contains("chacha20"));
                        assert!(buffer[..len] == vec![0; len]);
                    }
                    other => panic!("{other:?}"),
                }
            }
        });
    });
}

#[test]
fn open_into_gives_what_open_does() {
    for_each(|cipher, nonce| {
        let sealed = [nonce, &cipher.encrypt(nonce, b"text", b"aad").unwrap()].concat();
        let mut out = [1; 5];
        assert_eq!(cipher.open_into(&sealed, b"aad", &mut out).unwrap(), 4);
        assert_eq!(&out, b"text\x01");
        assert!(cipher.open_into(&sealed, b"", &mut out).is_err());
        assert_eq!(out, [0, 0, 0, 0, 1]);
    });
}

#[test]
fn the_chacha20_ciphers_refuse_a_forgery_before_they_are_given_an_output() {
    for_each(|cipher, nonce| {
        let message = cipher.encrypt(nonce, b"text", b"").unwrap();
        let is_refused = cipher.begin_decrypt(nonce, &message, b"other").is_err();
        assert_eq!(is_refused, cipher.algorithm().name().contains("chacha20"));
    });
}

#[test]
fn a_cipher_gives_the_sizes_of_its_algorithm() {
    for_each(|cipher, nonce| {
        let key = cipher.algorithm().generate_key().unwrap();
        assert_eq!((cipher.key_size(), cipher.nonce_size()), (key.len(), nonce.len()));
    });
}

#[test]
fn a_wrong_size_changes_nothing() {
    for_each(|cipher, nonce| {
        let mut data = [7; 40];
        let wrong = |result| matches!(result, Err(Error::Length { .. } | Error::TooShort { .. }));
        assert!(wrong(Cipher::with_algorithm(cipher.algorithm(), &[0; 24]).map(drop)));
        assert!(wrong(cipher.encrypt_detached(&nonce[1..], &mut data, b"").map(drop)));
        assert!(wrong(cipher.decrypt_detached(nonce, &mut data, &[0; 12], b"")));
        assert!(wrong(cipher.encrypt_in_place(nonce, &mut data, 25, b"").map(drop)));
        assert!(wrong(cipher.encrypt_in_place(nonce, &mut data, usize::MAX, b"").map(drop)));
        assert!(wrong(Buffer::new(b"abc", &mut data).map(drop)));
        assert_eq!(data, [7; 40]);
    });
}

#[test]
fn only_algorithms_that_tolerate_random_nonces_seal() {
    for_each(|cipher, _| match (cipher.algorithm().name(), cipher.seal(b"text", b"aad")) {
        ("chacha20-poly1305" | "aes-256-gcm" | "aes-128-gcm", sealed) => {
            let message = sealed.unwrap_err().to_string();
            let advice: Vec<_> =
                message.split_once("; use ").unwrap().1.split([' ', ',']).collect();
            for algorithm in Algorithm::ALL {
                assert_eq!(advice.contains(&algorithm.name()), algorithm.check_seals().is_ok());
            }
        }
        (_, sealed) => assert_eq!(cipher.open(&sealed.unwrap(), b"aad").unwrap(), b"text"),
    });
}

#[test]
fn names_parse_and_an_unknown_one_lists_them() {
    for_each(|cipher, _| {
        assert_eq!(cipher.algorithm().name().parse::<Algorithm>().unwrap(), cipher.algorithm())
    });
    let message = "rot13".parse::<Algorithm>().unwrap_err().to_string();
    assert!(message.starts_with("algorithm must be one of chacha20-blake3, chacha20-poly1305, "));
}
