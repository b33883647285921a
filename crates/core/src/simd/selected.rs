//! The backend that this process uses.

use super::backend::Backend;
use super::choice::{Choice, named_by};
use super::shapes::Shapes;
use crate::runtime::error::{Choices, Error, Result};

/// The backend that new ciphers use: the fastest that this CPU can run, or the one that the
/// environment variables `CHACHA20BLAKE3_BACKEND` and `CHACHA20BLAKE3_SHAPES` name at the first call.
pub fn backend() -> Result<Backend> {
    static RANK: Choice = Choice::new();
    const NAMES: Choices = Choices(|i| Backend::available().nth(i).map(Backend::name));
    let rank = RANK.get_or(|| {
        Ok(named_by("CHACHA20BLAKE3_BACKEND", NAMES, Error::BackendVariable)?.unwrap_or(0))
    })?;
    let Backend(isa, shapes) =
        Backend::available().nth(rank).ok_or(Error::BackendVariable(NAMES))?;
    Ok(Backend(isa, Shapes::forced()?.unwrap_or(shapes)))
}

/// The backend. This also checks `CHACHA20BLAKE3_THREADS`, so that a bad value of either setting is
/// reported at the same point.
pub(crate) fn checked_backend() -> Result<Backend> {
    #[cfg(feature = "std")]
    crate::runtime::threads::threads()?;
    backend()
}
