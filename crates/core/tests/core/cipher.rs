//! What `Cipher` and the key functions promise.

use chacha20blake3::{Buffer, Cipher, ErrorKind, derive_key, generate_key, generate_nonce};
use fastrand::Rng;

use crate::{random, with_threads};

const NONCE: &[u8] = &[2; 24];

fn cipher() -> Cipher {
    Cipher::new(&[0xab; 32]).unwrap()
}

#[test]
fn the_into_calls_leave_the_rest_of_a_longer_buffer_alone() {
    let (mut message, mut plaintext) = ([9; 40], [9; 5]);
    assert_eq!(cipher().encrypt_into(NONCE, b"abc", b"", &mut message).unwrap(), 35);
    assert_eq!(cipher().decrypt_into(NONCE, &message[..35], b"", &mut plaintext).unwrap(), 3);
    assert_eq!((&message[35..], &plaintext), (&[9; 5][..], b"abc\x09\x09"));
}

#[test]
fn a_wrong_size_is_named_with_both_sizes() {
    let cases = [
        (Cipher::new(&[0; 31]).err(), "key must be exactly 32 bytes, got 31"),
        (cipher().encrypt(&[0; 12], b"", b"").err(), "nonce must be exactly 24 bytes, got 12"),
        (cipher().decrypt(&[0; 25], b"", b"").err(), "nonce must be exactly 24 bytes, got 25"),
        (
            cipher().decrypt_detached(NONCE, &mut [0], &[0; 16], b"").err(),
            "tag must be exactly 32 bytes, got 16",
        ),
        (
            cipher().seal_into(b"a", b"", &mut [0; 56]).err(),
            "output must be at least 57 bytes, got 56",
        ),
        (Buffer::new(b"ab", &mut [0]).err(), "output must be exactly 2 bytes, got 1"),
        (derive_key("c", b"m", 0).err(), "length must be between 1 and 65535, got 0"),
        (derive_key("c", b"m", 65_536).err(), "length must be between 1 and 65535, got 65536"),
        (chacha20blake3::set_threads(0).err(), "threads must be between 1 and 1024, got 0"),
    ];
    for (error, message) in cases {
        let error = error.expect(message);
        assert_eq!((error.kind(), error.to_string().as_str()), (ErrorKind::Argument, message));
    }
}

#[test]
fn a_key_passed_as_text_is_recognised() {
    let message = |key: String| Cipher::new(key.as_bytes()).unwrap_err().to_string();
    assert!(message("aB".repeat(32)).contains("looks like hex"));
    assert!(message("0f".repeat(32) + "\r\n").contains("looks like hex"));
    assert!(message("z/".repeat(21) + "A=").contains("looks like Base64"));
    assert!(message("z_".repeat(21) + "A").contains("looks like Base64"));
    assert!(!message("?".repeat(64)).contains("looks like"));
}

#[test]
fn debug_shows_no_key() {
    assert_eq!(format!("{:?}", generate_key().unwrap()), "Key { .. }");
    assert_eq!(format!("{:?}", cipher()), "Cipher { algorithm: ChaCha20Blake3, .. }");
    let stream = chacha20blake3::Stream::new(&[0xab; 32], NONCE).unwrap();
    assert_eq!(format!("{stream:?}"), "Stream { message_index: 0, .. }");
    let message = cipher().encrypt(NONCE, b"text", b"").unwrap();
    let decryption = stream.begin_decrypt(&message, b"").unwrap();
    assert_eq!(format!("{decryption:?}"), "Decryption { plaintext_len: 4, .. }");
}

#[test]
fn keys_and_nonces_are_fresh() {
    assert_ne!(*generate_key().unwrap(), *generate_key().unwrap());
    assert_ne!(*generate_nonce().unwrap(), *generate_nonce().unwrap());
    assert_ne!(cipher().seal(b"", b"").unwrap()[..24], cipher().seal(b"", b"").unwrap()[..24]);
}

#[test]
fn callers_share_the_pool_without_mixing_their_work() {
    let caller = |seed| {
        let plaintext = random(&mut Rng::with_seed(seed), 250_000);
        let expected = crate::reference::encrypt(&[0xab; 32], NONCE, &plaintext, b"");
        for _ in 0..10 {
            assert!(cipher().encrypt(NONCE, &plaintext, b"").unwrap() == expected);
            assert!(cipher().decrypt(NONCE, &expected, b"").unwrap() == plaintext);
        }
    };
    with_threads(3, || {
        std::thread::scope(|scope| (0..4).for_each(|seed| drop(scope.spawn(move || caller(seed)))));
    });
}
