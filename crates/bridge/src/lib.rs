//! What every binding of `chacha20blake3` needs, and no Rust user does.
//!
//! A binding converts arguments, lets go of the interpreter's lock, and raises exceptions. Nothing
//! here calls back into it, so an exception, a signal or a fiber switch never meets these frames.

pub mod batch;
pub mod blocks;
mod failure;
pub mod file;
mod hex;
pub mod memory;
mod pace;
mod sealer;
mod stack;
mod token;
pub mod zmtp;

pub use chacha20blake3::internal::{Process, copy, with_capacity};
pub use failure::{Failure, guard};
pub use hex::spread_hex;
pub use pace::lasts;
pub use sealer::Sealer;
pub use stack::{STACK_NEEDED, reserve_stack};
pub use token::token_sealer;
