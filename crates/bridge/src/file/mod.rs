//! Open files, as an interpreter drives them.
//!
//! A read or write that needs no I/O is one native call. Any other is a *call* of several steps:
//! `begin`, then steps between which the language's own code uses its IO object and takes
//! interrupts, then `end`. A call that is begun and never ended makes the file fail, whatever cut it
//! short. A path takes the same steps, but does its I/O within them.
//!
//! The binding lets one thread at a time make a call.

mod inspect;
mod keys;
mod lines;
mod producer;
mod reader;
mod regular;
mod writer;

pub use inspect::header_in;
pub use keys::parse_keys;
pub use lines::{chomped, line_len};
pub use producer::Producer;
pub use reader::{Goal, Reader, Request};
pub use writer::{MAX_PIECE, Writer};
