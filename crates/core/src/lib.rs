//! Authenticated encryption with ChaCha20-BLAKE3, using the CPU's vector units and all its cores.
//!
//! **This code has not been audited, and the construction is not a standard.**
//!
//! ```
//! use chacha20blake3::{Cipher, generate_key};
//!
//! let cipher = Cipher::new(&generate_key()?)?;
//! let sealed = cipher.seal(b"attack at dawn", b"order 7")?;
//!
//! assert_eq!(cipher.open(&sealed, b"order 7")?, b"attack at dawn");
//! assert!(cipher.open(&sealed, b"order 8").is_err());
//! # Ok::<(), chacha20blake3::Error>(())
//! ```
//!
//! [`Cipher`] encrypts single messages: to a new `Vec`, into a buffer, or in place. [`Stream`]
//! encrypts messages that must arrive in order. [`derive_key`] makes many keys from one, and
//! [`Keyring`] rotates them. [`Algorithm`] lists the standard ciphers that `Cipher` also offers.
//!
//! The [`backend`] is chosen at run time, and a large message is shared between [`threads`].
//! Neither changes the result.
//!
//! # Features
//!
//! All on by default: `aes` links AWS-LC for AES-GCM and AES-GCM-SIV, `file` adds
//! [encrypted files](file) of any size, and `hash` adds [BLAKE2 and BLAKE3](hash).
//!
//! Without the default feature `std`, the crate is `no_std` and needs no allocator or C compiler.
//! [`Cipher`] and [`Stream`] then keep the calls that take a nonce and write to a buffer.
#![cfg_attr(not(feature = "std"), no_std)]

mod aead;
mod algorithm;
#[cfg(feature = "std")]
mod batch;
#[cfg(feature = "std")]
mod bech32m;
mod buffer;
mod bytes;
mod cipher;
mod decryption;
mod error;
#[cfg(feature = "file")]
pub mod file;
#[cfg(feature = "hash")]
pub mod hash;
pub mod hazmat;
#[cfg(feature = "file")]
mod identity;
#[cfg(feature = "std")]
mod key;
#[cfg(feature = "std")]
mod key_text;
#[cfg(feature = "std")]
mod keyring;
mod os;
mod primitives;
#[cfg(feature = "std")]
mod sealer;
mod settings;
mod simd;
mod stream;
#[cfg(feature = "std")]
mod threads;
#[cfg(feature = "std")]
mod wiped_vec;

pub use algorithm::Algorithm;
#[cfg(feature = "std")]
pub use batch::{Aads, Item};
#[cfg(feature = "std")]
pub use buffer::copy;
pub use buffer::{Buffer, Source};
pub use bytes::{Bytes, Nonce, Tag};
pub use cipher::Cipher;
pub use decryption::Decryption;
pub use error::{Error, ErrorKind, Result};
#[cfg(feature = "file")]
pub use identity::{Identity, Recipient};
#[cfg(feature = "std")]
pub use key::{Key, derive_key, generate_key, generate_nonce};
#[cfg(feature = "std")]
pub use key_text::{KeyError, KeyKind, decode_key, encode_key};
#[cfg(feature = "std")]
pub use keyring::Keyring;
#[cfg(feature = "std")]
pub use os::{allow_huge_pages, prepare_output};
#[cfg(feature = "std")]
pub use sealer::Sealer;
pub use settings::backend;
pub use simd::Backend;
pub use stream::Stream;
#[cfg(feature = "std")]
pub use threads::{set_threads, threads};

/// The length of a ChaCha20-BLAKE3 key, in bytes.
pub const KEY_SIZE: usize = 32;
/// The length of a ChaCha20-BLAKE3 nonce, in bytes.
pub const NONCE_SIZE: usize = 24;
/// The length of a ChaCha20-BLAKE3 tag, in bytes.
pub const TAG_SIZE: usize = 32;
/// This library's version.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");
