//! The bytes of a file, and the state of its writer and reader. Nothing here does any I/O.

mod age;
mod armor;
mod ccb3;
mod chunks;
mod cutter;
mod decryptor;
mod encryptor;
mod header;
mod intake;
mod latch;
mod layout;
mod locking;
mod passphrase;
mod secrets;
mod slot_kind;
mod unarmor;
mod unlocking;
mod window;

pub(super) use armor::Armor;
pub(super) use chunks::{Payload, Place, Transform};
pub(super) use cutter::Cutter;
pub use decryptor::Decryptor;
pub use encryptor::{Encryptor, WriterState};
pub use header::Header;
pub(super) use intake::Intake;
pub(super) use latch::Latch;
pub use layout::Layout;
pub use passphrase::PassphraseCost;
pub use secrets::{Lock, Secrets, Unlock};
pub use slot_kind::SlotKind;
pub use unarmor::ArmorRemover;
pub use window::Need;
