//! The lowest layer: errors, memory, threads and the operating system.

#[cfg(feature = "std")]
pub(crate) mod base64;
pub(crate) mod error;
pub(crate) mod foreign;
pub(crate) mod os;
#[cfg(feature = "file")]
pub(crate) mod scratch;
#[cfg(feature = "std")]
pub(crate) mod threads;
#[cfg(feature = "std")]
pub(crate) mod vec;
