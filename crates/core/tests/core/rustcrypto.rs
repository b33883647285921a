//! The `aead` traits.

use chacha20blake3::rustcrypto::aead::{Aead, KeyInit, Payload};
use chacha20blake3::{Algorithm, Cipher, rustcrypto};

fn agrees<T: Aead + KeyInit>(algorithm: Algorithm) {
    let (key, nonce) = (algorithm.generate_key().unwrap(), algorithm.generate_nonce().unwrap());
    let expected =
        Cipher::with_algorithm(algorithm, &key).unwrap().encrypt(&nonce, b"text", b"aad").unwrap();
    let (cipher, nonce) = (T::new_from_slice(&key).unwrap(), &(*nonce).try_into().unwrap());
    assert_eq!(cipher.encrypt(nonce, Payload { msg: b"text", aad: b"aad" }).unwrap(), expected);
    assert_eq!(cipher.decrypt(nonce, Payload { msg: &expected, aad: b"aad" }).unwrap(), b"text");
    assert!(cipher.decrypt(nonce, &expected[..]).is_err());
}

#[test]
fn each_type_agrees_with_its_algorithm() {
    agrees::<rustcrypto::ChaCha20Blake3>(Algorithm::ChaCha20Blake3);
    agrees::<rustcrypto::ChaCha20Poly1305>(Algorithm::ChaCha20Poly1305);
    agrees::<rustcrypto::XChaCha20Poly1305>(Algorithm::XChaCha20Poly1305);
    agrees::<rustcrypto::Aes256Gcm>(Algorithm::Aes256Gcm);
    agrees::<rustcrypto::Aes128Gcm>(Algorithm::Aes128Gcm);
    agrees::<rustcrypto::Aes256GcmSiv>(Algorithm::Aes256GcmSiv);
    agrees::<rustcrypto::Aegis256X4>(Algorithm::Aegis256X4);
    agrees::<rustcrypto::Aegis128X4>(Algorithm::Aegis128X4);
    agrees::<rustcrypto::Aegis256>(Algorithm::Aegis256);
}
