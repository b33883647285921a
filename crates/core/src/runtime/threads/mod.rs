//! Sharing work between cores.

mod count;
#[cfg(feature = "file")]
mod errand;
mod plan;
mod pool;

pub use count::{set_threads, threads};
#[cfg(feature = "file")]
pub(crate) use errand::Errand;
#[cfg(feature = "aes")]
pub(crate) use plan::COPY_SPEED;
pub use plan::copy;
pub(crate) use plan::{MIN_SHARE, Plan};
#[cfg(feature = "file")]
pub(crate) use pool::{lock, together};
