//! Keys, key pairs, and their text.

mod bech32;
mod format;
#[cfg(feature = "file")]
pub(crate) mod hybrid;
#[cfg(feature = "file")]
mod identity;
mod key;
#[cfg(feature = "file")]
mod recipient;
mod spelling;
#[cfg(feature = "file")]
mod ssh;
pub(crate) mod text;
#[cfg(feature = "file")]
pub(crate) mod unicode;
#[cfg(feature = "file")]
pub(crate) mod x25519;

#[cfg(feature = "file")]
pub use format::Format;
#[cfg(feature = "file")]
pub use identity::Identity;
#[cfg(feature = "file")]
pub(crate) use identity::Secret;
pub use key::{Key, derive_key, generate_key, generate_nonce};
#[cfg(feature = "file")]
pub(crate) use recipient::Public;
#[cfg(feature = "file")]
pub use recipient::Recipient;
#[cfg(feature = "file")]
pub(crate) use ssh::{SshPublic, locked_public};
