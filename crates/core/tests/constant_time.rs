//! Counts the branches and memory indexes that depend on a secret, in the code as it is shipped.
//!
//! Memcheck reports each one that depends on undefined memory, so secrets are marked undefined.
//! Nothing is suppressed or declassified. Instead a call must cause exactly one report for each
//! verdict that it gives, and so none if it gives no verdict.
#![cfg(all(target_arch = "x86_64", target_os = "linux", feature = "file", feature = "hash"))]
#![allow(unsafe_code)]

use std::hint::black_box;
use std::ops::RangeInclusive;

use self::bech32::Variant::Bech32m;
use chacha20blake3::hash::{self, Function, Hasher, Options};
use chacha20blake3::{
    Algorithm, Cipher, Keyring, Stream, derive_key, encode_key, hazmat, set_threads,
};

/// `decode_key` first looks for line ends, spaces and comments, so its decoder is tested alone.
#[path = "../src/keys/bech32.rs"]
#[expect(dead_code, reason = "the two variants differ only in a constant")]
mod bech32;
#[path = "../../bridge/src/hex.rs"]
mod digest_text;
mod key {
    pub(crate) use crate::Key;
}

/// What `bech32` needs of the crate's own type.
struct Key(Vec<u8>);

impl Key {
    fn zeroed(len: usize) -> Self {
        Self(vec![0; len])
    }

    fn bytes_mut(&mut self) -> &mut [u8] {
        &mut self.0
    }
}

const RUNNING_ON_VALGRIND: usize = 0x1001;
const COUNT_ERRORS: usize = 0x1201;
const MAKE_MEM_UNDEFINED: usize = 0x4d43_0001;
const MAKE_MEM_DEFINED: usize = 0x4d43_0002;

/// A client request, as in `valgrind.h`. Outside valgrind it returns 0.
fn request(code: usize, bytes: &[u8]) -> usize {
    let (arguments, mut result) = ([code, bytes.as_ptr() as usize, bytes.len(), 0, 0, 0], 0);
    // SAFETY: the rotations add up to 128 bits and the exchange is with itself: nothing changes.
    unsafe {
        std::arch::asm!(
            "rol rdi, 3", "rol rdi, 13", "rol rdi, 61", "rol rdi, 51", "xchg rbx, rbx",
            in("rax") arguments.as_ptr(), inout("rdx") result,
        );
    }
    result
}

fn secret(len: usize) -> Vec<u8> {
    let bytes = vec![0x5a; len];
    request(MAKE_MEM_UNDEFINED, &bytes);
    bytes
}

/// Ciphertext stays marked as secret, which only makes the test stricter.
#[track_caller]
fn with_reports<T>(expected: RangeInclusive<usize>, case: &str, call: impl FnOnce() -> T) -> T {
    assert_ne!(request(RUNNING_ON_VALGRIND, &[]), 0, "this test needs valgrind");
    let before = request(COUNT_ERRORS, &[]);
    let result = black_box(call());
    let count = request(COUNT_ERRORS, &[]) - before;
    let backend = chacha20blake3::backend().unwrap();
    assert!(
        expected.contains(&count),
        "{count} branches and indexes depend on a secret, not {expected:?}: {backend:?}, {case}"
    );
    result
}

#[track_caller]
fn with_verdicts<T>(verdicts: usize, case: &str, call: impl FnOnce() -> T) -> T {
    with_reports(verdicts..=verdicts, case, call)
}

/// Each width of row with whole and partial blocks, each shape of tree, tiles, and threads.
fn lengths() -> impl Iterator<Item = usize> {
    set_threads(2).unwrap();
    (0..=130).chain((131..2200).step_by(61)).chain((3..18).map(|kib| kib << 10)).chain([140_001])
}

const CHACHA: [Algorithm; 3] =
    [Algorithm::ChaCha20Blake3, Algorithm::ChaCha20Poly1305, Algorithm::XChaCha20Poly1305];

#[test]
#[ignore = "make assure-constant-time"]
fn a_secret_index_and_an_early_exit_are_counted() {
    let (key, table) = (secret(4), black_box([1_u8; 256]));
    with_verdicts(1, "an index", || table[usize::from(key[0])]);
    with_verdicts(4, "an early exit", || {
        key.iter().take_while(|&&byte| byte == 0x5a).for_each(|byte| _ = black_box(byte))
    });
}

#[test]
#[ignore = "make assure-constant-time"]
fn ciphers_branch_only_on_the_verdict() {
    for algorithm in CHACHA {
        let key = secret(32);
        let cipher = with_verdicts(0, "new", || Cipher::with_algorithm(algorithm, &key).unwrap());
        let nonce = &[1; 24][..cipher.nonce_size()];
        for len in lengths() {
            let (case, aad) = (&format!("{algorithm}, {len} bytes"), &secret(len % 83));
            let mut text = secret(len);
            let mut sent = with_verdicts(0, case, || cipher.encrypt(nonce, &text, aad).unwrap());
            with_verdicts(1, case, || cipher.decrypt(nonce, &sent, aad).unwrap());
            with_verdicts(1, case, || {
                cipher.decrypt_into(nonce, shared(&sent), aad, &mut text).unwrap()
            });
            with_verdicts(0, case, || cipher.encrypt_detached(nonce, &mut text, aad).unwrap());
            sent[len + len % cipher.tag_size()] ^= 1;
            with_verdicts(1, case, || cipher.decrypt_in_place(nonce, &mut sent, aad).unwrap_err());
        }
    }
}

/// Valgrind offers AES-NI but not VAES, so this is the code that libaegis has for those CPUs.
///
/// libaegis branches on the verdict, and then we do. Valgrind reports the second branch too, unless
/// the C compiler has the first one return a constant.
#[test]
#[ignore = "make assure-constant-time"]
fn aegis_branches_only_on_the_verdict() {
    for algorithm in [Algorithm::Aegis256X4, Algorithm::Aegis128X4, Algorithm::Aegis256] {
        let key = secret(algorithm.key_size());
        let cipher = with_verdicts(0, "new", || Cipher::with_algorithm(algorithm, &key).unwrap());
        let nonce = &[1; 32][..cipher.nonce_size()];
        for len in lengths() {
            let (case, aad) = (&format!("{algorithm}, {len} bytes"), &secret(len % 283));
            let text = secret(len);
            let mut sent = with_verdicts(0, case, || cipher.encrypt(nonce, &text, aad).unwrap());
            with_verdicts(0, case, || {
                cipher.encrypt_into(nonce, shared(&text), aad, &mut sent).unwrap()
            });
            with_reports(1..=2, case, || cipher.decrypt(nonce, &sent, aad).unwrap());
            sent[len + len % cipher.tag_size()] ^= 1;
            with_reports(1..=2, case, || {
                cipher.decrypt_in_place(nonce, &mut sent, aad).unwrap_err()
            });
        }
    }
}

#[test]
#[ignore = "make assure-constant-time"]
fn batches_and_keyrings_branch_only_on_each_verdict() {
    let key = secret(32);
    let (cipher, ring) = (Cipher::new(&key).unwrap(), Keyring::new([(1, &*key)], 1).unwrap());
    for (i, len) in lengths().filter(|&len| len < 9000).enumerate() {
        let (count, case) = (1 + i % 17, &format!("{len} bytes"));
        let texts: Vec<_> = (0..count).map(|lane| secret(len + lane % 3)).collect();
        let sealed = with_verdicts(0, case, || cipher.seal_many(&texts, b"aad").unwrap());
        with_verdicts(count, case, || cipher.open_many(&sealed, b"aad").unwrap());
        let sealed = with_verdicts(0, case, || ring.seal_many(&texts, b"aad").unwrap());
        with_verdicts(count, case, || ring.open_many(&sealed, b"aad").unwrap());
        with_verdicts(1, case, || ring.open(&sealed[0], b"aad").unwrap());
    }
}

#[test]
#[ignore = "make assure-constant-time"]
fn streams_branch_only_on_the_verdict() {
    let [sender, receiver] = [(); 2].map(|()| Stream::new(&secret(32), &secret(24)).unwrap());
    for len in lengths().step_by(7) {
        let sent = with_verdicts(0, "encrypt", || sender.encrypt(&secret(len), b"").unwrap());
        with_verdicts(1, "forged", || receiver.decrypt(&sent, b"other").unwrap_err());
        with_verdicts(1, "decrypt", || receiver.decrypt(&sent, b"").unwrap());
    }
}

#[test]
#[ignore = "make assure-constant-time"]
fn hazmat_and_derive_key_never_branch() {
    let key = secret(32);
    for len in lengths() {
        let (mut data, nonce) = (secret(len), &[1; 24][..[8, 12, 24][len % 3]]);
        with_verdicts(0, "chacha20", || hazmat::chacha20(&key, nonce, 1, &mut data).unwrap());
        with_verdicts(0, "poly1305", || hazmat::poly1305(&key, &data).unwrap());
        let material = secret(len + 1);
        with_verdicts(0, "derive_key", || derive_key("test", &material, 1 + len % 2000).unwrap());
    }
}

#[test]
#[ignore = "make assure-constant-time"]
fn keyed_hashes_and_their_comparison_never_branch() {
    let key = secret(32);
    for function in Function::ALL {
        for len in [0, 1, 64, 1000, 5000, 300_000] {
            with_verdicts(0, function.name(), || {
                let options = Options { key: Some(&key), ..Options::default() };
                let (mut hasher, mut hex) = (Hasher::new(function, &options).unwrap(), [0; 128]);
                hasher.update(&secret(len));
                hasher.finalize_into(&mut hex).unwrap();
                digest_text::spread_hex(&mut hex);
                hex
            });
        }
    }
    for len in 0..=130 {
        with_verdicts(0, "equal", || hash::equal(&secret(len), &secret(len)));
    }
}

#[test]
#[ignore = "make assure-constant-time"]
fn key_text_branches_only_on_the_checksum() {
    for len in [16, 32] {
        let text = with_verdicts(0, "encode_key", || encode_key(&secret(len)).unwrap());
        let letters = &text.as_bytes()["ccb3-key1".len()..];
        let key =
            with_verdicts(1, "decode", || bech32::decode(Bech32m, "ccb3-key", letters)).unwrap();
        request(MAKE_MEM_DEFINED, &key.0);
        request(MAKE_MEM_DEFINED, text.as_bytes());
        assert_eq!(bech32::encode(Bech32m, "ccb3-key", &key.0), text);
    }
}

/// `bytes`, treated as a binding's buffer that other threads could change.
#[allow(unsafe_code)]
fn shared(bytes: &[u8]) -> chacha20blake3::Source<'_> {
    // SAFETY: the slice keeps them readable.
    unsafe { chacha20blake3::Source::shared(bytes.as_ptr(), bytes.len()) }
}
