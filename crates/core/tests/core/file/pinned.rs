//! Files in version 1 of the format. Every later version must open them.

use chacha20blake3::decode_key;

use super::*;

macro_rules! sample {
    ($name:literal) => {
        include_bytes!(concat!("../../samples/v1/", $name)).as_slice()
    };
}

pub(super) fn plaintext() -> Vec<u8> {
    (0..4200).map(|i| (i % 251) as u8).collect()
}

pub(super) fn key() -> Unlock {
    Unlock::new().key(&decode_key(str::from_utf8(sample!("key.txt")).unwrap()).unwrap())
}

#[test]
fn each_algorithm_opens() {
    for file in [
        sample!("chacha20-blake3.ccb3"),
        sample!("chacha20-poly1305.ccb3"),
        sample!("xchacha20-poly1305.ccb3"),
        sample!("aes-256-gcm.ccb3"),
        sample!("aes-128-gcm.ccb3"),
        sample!("aes-256-gcm-siv.ccb3"),
        sample!("aegis-256x4.ccb3"),
        sample!("aegis-128x4.ccb3"),
        sample!("aegis-256.ccb3"),
    ] {
        assert!(opens(&key(), file) == plaintext());
    }
    assert_eq!(opens(&key(), sample!("empty.ccb3")), b"");
}

#[test]
fn each_kind_of_slot_opens() {
    let identity = identity(sample!("identity.txt"));
    let (short_key, passphrase) =
        (Unlock::new().key(&[16; 16]), Unlock::new().passphrase("correct h\u{f6}rse"));
    for unlock in [key(), short_key, passphrase, Unlock::new().identity(&identity)] {
        assert!(
            run(Task::Decrypt(unlock.aad(b"pinned")), sample!("every-slot.ccb3")).unwrap()
                == plaintext()
        );
    }
}

/// These were written from the format's description, with PyPI's `cryptography` for the two key exchanges.
#[test]
fn a_post_quantum_slot_and_armor_open() {
    let unlock = Unlock::new().identity(&identity(sample!("identity-pq.txt")));
    for file in [sample!("post-quantum.ccb3"), sample!("post-quantum.ccb3.asc")] {
        assert!(opens(&unlock, file) == plaintext());
    }
}
