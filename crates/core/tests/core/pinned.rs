//! Bytes that users have stored. These values must never change.
//!
//! They were computed with PyPI's `blake3` and `cryptography`.

use chacha20blake3::{Cipher, Stream, derive_key};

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
