//! What we need of the operating system and safe Rust does not offer.
#![allow(unsafe_code)]

mod fork;
#[cfg(feature = "std")]
mod memory;
#[cfg(all(unix, feature = "file", any(target_vendor = "apple", test)))]
pub(crate) mod select;
#[cfg(feature = "std")]
mod sharing;
#[cfg(feature = "std")]
#[cfg(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")))]
mod vdso;

pub use fork::Process;
#[cfg(feature = "std")]
pub(crate) use fork::{ThreadId, before_each_fork};
#[cfg(feature = "std")]
pub use memory::has_room;
#[cfg(feature = "std")]
pub(crate) use memory::{populate, provide_pages};
#[cfg(feature = "std")]
pub(crate) use sharing::{Loan, PerProcess};

/// Fills `out` from the operating system's random generator.
#[cfg(feature = "std")]
pub(crate) fn random(out: &mut [u8]) -> super::error::Result<()> {
    #[cfg(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")))]
    if vdso::fill(out) {
        return Ok(());
    }
    Ok(getrandom::fill(out)?)
}

/// An environment variable, unless it is unset or empty.
#[cfg(feature = "std")]
pub(crate) fn variable(name: &str) -> Option<std::ffi::OsString> {
    std::env::var_os(name).filter(|value| !value.is_empty())
}
