//! Bytes that users have stored. These values must never change.
//!
//! They were computed with PyPI's `aeg`, `blake3`, `cryptography` and `PyNaCl`.

use chacha20blake3::{Algorithm, Cipher, Keyring, Stream, derive_key};

fn key() -> Vec<u8> {
    (0..32).collect()
}

fn nonce() -> Vec<u8> {
    (100..124).collect()
}

fn pattern(len: usize) -> Vec<u8> {
    (0..len).map(|i| (i % 251) as u8).collect()
}

#[test]
fn a_sealed_message_opens() {
    let sealed = "6465666768696a6b6c6d6e6f707172737475767778797a7b\
                  cfe985db5771f9a294d5fe308d90\
                  db7011012ea7ece9a4febdd657f74de2fc7e28b608f735f84b5c2aa50bcfd56d";
    let opened = Cipher::new(&key()).unwrap().open(&hex::decode(sealed).unwrap(), b"order 7");
    assert_eq!(opened.unwrap(), b"attack at dawn");
}

#[test]
fn tags_are_unchanged() {
    let cipher = Cipher::new(&key()).unwrap();
    for (len, aad_len, tag) in [
        (0, 0, "cd9690e384aa04cd04e0a242197ae95edadab122d5ef6f6ae55749686dcf58f7"),
        (64, 0, "f12f31a477efa92c0fbb4a550342b454b1e36e599d0cabf7eeeb32695b2058b5"),
        (1024, 13, "8fe55fb4b2a02be84221c71e2b1d888f1ed0fede04178f322556fba2da7ededf"),
        (5000, 1100, "1913c8d7e638683daf80c73a7dda12eececcefdd77d057dcb236cdca5b333168"),
        (300000, 7, "8a6b718b6597c33415675571967ed7650e62ae1be0e4b621b909c94a9cff9ca0"),
    ] {
        let message = cipher.encrypt(&nonce(), &pattern(len), &pattern(aad_len)).unwrap();
        assert_eq!(hex::encode(&message[len..]), tag);
    }
}

#[test]
fn a_stream_opens() {
    let stream = Stream::new(&key(), &nonce()).unwrap();
    for (message, text) in [
        ("c1f394730623d7433d34c7b320abb24facfd8394702b0adba4afdfceb1bf362f02ca89", b"one"),
        ("1b3729e6bdde14dae8e4e34e3cf39a0e3b2475de56a3a292f2fb695c2a8b1d300a2771", b"two"),
    ] {
        assert_eq!(stream.decrypt(&hex::decode(message).unwrap(), b"").unwrap(), text);
    }
}

#[test]
fn derived_keys_are_unchanged() {
    let expected =
        "9940b4bfc3b75beb1d1497a8e774d14f96374b9cdce8109b63392e05d959a7e07832acbc010dbf0a";
    assert_eq!(hex::encode(&*derive_key("pinned context", &key(), 40).unwrap()), expected);
}

#[test]
fn the_standard_ciphers_are_unchanged() {
    for (name, message) in [
        ("chacha20-poly1305", "5565cfabfbce56338ffe711e85e7b82b60b21259ce57d1cfe76671d4ff28"),
        ("xchacha20-poly1305", "1d078dd19c45a9e3f310f95ed1019a74821ead348384678b0ee61f12fcd1"),
        ("aes-256-gcm", "296faa071a8276ff4a423b89ad0b1cc04ba37c60c7d281449294dabbb0a5"),
        ("aes-128-gcm", "7b163ac4b869989bef1e3371f1a43b5256c58f3ec2fd97e875f7457271d3"),
        ("aes-256-gcm-siv", "dc65c6c25c00deec230ddc42eb9744914decf69f60b8900c1e737cc887a2"),
    ] {
        let algorithm: Algorithm = name.parse().unwrap();
        let cipher = Cipher::with_algorithm(algorithm, &key()[..algorithm.key_size()]).unwrap();
        let made = cipher.encrypt(&nonce()[..cipher.nonce_size()], b"attack at dawn", b"order 7");
        assert_eq!(hex::encode(made.unwrap()), message, "{name}");
    }
}

#[test]
fn a_keyring_message_opens() {
    let sealed = "000001026465666768696a6b6c6d6e6f707172737475767778797a7b\
                  cfe985db5771f9a294d5fe308d90\
                  6628dc7ec7e8fb4d054f67c47164e6169d497b6e070315b03304d8cb007d33dc";
    let ring = Keyring::new([(258, &key()[..])], 258).unwrap();
    assert_eq!(ring.open(&hex::decode(sealed).unwrap(), b"order 7").unwrap(), b"attack at dawn");
}

#[test]
fn sealed_and_keyring_messages_open_with_aegis() {
    for (name, sealed, in_ring) in [
        (
            "aegis-256x4",
            "143eeac088cd898509c286b4f054946dc3d6c75eddf913e3820aef65a4f4e0c3207ddc3abd3c1bd8fc4d32ac28e0",
            "143eeac088cd898509c286b4f054edaebde8a86618ecf94b32322c2eeecb5057bcc047c263e53d47d5bf2e2ac0ac",
        ),
        (
            "aegis-128x4",
            "3b1b2fef352ed5f548779b3bd43c82100f390295639c37ddf2bb4023a221cb3d04e7461dde938e3a3d6bcc626577",
            "3b1b2fef352ed5f548779b3bd43c30e559f33b4ebe0a0ff2ad9988b3c0f6c464c5f905a1e0bb197c037867e40a06",
        ),
        (
            "aegis-256",
            "4175fbbee55e30c170224b627f3e3519127fe48f2bc414d5fd3161940662b9b0f3b6a2830387f4cb42b0a5a8b218",
            "4175fbbee55e30c170224b627f3ef33c3c940d86a3e1a329ea63a85c4dcfd113697b64dc081a8e886b3138613f04",
        ),
    ] {
        let algorithm: Algorithm = name.parse().unwrap();
        let key = &key()[..algorithm.key_size()];
        let nonce: Vec<u8> = (100..).take(algorithm.nonce_size()).collect();
        let sealed = [nonce.clone(), hex::decode(sealed).unwrap()].concat();
        let cipher = Cipher::with_algorithm(algorithm, key).unwrap();
        assert_eq!(cipher.open(&sealed, b"order 7").unwrap(), b"attack at dawn");

        let in_ring = [vec![0, 0, 1, 2], nonce, hex::decode(in_ring).unwrap()].concat();
        let ring = Keyring::with_algorithm(algorithm, [(258, key)], 258).unwrap();
        assert_eq!(ring.open(&in_ring, b"order 7").unwrap(), b"attack at dawn");
    }
}

#[test]
fn random_and_expiring_tokens_open() {
    let ring = Keyring::new([(258, &key()[..])], 258).unwrap();
    let random = "ccb3.AQEAAAECZGVmZ2hpamtsbW5vcHFyc3R1dnd4eXp7MoCJHOhBQR-PQa_RVgzKagTDAY2XI0hNPxx\
             -S3a7V96r918t3d-z7E4RbL9Z0w";
    let until_the_year_9892 = "ccb3.AgEAAAEC41-pMaAAZGVmZ2hpamtsbW5vcHFyc3R1dnd4eXp7MoCJHOhBQR-PQa_RVgwwc3RfZih\
             Uus7SmBlOOY09o5aRZl-IDwcaomIt504xcA";
    let until_2001 = "ccb3.AgEAAAECAOjUpRAAZGVmZ2hpamtsbW5vcHFyc3R1dnd4eXp7MoCJHOhBQR-PQa_RVgxMqO7BHJ9\
             Kwbuo7B0pWaHabSLYirN36-EmzJbiIPEstA";
    for token in [random, until_the_year_9892] {
        assert_eq!(ring.open_token(token, b"order 7").unwrap(), b"attack at dawn");
    }
    assert!(ring.open_token(until_2001, b"order 7").unwrap_err().is_expired());
}

#[test]
fn deterministic_tokens_are_unchanged() {
    for (name, token) in [
        (
            "chacha20-blake3",
            "ccb3.AwEAAAECIk7C8D2GxuXgX3CMaACeKRFQFewUWBDldEi1IuW8SGlCE1znQqWoSnmz_vF0TCaJ6Ys\
             NwT93Rsy1Y0fwlaFCQE6B3Pydsw",
        ),
        (
            "xchacha20-poly1305",
            "ccb3.AwMAAAECF649jU4pVZiQWyj7TSFu7xOZ0ienyXf7_r43lz4VAnkU8Ws5uM-UZQBjY91noHlLrQ-\
             ofgCk",
        ),
        (
            "aes-256-gcm-siv",
            "ccb3.AwYAAAECFbSYOVaKQN0wd69KKJgee9O1e_lL0vtO1CMfUaa0tnkgaTCwK4IWB4MT",
        ),
        (
            "aegis-256x4",
            "ccb3.AwcAAAECV-m077Dcm6fHIM8-tCavZC1PkGnlXwluHI1FB0vdEl8gRoupYAt1EzuiWJIXcybksYB\
             HnCWhZK57SMsTQ7awhk29c39jFbLfm2zpoRPL",
        ),
        (
            "aegis-128x4",
            "ccb3.AwgAAAECLss4jXUk-NclNfnftovK_qKGQpQFbX_8IIu2pNg73H6ox687HAHh-tjnztoMJCZbGYV\
             pz8jJx2Jd7r-RjyA",
        ),
        (
            "aegis-256",
            "ccb3.AwkAAAECe1mtk_uDUT3-X9F0i-kwiYw0o1HCK-8BCYJDgJO28gYZocsF8fS2QKahLhbqfiE4Wgy\
             O1G4YKr9FIEyiIQCTVTvG2O9jGvPCc59BRZZ-",
        ),
    ] {
        let algorithm: Algorithm = name.parse().unwrap();
        let key = &key()[..algorithm.key_size()];
        let ring = Keyring::with_algorithm(algorithm, [(258, key)], 258).unwrap();
        assert_eq!(ring.search_tokens(b"attack at dawn", b"order 7").unwrap(), [token]);
        assert_eq!(ring.open_token(token, b"order 7").unwrap(), b"attack at dawn");
    }
}

#[test]
fn derived_keyrings_are_unchanged() {
    let token = "ccb3.AwEAAAECAcjI_-KEUwySF3QWZnmp-3vBJWzqt49xuEq17sXGjzjtgfZ0uqeZcqSs5YQOVQ2c7g5\
             olgCOBD8wCXAobjdrvJAmSzLGRQ";
    let ring = Keyring::new([(258, &key()[..])], 258).unwrap().derive(&["tenant", "42"]).unwrap();
    assert_eq!(ring.search_tokens(b"attack at dawn", b"order 7").unwrap(), [token]);
}
