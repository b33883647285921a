//! Encrypted files. `python/chacha20blake3/_io.py` makes `io` objects of the reader and writer.

mod ends;
mod exclusive;
pub(crate) mod job;
pub(crate) mod output;
pub(crate) mod reader;
pub(crate) mod writer;
