//! Every error and its wording. No message ever holds a key or data.

mod any;
mod check;
#[cfg(feature = "file")]
mod file;
#[cfg(feature = "std")]
mod key;

#[cfg(feature = "std")]
pub use any::Cause;
pub use any::{Choices, Error, ErrorKind, Result};
pub(crate) use check::*;
#[cfg(feature = "file")]
pub use file::FileError;
#[cfg(feature = "file")]
pub(crate) use key::inert;
#[cfg(feature = "std")]
pub use key::{KeyError, KeyKind};
