//! Many messages in one call.

mod calls;
mod item;
mod lanes;
mod schedule;

pub use item::{Aads, Item};
pub(super) use item::{Message, into_vecs};
pub(super) use schedule::{check_output, open, seal, seal_with, wipe_outputs};
