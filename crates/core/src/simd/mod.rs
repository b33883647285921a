//! The instruction sets, and the choice between them.
//!
//! An algorithm is written once, as a [`Kernel`] over [`Row`]s. A backend supplies a [`Vector`]
//! and says which shape of row suits a given number of blocks.
#![allow(unsafe_code)]

#[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
mod avx2;
#[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
mod avx512;
mod backend;
mod choice;
mod doubled;
mod integers;
#[cfg(all(target_arch = "aarch64", target_feature = "neon", target_endian = "little"))]
mod neon;
mod portable;
mod row;
mod selected;
mod shapes;
#[cfg(feature = "aes")]
#[cfg_attr(not(all(target_arch = "x86_64", target_feature = "sse2")), path = "no_vaes.rs")]
pub(crate) mod vaes;
mod vector;

pub use backend::Backend;
pub(crate) use row::Row;
pub use selected::backend;
pub(crate) use selected::checked_backend;
#[cfg(feature = "hash")]
pub(crate) use shapes::Shapes;
pub(crate) use vector::{
    BLOCK_LEN, Block, Kernel, MAX_BYTES, MAX_LANES, MAX_WIDTH, Vector, Vector64, pick,
};
