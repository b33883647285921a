//! The core's tests, as one executable, so that an emulator has to start only once.

mod backends;
mod batch;
mod cipher;
mod contract;
mod file;
mod guard_pages;
mod hash;
mod keys;
mod pinned;
mod process;
mod reference;
mod standard;
mod stream;
mod volatile;

use std::sync::{Mutex, PoisonError};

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
    // A change of count makes the pool forget that its workers were too busy to help.
    chacha20blake3::set_threads(1).and_then(|()| chacha20blake3::set_threads(count)).unwrap();
    body();
}
