//! Single messages: under one key, in a stream, under a ring of keys, and in batches.

#[cfg(feature = "std")]
mod batch;
mod cipher;
mod decryption;
pub mod hazmat;
#[cfg(feature = "std")]
mod keyring;
#[cfg(feature = "rustcrypto")]
pub mod rustcrypto;
mod stream;

#[cfg(feature = "std")]
pub use batch::{Aads, Item};
pub use cipher::Cipher;
pub use decryption::Decryption;
#[cfg(feature = "std")]
pub use keyring::{Keyring, TokenMode, TokenSealer, is_token};
pub use stream::Stream;
