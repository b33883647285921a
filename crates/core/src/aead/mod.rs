//! The constructions. Their callers have checked every length.

pub(crate) mod chacha20_blake3;
