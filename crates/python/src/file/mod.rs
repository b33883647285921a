//! Encrypted files. `python/chacha20blake3` drives these step by step, and does all the I/O on file
//! objects itself.

mod exclusive;
pub(crate) mod header;
pub(crate) mod job;
pub(crate) mod output;
pub(crate) mod producer;
pub(crate) mod reader;
mod unsealed;
pub(crate) mod writer;
