//! Encrypted files of any size, in the format of `docs/file-format.md`.
//!
//! A [`Lock`] says who can open a new file: symmetric keys, a passphrase and X25519 recipients, in
//! any mix. An [`Unlock`] holds the secret to open one with.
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

mod chunks;
mod error;
mod feed;
mod file_job;
mod header;
mod input;
mod job;
mod key_file;
mod lock;
mod output;
mod pipeline;
mod platform;
mod reader;
mod regular;
mod scratch;
mod slot;
mod write_behind;
mod writer;

pub use error::FileError;
pub use file_job::{FileJob, decrypt_file, encrypt_file};
pub use header::Header;
pub use input::Input;
pub use job::{Job, Task};
pub use key_file::{load_key, load_passphrase, load_recipients, save_key};
pub use lock::{Lock, Secrets, Unlock};
pub use output::{Access, Existing, Output};
pub use reader::Reader;
pub use regular::RegularFile;
pub use slot::{PassphraseCost, SlotKind};
pub use writer::Writer;
