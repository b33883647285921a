//! The header of age's format, version 1, as <https://c2sp.org/age> specifies it.
//!
//! Its body is that of our own format with ChaCha20-Poly1305 and chunks of 64 KiB.

mod header;
mod kdf;
mod stanza;
mod wrapping;

pub(super) use header::{ALGORITHM, CHUNK_SIZE, FILE_KEY_LEN, Header, MAGIC, MAX_STANZAS, Scanner};
pub(super) use stanza::Stanza;
