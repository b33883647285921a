//! A choice that a process makes once.
#![forbid(unsafe_code)]

use core::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::runtime::error::{Choices, Error, Result};

/// An index, kept in a plain atomic: a `Once` that another thread held at a `fork` would stay locked
/// in the child.
pub(super) struct Choice(AtomicUsize);

impl Choice {
    const UNSET: usize = usize::MAX;

    pub const fn new() -> Self {
        Self(AtomicUsize::new(Self::UNSET))
    }

    #[inline]
    pub fn get_or(&self, choose: impl FnOnce() -> Result<usize>) -> Result<usize> {
        if self.0.load(Relaxed) == Self::UNSET {
            self.0.store(choose()?, Relaxed);
        }
        Ok(self.0.load(Relaxed))
    }
}

/// Which of `names` an environment variable holds, if it is set.
#[cfg(feature = "std")]
#[cold]
pub(super) fn named_by(
    variable: &str,
    names: Choices,
    unknown: fn(Choices) -> Error,
) -> Result<Option<usize>> {
    let index = |value| (0..).map_while(names.0).position(|name| value == name);
    crate::runtime::os::variable(variable)
        .map(|value| index(value).ok_or(unknown(names)))
        .transpose()
}

#[cfg(not(feature = "std"))]
pub(super) fn named_by(_: &str, _: Choices, _: fn(Choices) -> Error) -> Result<Option<usize>> {
    Ok(None)
}
