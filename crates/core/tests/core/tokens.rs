//! A keyring's tokens.

use std::collections::HashSet;
use std::time::Duration;

use base64::prelude::{BASE64_URL_SAFE_NO_PAD as BASE64, Engine};
use chacha20blake3::TokenMode::{Deterministic, ExpiresIn, Random};
use chacha20blake3::{Aads, Algorithm, Error, ErrorKind, Item, Keyring, TokenMode, is_token};
use fastrand::Rng;

use crate::{SOURCES, random};

const MODES: [TokenMode; 3] = [Random, ExpiresIn(Duration::from_secs(3600)), Deterministic];
const EXPIRED: TokenMode = ExpiresIn(Duration::ZERO);

/// Two ids for one key, so that only the header tells them apart.
fn ring(algorithm: Algorithm) -> Keyring {
    let key = &[7; 32][..algorithm.key_size()];
    Keyring::with_algorithm(algorithm, [(0, key), (1, key)], 1).unwrap()
}

fn bytes(token: &str) -> Vec<u8> {
    BASE64.decode(&token[5..]).unwrap()
}

fn spelled(bytes: &[u8]) -> String {
    format!("ccb3.{}", BASE64.encode(bytes))
}

#[test]
fn tokens_open_singly_and_in_batches() {
    let rng = &mut Rng::with_seed(1);
    for (algorithm, mode) in crate::sealing().flat_map(|a| MODES.map(|mode| (a, mode))) {
        let ring = ring(algorithm);
        let lens = (0..70).chain([199, 200, 201, 327, 328, 329, 1024, 9000]);
        let values: Vec<_> = lens.map(|len| random(rng, len)).collect();
        let aads: Vec<_> = (0..values.len()).map(|i| random(rng, i * 7 % 90)).collect();
        let aads: Vec<_> = aads.iter().map(Vec::as_slice).collect();
        let tokens = ring.seal_token_many(&values, Aads::Each(&aads), mode).unwrap();
        assert_eq!(ring.open_token_many(&tokens, Aads::Each(&aads)).unwrap(), values);
        let searches = ring.search_tokens_many(&values, Aads::Each(&aads)).unwrap();
        for (i, (value, aad)) in values.iter().zip(&aads).enumerate() {
            let token = ring.seal_token(value, aad, mode).unwrap();
            assert!(is_token(&token) && token.len() == tokens[i].len());
            assert_eq!(token == tokens[i], mode == Deterministic);
            assert_eq!(searches[i], ring.search_tokens(value, aad).unwrap());
            assert_eq!(searches[i][1] == token, mode == Deterministic);
            for token in [&token, &tokens[i], &searches[i][0]] {
                assert_eq!(ring.open_token(token, aad).unwrap(), *value);
            }
        }
    }
}

#[test]
fn memory_that_can_change_gives_the_same_tokens() {
    let ring = ring(Algorithm::default());
    let sealer = ring.token_sealer(Deterministic).unwrap();
    for (len, source) in (320..335).chain([0, 2000]).flat_map(|len| SOURCES.map(|s| (len, s))) {
        let (data, mut token, mut opened) =
            (vec![5; len], vec![0; sealer.token_len(len)], vec![0; len]);
        let item = Item { input: source(&data), aad: b"", output: (&mut token).into() };
        sealer.seal_many_into(&mut [item]).unwrap();
        assert_eq!(token, ring.seal_token(&data, b"", Deterministic).unwrap().as_bytes());
        ring.open_token_into(source(&token), b"", (&mut opened).into()).unwrap();
        assert!(opened == data && is_token(source(&token)));
        token.push(b'A');
        assert!(ring.open_token_into(source(&token), b"", (&mut opened).into()).is_err());
    }
}

#[test]
fn a_token_has_one_spelling() {
    let ring = ring(Algorithm::default());
    for (len, mode) in [(0, MODES[1]), (1, Random), (2, Deterministic), (100, Random)] {
        let token = ring.seal_token(&vec![0; len], b"", mode).unwrap().into_bytes();
        let refused = |other: &[u8]| {
            let error = ring.open_token(other, b"").unwrap_err();
            assert!(error.kind() == ErrorKind::Decryption && !error.is_expired());
        };
        for at in 0..=token.len() {
            let (before, after) = token.split_at(at);
            for junk in [&b"="[..], b"==", b"\n", b" ", b"\0", b".", b"+", b"/", b"\xc3\xa9"] {
                let other = [before, junk, after].concat();
                assert!(!is_token(&other));
                refused(&other);
            }
            let [byte, after @ ..] = after else { continue };
            refused(before);
            // Only the last letter has spare bits, so only there is every byte worth trying.
            let flips = (1..=255_u8).filter(|flip| after.is_empty() || flip.is_power_of_two());
            flips.for_each(|flip| refused(&[before, &[byte ^ flip], after].concat()));
        }
    }
}

#[test]
fn a_token_opens_as_nothing_else() {
    for ring in crate::sealing().map(ring) {
        let token = bytes(&ring.seal_token(b"data", b"", EXPIRED).unwrap());
        let (start, expiry, sealed) = (&token[1..6], &token[6..12], &token[12..]);
        for kind in [1, 3] {
            let without_expiry = spelled(&[&[kind], start, sealed].concat());
            for aad in [b"", expiry] {
                assert!(matches!(ring.open_token(&without_expiry, aad), Err(Error::Decryption)));
            }
        }
        // The `aad` of this message is the token's own: its id is the header's first four bytes.
        let id = u32::from_be_bytes(token[..4].try_into().unwrap());
        let key = &[7; 32][..ring.algorithm().key_size()];
        let twin = Keyring::with_algorithm(ring.algorithm(), [(id, key)], id).unwrap();
        let message = [&token[..4], sealed].concat();
        assert!(matches!(twin.open(&message, &token[4..12]), Err(Error::Decryption)));
    }
}

#[test]
fn a_deterministic_nonce_depends_on_all_that_the_tag_covers() {
    for ring in crate::sealing().map(ring) {
        let pairs = [("", ""), ("ab", ""), ("a", "b"), ("", "ab"), ("ab\0", ""), ("ab", "\0")];
        let search =
            |(data, aad): (&str, &str)| ring.search_tokens(data.as_bytes(), aad.as_bytes());
        let tokens = pairs.into_iter().flat_map(|pair| search(pair).unwrap());
        let nonces: HashSet<_> = tokens.map(|token| bytes(&token)[6..18].to_vec()).collect();
        assert_eq!(nonces.len(), 2 * pairs.len());
    }
}

#[test]
fn only_an_authentic_token_has_expired() {
    let ring = ring(Algorithm::default());
    let [good, expired] =
        [Random, EXPIRED].map(|mode| ring.seal_token(b"data", b"", mode).unwrap());
    let forged = ring.seal_token(b"data", b"other", EXPIRED).unwrap();
    let mut out = [1; 4];
    let error = ring.open_token_into((&expired).into(), b"", (&mut out).into());
    assert!(matches!(error, Err(Error::Expired)) && out == [0; 4]);
    assert!(matches!(ring.open_token(&forged, b""), Err(Error::Decryption)));

    let junk = "junk".to_owned();
    for (tokens, message) in [
        ([&good, &expired, &forged], "message 1: the token has expired"),
        ([&good, &expired, &junk], "message 1: the token has expired"),
        ([&good, &forged, &expired], "message 1: decryption failed"),
        ([&forged, &junk, &good], "message 0: decryption failed"),
    ] {
        let error = ring.open_token_many(&tokens, b"").unwrap_err();
        assert_eq!(
            (&*error.to_string(), error.is_expired()),
            (message, message.contains("expired"))
        );
    }
    let for_ever = ExpiresIn(Duration::MAX);
    assert!(matches!(ring.seal_token(b"", b"", for_ever), Err(Error::ExpiresIn)));
}

#[test]
fn a_refusal_says_what_is_wrong() {
    let (ring, aegis) = (ring(Algorithm::default()), ring(Algorithm::Aegis256));
    let token = ring.seal_token(b"data", b"", Random).unwrap();
    let changed = |at: usize| {
        let mut bytes = bytes(&token);
        bytes[at] = 99;
        spelled(&bytes)
    };
    for (token, cause) in [
        ("Ann".to_owned(), "not a token"),
        (token[..50].to_owned(), "cut short"),
        (format!("{token}\n"), "character that does not belong"),
        (changed(0), "newer version"),
        (changed(1), "newer version"),
        (changed(5), "no key with id 99"),
        (aegis.seal_token(b"", b"", Random).unwrap(), "for aegis-256, but key 1 of this keyring"),
    ] {
        let message = ring.open_token(&token, b"").unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
}
