//! Our own header.

mod header;
mod slot;

pub(super) use header::{CHUNK_SHIFTS, Header, MAGIC, MAX_SLOTS, Parsed};
pub(super) use slot::{Slot, Wrapper};
