//! What we need of the operating system and safe Rust does not offer.
#![allow(unsafe_code)]

mod fork;
#[cfg(feature = "std")]
mod sharing;
#[cfg(feature = "std")]
#[cfg(all(
    target_os = "linux",
    target_env = "gnu",
    any(target_arch = "x86_64", target_arch = "aarch64")
))]
mod vdso;

pub(crate) use fork::Process;
#[cfg(feature = "std")]
pub(crate) use sharing::{Loan, PerProcess};

/// Fills `out` from the operating system's random generator.
#[cfg(feature = "std")]
pub(crate) fn random(out: &mut [u8]) -> crate::Result<()> {
    #[cfg(all(
        target_os = "linux",
        target_env = "gnu",
        any(target_arch = "x86_64", target_arch = "aarch64")
    ))]
    if vdso::fill(out) {
        return Ok(());
    }
    Ok(getrandom::fill(out)?)
}

/// Asks for huge pages under a large buffer that is newly allocated and about to be filled.
///
/// Page faults otherwise cost more than the encryption. This does nothing to a small buffer, or
/// outside Linux. The calls that return a `Vec` do it themselves.
#[cfg(feature = "std")]
#[inline]
pub fn prepare_output(buffer: &mut [u8]) {
    const HUGE_PAGE: usize = 2 << 20;
    if buffer.len() >= 2 * HUGE_PAGE {
        let start = buffer.as_ptr().addr().wrapping_neg() % HUGE_PAGE;
        let len = (buffer.len() - start) / HUGE_PAGE * HUGE_PAGE;
        let _pages = &mut buffer[start..][..len];
        #[cfg(target_os = "linux")]
        // SAFETY: the range is ours, and this advice changes no byte. A refusal only costs time.
        unsafe {
            libc::madvise(_pages.as_mut_ptr().cast(), len, libc::MADV_HUGEPAGE);
        }
    }
}

/// Makes [`prepare_output`] work in a process that has turned huge pages off, as Ruby does at
/// start-up to keep its heap shared after a fork. Memory that does not ask for them still gets none.
#[cfg(feature = "std")]
pub fn allow_huge_pages() {
    #[cfg(target_os = "linux")]
    // SAFETY: these requests read and set one flag of this process, and take no pointer.
    unsafe {
        /// `PR_THP_DISABLE_EXCEPT_ADVISED`, from Linux 6.18.
        const EXCEPT_ADVISED: usize = 2;
        let control = |request, value: usize, flags: usize| {
            libc::prctl(request, value, flags, 0_usize, 0_usize)
        };
        if control(libc::PR_GET_THP_DISABLE, 0, 0) == 1
            && control(libc::PR_SET_THP_DISABLE, 1, EXCEPT_ADVISED) != 0
        {
            // On an older kernel, this mode means the same.
            let mode = std::fs::read_to_string("/sys/kernel/mm/transparent_hugepage/enabled");
            if mode.is_ok_and(|mode| mode.contains("[madvise]")) {
                control(libc::PR_SET_THP_DISABLE, 0, 0);
            }
        }
    }
}
