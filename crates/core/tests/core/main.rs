//! The core's tests, as one executable, so that an emulator has to start only once.

mod backends;
mod batch;
mod cipher;
mod contract;
mod file;
mod guard_pages;
mod hash;
mod keyring;
mod keys;
mod pinned;
mod process;
mod reference;
#[cfg(feature = "rustcrypto")]
mod rustcrypto;
mod shared;
mod standard;
mod stream;
mod tokens;

use std::sync::{Mutex, PoisonError};

use chacha20blake3::Algorithm;

/// The algorithms that can seal.
fn sealing() -> impl Iterator<Item = Algorithm> {
    Algorithm::ALL.iter().copied().filter(|algorithm| algorithm.check_seals().is_ok())
}

fn random(rng: &mut fastrand::Rng, len: usize) -> Vec<u8> {
    let mut bytes = vec![0; len];
    rng.fill(&mut bytes);
    bytes
}

/// Runs `body` with the process-wide thread count held at `count`.
///
/// A large call in another test takes its share of them, so `make test-rust` runs one test at a time.
fn with_threads(count: usize, body: impl FnOnce()) {
    static TURN: Mutex<()> = Mutex::new(());
    let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
    chacha20blake3::set_threads(count).unwrap();
    body();
}

/// `bytes`, treated as a binding's buffer that other threads could change.
#[allow(unsafe_code)]
fn shared(bytes: &[u8]) -> chacha20blake3::Source<'_> {
    // SAFETY: the slice keeps them readable.
    unsafe { chacha20blake3::Source::shared(bytes.as_ptr(), bytes.len()) }
}

const SOURCES: [fn(&[u8]) -> chacha20blake3::Source<'_>; 2] = [|bytes| bytes.into(), shared];
