//! Memory that a Rust slice must not point to, and the C libraries that work on it.
//!
//! An interpreter has two kinds of such memory. A new string is *unwritten*, and zeroing it first
//! would cost as much as a tenth of the encryption. A Python `bytearray` is *shared*: other threads
//! may change it in mid-call. [`Source`], [`Room`] and [`Buffer`] hold raw pointers, copy bytes in
//! and out, and give a slice only of memory that is written and that nobody else can change.
#![allow(unsafe_code)]

#[cfg(feature = "aes")]
pub(crate) mod aegis;
#[cfg(feature = "aes")]
pub(crate) mod aws_lc;
mod buffer;
mod room;
mod scrubbed;
mod settling;
mod source;

pub use buffer::Buffer;
pub(crate) use buffer::Staging;
pub use room::Room;
#[cfg(feature = "std")]
pub(crate) use room::written_by;
pub(crate) use scrubbed::Scrubbed;
pub(crate) use settling::Settling;
pub use source::Source;
