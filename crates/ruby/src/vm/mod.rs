//! All of the gem's unsafe code: lending the bytes of Strings to the core, and releasing the GVL.
//!
//! Three things can change or move a String's bytes while Rust holds a slice of them. This module
//! guards against each:
//!
//! - Ruby code can change a String. None runs while we hold the GVL; before we release it, we
//!   take a copy-on-write snapshot of each input.
//! - `IO#read` and `IO::Buffer` write to a String they have locked, GVL or not. We copy it.
//! - Any allocation can start a compaction, which may move the bytes of a short String even if
//!   the object is pinned. So a short String is never borrowed across one.
//!
//! The closures that see the bytes are `Send`, which keeps `&Ruby` and Ruby's objects out of them.

mod batch;
mod extension;
mod gvl;
mod label;
mod lend;
mod receiver;
mod result;
mod reuse;
mod string;

pub(crate) use batch::Messages;
pub(crate) use extension::{declare_ractor_safe, keywords_given};
pub(crate) use gvl::{RELEASE_GVL_FROM, take_interrupts, until_interrupted, without_gvl};
pub(crate) use label::Label;
pub(crate) use lend::{decrypt, peek, peek_at, read, read_without_gvl, write};
pub(crate) use receiver::Receiver;
pub(crate) use result::new_zeroed_string;
pub(crate) use reuse::write_to;
pub(crate) use string::{IMMOVABLE_FROM, append, copy, empty, len, measure, truncate};
