//! Encrypted files of any size, in the format of `docs/reference/file-format.md` or in age's.
//!
//! A [`Lock`] says who can open a new file: symmetric keys, a passphrase and public keys, in
//! any mix. An [`Unlock`] holds the secret to open one with. Readers recognise the [`Format`] and
//! any armor by themselves.
//!
//! ```
//! use chacha20blake3::file::{Lock, Unlock, decrypt_file, encrypt_file};
//!
//! # let directory = tempfile::tempdir()?;
//! # let (plain, encrypted) = (directory.path().join("a"), directory.path().join("b"));
//! # std::fs::write(&plain, "text")?;
//! let key = chacha20blake3::generate_key()?;
//! encrypt_file(&plain, &encrypted, Lock::new().key(&key))?;
//! decrypt_file(&encrypted, &plain, Unlock::new().key(&key))?;
//! # assert_eq!(std::fs::read(&plain)?, b"text");
//! # Ok::<(), chacha20blake3::Error>(())
//! ```
//!
//! | To | Use |
//! |---|---|
//! | turn one file into another, on all cores | [`encrypt_file`], [`decrypt_file`] |
//! | do that with progress and cancellation, or change a file's keys | [`FileJob`] |
//! | do that between any reader and writer | [`Job`] |
//! | write piece by piece | [`Writer`] |
//! | read piece by piece, or seek | [`Reader`] |
//! | do your own I/O | [`Encryptor`], [`Decryptor`] |

mod format;
mod io;

pub use crate::keys::Format;
pub use crate::runtime::error::FileError;
pub use format::{
    ArmorRemover, Decryptor, Encryptor, Header, Layout, Lock, Need, PassphraseCost, Secrets,
    SlotKind, Unlock, WriterState,
};
pub use io::{
    Access, Existing, FileJob, Input, Job, KeyFile, Output, Reader, Sink, Task, Writer, check_path,
    decrypt_file, encrypt_file, load_key, load_passphrase, load_recipients, read_at, save_key,
};
