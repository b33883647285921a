//! The bytes of a file, and the state of its writer and reader. Nothing here does any I/O.

mod chunks;
mod cutter;
mod decryptor;
mod encryptor;
mod header;
mod latch;
mod lock;
mod passphrase;
mod slot;
mod window;

pub(super) use chunks::{Place, Transform};
pub(super) use cutter::Cutter;
pub use decryptor::Decryptor;
pub use encryptor::{Encryptor, WriterState};
pub use header::Header;
pub(super) use header::Parsed;
pub(super) use latch::Latch;
pub(super) use lock::payload;
pub use lock::{Lock, Secrets, Unlock};
pub use passphrase::PassphraseCost;
pub use slot::SlotKind;
pub use window::Need;
