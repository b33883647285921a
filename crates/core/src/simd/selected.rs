//! The backend that this process uses.
//!
//! It is cached in a plain atomic: a `Once` that another thread held at a `fork` would stay
//! locked in the child.

use core::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::backend::Backend;
use crate::runtime::error::{Choices, Error, Result};

const UNKNOWN: Error =
    Error::BackendVariable(Choices(|i| Backend::available().nth(i).map(Backend::name)));

/// The backend that new ciphers use: the fastest that this CPU can run, or the one that the
/// environment variable `CHACHA20BLAKE3_BACKEND` names at the first call.
pub fn backend() -> Result<Backend> {
    const UNSET: usize = usize::MAX;
    static RANK: AtomicUsize = AtomicUsize::new(UNSET);
    if RANK.load(Relaxed) == UNSET {
        RANK.store(forced_rank()?.unwrap_or(0), Relaxed);
    }
    Backend::available().nth(RANK.load(Relaxed)).ok_or(UNKNOWN)
}

/// The backend, provided that the thread count is valid too.
pub(crate) fn checked_backend() -> Result<Backend> {
    #[cfg(feature = "std")]
    crate::runtime::threads::threads()?;
    backend()
}

#[cfg(feature = "std")]
fn forced_rank() -> Result<Option<usize>> {
    let rank = |name| Backend::available().position(|backend| name == backend.name());
    crate::runtime::os::variable("CHACHA20BLAKE3_BACKEND")
        .map(|name| rank(name).ok_or(UNKNOWN))
        .transpose()
}

#[cfg(not(feature = "std"))]
fn forced_rank() -> Result<Option<usize>> {
    Ok(None)
}
