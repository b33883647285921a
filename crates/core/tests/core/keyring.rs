//! A keyring's text, its derived rings, and its binary messages.

use chacha20blake3::{Algorithm, Error, ErrorKind, Keyring, TokenMode, encode_key};

fn text(byte: u8) -> String {
    encode_key(&[byte; 32]).unwrap().to_string()
}

#[test]
fn a_ring_reads_as_people_type_it() {
    let (new, old) = (text(2), text(1));
    let expected = Keyring::new([(1, &[1; 32][..]), (20, &[2; 32])], 20).unwrap();
    for typed in [
        format!("20={new},1={old}"),
        format!("20={new} 1={old}"),
        format!(" 20 = {new} ,\t1 = {old}, "),
        format!("\u{feff}20={new}\r\n1={old}\r\n"),
        format!("# keys, newest first\r20={new} # 2027\r\r1={old}"),
        format!("20=ChaCha20-BLAKE3 : {},\u{a0}01={old}", new.to_uppercase()),
    ] {
        let ring = Keyring::parse(&typed).unwrap();
        assert_eq!(ring.current(), 20);
        assert_eq!(
            ring.search_tokens(b"", b"").unwrap(),
            expected.search_tokens(b"", b"").unwrap()
        );
    }
}

#[test]
fn a_bad_ring_names_the_entry_and_repeats_no_key() {
    let key = text(1);
    for (typed, cause) in [
        (" \n# none".to_owned(), "found none"),
        (key.clone(), "entry 1 of the keyring must be ID="),
        (format!("1={key} {key}"), "entry 2 "),
        (format!("\"1={key}\""), "no quotation marks"),
        (format!("1='{key}'"), "without quotation marks"),
        (format!("{key}=1"), "entry 1 "),
        (format!("4294967296={key}"), "entry 1 "),
        (format!("1={key},1={key}"), "id 1 is given twice"),
        (format!("1={key},7="), "key 7: expected a symmetric key"),
        (format!("7={}", &key[..60]), "key 7: it fails its checksum"),
        (format!("7={key}:aegis-256"), "key 7: algorithm must be one of"),
        (format!("7=aes-256-gcm:{key}"), "key 7: cannot seal"),
        (format!("7=aegis-128x4:{key}"), "key 7: key must be exactly 16 bytes"),
    ] {
        let error = Keyring::parse(&typed).unwrap_err();
        let message = format!("{error} {error:?}");
        assert!(message.contains(cause) && !message.contains(&key[10..20]), "{message}");
        assert_eq!(error.kind(), ErrorKind::Argument);
    }
}

#[test]
fn rotation_can_change_the_algorithm() {
    let keys = || crate::sealing().zip(1..).map(|(a, id)| (id, a, &[7; 32][..a.key_size()]));
    let rings: Vec<_> =
        keys().map(|(id, ..)| Keyring::with_algorithms(keys(), id).unwrap()).collect();
    let texts: Vec<_> = (0..40).map(|len| vec![len; len.into()]).collect();
    let sealers = || texts.iter().zip(rings.iter().cycle());
    let sealed: Vec<_> = sealers().map(|(text, ring)| ring.seal(text, b"aad").unwrap()).collect();
    let token =
        |(text, ring): (&Vec<u8>, &Keyring)| ring.seal_token(text, b"aad", TokenMode::Random);
    let tokens: Vec<_> = sealers().map(|pair| token(pair).unwrap()).collect();
    for ring in &rings {
        assert_eq!(ring.open_many(&sealed, b"aad").unwrap(), texts);
        assert_eq!(ring.open_token_many(&tokens, b"aad").unwrap(), texts);
        for (i, (text, sealer)) in sealers().enumerate() {
            assert_eq!(ring.open(&sealed[i], b"aad").unwrap(), *text);
            let stale = sealer.current() != ring.current();
            assert_eq!(
                [&sealed[i], tokens[i].as_bytes()].map(|x| ring.is_stale(x).unwrap()),
                [stale; 2]
            );
        }
    }
}

#[test]
fn each_list_of_labels_has_its_own_keys() {
    let ring = Keyring::parse(&format!("2=aegis-256:{} 1={}", text(2), text(1))).unwrap();
    let lists: [&[&str]; 6] = [&["ab"], &["a", "b"], &["b", "a"], &["ab", ""], &[""], &["", ""]];
    let mut rings: Vec<_> = lists.iter().map(|labels| ring.derive(labels).unwrap()).collect();
    rings.extend([ring.derive(&["a"]).unwrap().derive(&["b"]).unwrap(), ring]);
    for (i, ring) in rings.iter().enumerate() {
        assert_eq!(
            (ring.ids().count(), ring.current(), ring.algorithm()),
            (2, 2, Algorithm::Aegis256)
        );
        let (sealed, tokens) =
            (ring.seal(b"", b"").unwrap(), ring.search_tokens(b"", b"").unwrap());
        for (j, other) in rings.iter().enumerate() {
            assert_eq!(other.open(&sealed, b"").is_ok(), i == j);
            assert!(tokens.iter().all(|token| other.open_token(token, b"").is_ok() == (i == j)));
        }
    }
    assert!(rings[0].derive(&[] as &[&str]).unwrap_err().to_string().contains("at least one"));
}

#[test]
fn what_is_not_a_message_is_named_for_what_it_is() {
    let ring = Keyring::new([(1, &[1; 32][..])], 1).unwrap();
    let (long, hex) = ("名前".repeat(20), hex::encode(ring.seal(b"", b"").unwrap()));
    for text in ["Ann", "ann@example.com", "ccb3.com", &long, &long[3..], &"AAAA".repeat(20), &hex]
    {
        for error in
            [ring.open(text.as_bytes(), b"").unwrap_err(), ring.is_stale(text).unwrap_err()]
        {
            assert!(matches!(error, Error::Malformed(_)), "{text}: {error}");
        }
    }
    assert!(ring.open(hex.as_bytes(), b"").unwrap_err().to_string().contains("Base64 or hex"));
    let token = ring.seal_token(b"", b"", TokenMode::Random).unwrap();
    assert!(ring.open(token.as_bytes(), b"").unwrap_err().to_string().contains("open_token"));

    let other = Keyring::new([(2, &[1; 32][..])], 2).unwrap();
    for sealed in [ring.seal(b"", b"").unwrap(), token.into_bytes()] {
        assert!(matches!(other.is_stale(&sealed), Err(Error::UnknownKeyId(1))));
    }
}
