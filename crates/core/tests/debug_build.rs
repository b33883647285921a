//! What only an unoptimised build can get wrong: arithmetic that overflows, and huge stack frames.

use chacha20blake3::{Algorithm, Backend, Cipher};

#[test]
fn every_kernel_fits_a_small_stack() {
    let work = || {
        for algorithm in [Algorithm::ChaCha20Blake3, Algorithm::XChaCha20Poly1305] {
            for backend in Backend::in_every_shape() {
                let cipher =
                    Cipher::with_algorithm(algorithm, &[0xff; 32]).unwrap().with_backend(backend);
                for len in [0, 1, 200, 500, 1024, 4000, 7000, 140_000] {
                    let (text, mut sealed) = (vec![0xff; len], vec![0; len + cipher.tag_size()]);
                    cipher.encrypt_into(&[0xff; 24], &text, b"aad", &mut sealed).unwrap();
                    cipher.decrypt_in_place(&[0xff; 24], &mut sealed, b"aad").unwrap();
                    assert!(sealed[..len] == text);
                }
            }
        }
    };
    std::thread::Builder::new().stack_size(256 << 10).spawn(work).unwrap().join().unwrap();
}
