//! Key text and key rotation.

use bech32::{Bech32m, Hrp};
use chacha20blake3::{Algorithm, Cipher, Error, ErrorKind, Keyring, decode_key, encode_key};
use fastrand::Rng;

use crate::random;

fn bech32m(prefix: &str, bytes: &[u8]) -> String {
    bech32::encode::<Bech32m>(Hrp::parse(prefix).unwrap(), bytes).unwrap()
}

fn refusal(text: &str) -> String {
    decode_key(text).unwrap_err().to_string()
}

#[test]
fn key_text_is_bech32m() {
    let rng = &mut Rng::with_seed(1);
    for len in [16, 32].repeat(50) {
        let key = random(rng, len);
        assert_eq!(*encode_key(&key).unwrap(), bech32m("ccb3-key", &key));
        assert_eq!(*decode_key(&bech32m("ccb3-key", &key)).unwrap(), key);
    }
}

#[test]
fn key_text_is_read_as_people_save_it() {
    let text = bech32m("ccb3-key", &[5; 32]);
    for saved in [
        format!("{text}\n"),
        format!("\u{feff}{text}\r\n"),
        format!("\u{feff}# production\r\n\r\n \t{text} # since May\r\n\r\n"),
        format!("# production\r{text}\r"),
        text.to_uppercase(),
    ] {
        assert_eq!(*decode_key(&saved).unwrap(), [5; 32]);
    }
}

#[test]
fn every_typo_and_cut_is_caught() {
    let text = bech32m("ccb3-key", &random(&mut Rng::with_seed(2), 32));
    for at in "ccb3-key1".len()..text.len() {
        assert!(refusal(&text[..at]).contains("checksum"));
        for typo in
            ["q", "p", "l", "b", "1", " q", "é"].into_iter().filter(|typo| **typo != text[at..=at])
        {
            assert!(refusal(&[&text[..at], typo, &text[at + 1..]].concat()).contains("checksum"));
        }
    }
}

#[test]
fn what_is_not_one_symmetric_key_is_named() {
    let text = bech32m("ccb3-key", &[5; 32]);
    assert!(refusal(&bech32m("ccb3-identity", &[5; 32])).contains("line 1 is a secret identity"));
    assert!(refusal(&bech32m("ccb3-recipient", &[5; 32])).contains("line 1 is a public recipient"));
    assert!(refusal("\nhunter2").ends_with("line 2 is something else"));
    assert!(refusal("# nothing\n").ends_with("found no key"));
    assert!(refusal(&format!("{text}\n{text}")).ends_with("found 2"));
    assert!(decode_key(&bech32m("ccb3-key", &[5; 24])).is_err());
    assert_eq!(encode_key(&[5; 24]).unwrap_err().to_string(), "key must be 16 or 32 bytes, got 24");
    assert!(Cipher::new(text.as_bytes()).unwrap_err().to_string().contains("encode_key text"));
}

#[test]
fn a_keyring_seals_with_one_key_and_opens_with_all() {
    for algorithm in crate::sealing() {
        let size = algorithm.key_size();
        let (one, two) = ((1, &[1; 32][..size]), (2, &[2; 32][..size]));
        let old = Keyring::with_algorithm(algorithm, [one], 1).unwrap();
        let new = Keyring::with_algorithm(algorithm, [two, one], 2).unwrap();
        let [before, after] = [&old, &new].map(|ring| ring.seal(b"text", b"aad").unwrap());
        assert_eq!(after.len(), 4 + new.overhead());
        for (sealed, stale) in [(&before, true), (&after, false)] {
            assert_eq!(new.open(sealed, b"aad").unwrap(), b"text");
            assert_eq!(new.is_stale(sealed).unwrap(), stale);
            assert!(new.open(sealed, b"").is_err());
        }
        let error = old.open(&after, b"aad").unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Decryption);
        assert!(error.to_string().contains("id 2"));
        assert!(matches!(new.is_stale(&after[..10]), Err(Error::Decryption)));
    }
}

#[test]
fn the_key_id_is_authenticated() {
    let ring = Keyring::new([(1, &[1; 32][..]), (2, &[1; 32])], 1).unwrap();
    let mut sealed = ring.seal(b"text", b"").unwrap();
    sealed[3] = 2;
    assert!(matches!(ring.open(&sealed, b""), Err(Error::Decryption)));
}

#[test]
fn a_keyring_refuses_a_bad_configuration() {
    let key = (1, &[1; 32][..]);
    assert!(matches!(Keyring::new([], 1), Err(Error::CurrentKeyId(1))));
    assert!(matches!(Keyring::new([key], 2), Err(Error::CurrentKeyId(2))));
    assert!(matches!(Keyring::new([key, key], 1), Err(Error::DuplicateKeyId(1))));
    assert!(matches!(Keyring::new([key, (2, &[1; 31])], 1), Err(Error::InKeyring { id: 2, .. })));
    assert!(matches!(
        Keyring::with_algorithm(Algorithm::Aes256Gcm, [key], 1),
        Err(Error::CannotSeal(_))
    ));
}

#[test]
fn a_keyring_seals_and_opens_into_a_buffer() {
    let key = chacha20blake3::Key::new(&[7; 32]).unwrap();
    let (ring, mut sealed, mut text) =
        (Keyring::new([(1, key.as_ref())], 1).unwrap(), [0; 99], [0; 4]);
    assert_eq!(ring.seal_into(b"text", b"aad", &mut sealed).unwrap(), 64);
    assert_eq!(ring.open_into(&sealed[..64], b"aad", &mut text).unwrap(), 4);
    assert_eq!(&text, b"text");
}

#[test]
fn no_key_is_derived_from_nothing() {
    let error = chacha20blake3::derive_key("context", b"", 32).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Argument);
}
