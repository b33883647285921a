//! The constructions. Their callers have checked every length.
//!
//! To add an algorithm, give it a row in `algorithm.rs` and a file here. The compiler then asks
//! for its cases in `expanded.rs`.

#[cfg(feature = "aes")]
mod aegis;
#[cfg(feature = "aes")]
mod aes;
mod algorithm;
mod bytes;
mod chacha20_blake3;
#[cfg(feature = "std")]
pub(crate) mod chacha20_blake3_lanes;
pub(crate) mod chacha20_poly1305;
mod encrypt_then_mac;
mod expanded;
#[cfg(feature = "aes")]
mod gcm;

pub use algorithm::Algorithm;
pub(crate) use algorithm::{MAX_NONCE_SIZE, MAX_TAG_SIZE};
pub use bytes::{Bytes, Nonce, Tag};
pub use chacha20_blake3::{KEY_SIZE, NONCE_SIZE, TAG_SIZE};
pub(crate) use encrypt_then_mac::Text;
pub(crate) use expanded::{ExpandedKey, Verified};
