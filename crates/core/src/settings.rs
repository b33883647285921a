//! The backend that this process uses.
//!
//! Settings are cached in plain atomics: a `Once` that another thread held at a `fork` would stay
//! locked in the child.

use core::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::error::{Error, Result};
use crate::simd::Backend;

/// The backend that new ciphers use: the fastest that this CPU can run, or the one that the
/// environment variable `CHACHA20BLAKE3_BACKEND` names at the first call.
pub fn backend() -> Result<Backend> {
    const UNSET: usize = usize::MAX;
    static RANK: AtomicUsize = AtomicUsize::new(UNSET);
    if RANK.load(Relaxed) == UNSET {
        RANK.store(forced_rank()?.unwrap_or(0), Relaxed);
    }
    Backend::available().nth(RANK.load(Relaxed)).ok_or(Error::BackendVariable)
}

/// The backend, provided that the thread count is valid too.
pub(crate) fn checked() -> Result<Backend> {
    #[cfg(feature = "std")]
    crate::threads()?;
    backend()
}

#[cfg(feature = "std")]
fn forced_rank() -> Result<Option<usize>> {
    let rank = |name| Backend::available().position(|backend| name == backend.name());
    variable("CHACHA20BLAKE3_BACKEND")
        .map(|name| rank(name).ok_or(Error::BackendVariable))
        .transpose()
}

#[cfg(not(feature = "std"))]
fn forced_rank() -> Result<Option<usize>> {
    Ok(None)
}

/// An environment variable, unless it is unset or empty.
#[cfg(feature = "std")]
pub(crate) fn variable(name: &str) -> Option<std::ffi::OsString> {
    std::env::var_os(name).filter(|value| !value.is_empty())
}
