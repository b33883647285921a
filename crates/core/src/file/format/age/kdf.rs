//! HKDF-SHA-256 for keys of one block, and the key schedule of HPKE (RFC 9180) in its base mode.

use aws_lc_rs::hmac;

use crate::keys::Key;

/// HPKE puts this before each label. It is the version, and then the numbers that stand for
/// MLKEM768-X25519, HKDF-SHA256 and ChaCha20-Poly1305.
const HPKE_SUITE: &[u8] = b"HPKE-v1HPKE\x64\x7a\x00\x01\x00\x03";

pub(super) fn hmac(key: &[u8], parts: &[&[u8]]) -> Key {
    let mut context = hmac::Context::with_key(&hmac::Key::new(hmac::HMAC_SHA256, key));
    parts.iter().for_each(|part| context.update(part));
    Key::copy_of(&[context.sign().as_ref()])
}

pub(super) fn hkdf(material: &[u8], salt: &[&[u8]], info: &str) -> Key {
    hmac(&hmac(&salt.concat(), &[material]), &[info.as_bytes(), &[1]])
}

/// Derives the key and the nonce of HPKE's first message from the KEM's `shared` secret, as section 5.1
/// of RFC 9180 says. Each `hmac` here is one LabeledExtract or LabeledExpand.
pub(super) fn hpke_schedule(shared: &[u8], info: &str) -> (Key, [u8; 12]) {
    let psk_id_hash = hmac(b"", &[HPKE_SUITE, b"psk_id_hash"]);
    let info_hash = hmac(b"", &[HPKE_SUITE, b"info_hash", info.as_bytes()]);
    let secret = hmac(shared, &[HPKE_SUITE, b"secret"]);
    let expand = |label: &[u8], len: u8| {
        hmac(&secret, &[&[0, len], HPKE_SUITE, label, &[0], &psk_id_hash, &info_hash, &[1]])
    };
    (expand(b"key", 32), expand(b"base_nonce", 12).as_chunks().0[0])
}
