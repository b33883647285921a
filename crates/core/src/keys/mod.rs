//! Keys, key pairs, and their text.

mod bech32m;
#[cfg(feature = "file")]
mod identity;
mod key;
pub(crate) mod text;

#[cfg(feature = "file")]
pub use identity::{Identity, Recipient};
pub use key::{Key, derive_key, generate_key, generate_nonce};
