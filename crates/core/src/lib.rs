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
//! [`Keyring`] rotates them and makes [tokens](Keyring::seal_token). [`Algorithm`] lists the standard ciphers that `Cipher` also offers.
//!
//! The [`backend`] is chosen at run time, and a large message is shared between [`threads`].
//! Neither changes the result.
//!
//! # Features
//!
//! All on by default: `aes` adds AES-GCM and AES-GCM-SIV from AWS-LC and AEGIS from libaegis,
//! `file` adds [encrypted files](file) of any size, and `hash` adds [BLAKE2 and BLAKE3](hash). The
//! feature `rustcrypto`, which is off by default, adds types with the traits of the `aead` crate.
//!
//! Without the default feature `std`, the crate is `no_std` and needs no allocator or C compiler.
//! [`Cipher`] and [`Stream`] then keep the calls that take a nonce and write to a buffer.
#![cfg_attr(not(feature = "std"), no_std)]

mod aead;
#[cfg(feature = "file")]
pub mod file;
#[cfg(feature = "hash")]
pub mod hash;
#[cfg(feature = "std")]
mod keys;
mod message;
mod primitives;
mod runtime;
mod simd;

pub use aead::{Algorithm, Bytes, KEY_SIZE, NONCE_SIZE, Nonce, TAG_SIZE, Tag};
#[cfg(feature = "std")]
pub use keys::text::{contains_secret_key, decode_key, encode_key};
#[cfg(feature = "file")]
pub use keys::{Identity, Recipient};
#[cfg(feature = "std")]
pub use keys::{Key, derive_key, generate_key, generate_nonce};
#[cfg(feature = "rustcrypto")]
pub use message::rustcrypto;
#[cfg(feature = "std")]
pub use message::{Aads, Item, Keyring, TokenMode, is_token};
pub use message::{Cipher, Decryption, Stream, hazmat};
#[cfg(feature = "std")]
pub use runtime::error::{Cause, KeyError, KeyKind};
pub use runtime::error::{Choices, Error, ErrorKind, Result};
pub use runtime::foreign::{Buffer, Room, Source};
#[cfg(feature = "std")]
pub use runtime::threads::{set_threads, threads};
pub use simd::{Backend, backend};

/// For this workspace's `bridge` crate alone, like everything else that the documentation hides.
/// It can change in any release.
#[cfg(feature = "std")]
#[doc(hidden)]
pub mod internal {
    pub use crate::message::TokenSealer;
    pub use crate::runtime::os::{Process, has_room};
    pub use crate::runtime::threads::copy;
    pub use crate::runtime::vec::{Joined, with_capacity};
}

#[cfg(all(doctest, feature = "file"))]
// A link to the guide in docs/, which `cargo package` replaces with a copy.
#[doc = include_str!("../guide.md")]
struct Guide;

/// This library's version.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");
