//! Releasing the GVL, and taking interrupts.

use std::ffi::{c_int, c_void};
use std::ptr;
use std::sync::atomic::{AtomicBool, Ordering};

use chacha20blake3::Algorithm;
use magnus::{Error, RString, Ruby};

use super::string::len;
use crate::error::{self, CoreResult};

/// Input of this size is about a millisecond of ChaCha20-BLAKE3. For less work, releasing the GVL is
/// a loss: beside a busy thread, getting it back takes 100 ms.
pub(crate) const RELEASE_GVL_FROM: usize = 2 << 20;

/// Less input than this is never shared between threads, so a stack overflow leaves nothing behind.
const RESERVE_STACK_FROM: usize = 64 << 10;

#[derive(Clone, Copy)]
pub(super) enum Gvl {
    Keep,
    Release,
}

impl Gvl {
    #[inline]
    pub fn for_work_on<const N: usize>(algorithm: Algorithm, inputs: [RString; N]) -> Self {
        let total = inputs.into_iter().map(len).fold(0, usize::saturating_add);
        if total >= RESERVE_STACK_FROM {
            bridge::reserve_stack();
        }
        if bridge::lasts(algorithm, total, RELEASE_GVL_FROM) { Self::Release } else { Self::Keep }
    }

    #[inline]
    pub fn run<T: Send>(
        self,
        ruby: &Ruby,
        work: impl FnOnce() -> CoreResult<T> + Send,
    ) -> Result<T, Error> {
        match self {
            Self::Keep => error::call(ruby, work),
            Self::Release => without_gvl(ruby, work),
        }
    }
}

/// Runs `work` while other Ruby threads run. An interrupt is either returned before `work` starts
/// or left pending, so none jumps over Rust's destructors.
#[cold]
pub(crate) fn without_gvl<T: Send>(
    ruby: &Ruby,
    work: impl FnOnce() -> CoreResult<T> + Send,
) -> Result<T, Error> {
    until_interrupted(ruby, |_| work())
}

/// Like `without_gvl`, for work that can stop early: Ruby sets the flag when it has an interrupt.
pub(crate) fn until_interrupted<T: Send>(
    ruby: &Ruby,
    work: impl FnOnce(&AtomicBool) -> CoreResult<T> + Send,
) -> Result<T, Error> {
    unsafe extern "C" fn unblock(flag: *mut c_void) {
        // SAFETY: `flag` is `interrupted` below, and Ruby calls this only during `rb_nogvl`.
        unsafe { &*flag.cast::<AtomicBool>() }.store(true, Ordering::Relaxed);
    }

    unsafe extern "C" fn trampoline(job: *mut c_void) -> *mut c_void {
        // SAFETY: `job` is the `&mut dyn FnMut()` below, whose owner is waiting for us.
        unsafe { (*job.cast::<&mut dyn FnMut()>())() };
        ptr::null_mut()
    }

    bridge::reserve_stack();
    let mut work = Some(work);
    loop {
        let mut outcome = None;
        let interrupted = AtomicBool::new(false);
        let mut job: &mut dyn FnMut() =
            &mut || outcome = work.take().map(|work| bridge::guard(|| work(&interrupted)));
        let flag = ptr::from_ref(&interrupted).cast_mut().cast();
        let job = (&raw mut job).cast();
        let flags = (rb_sys::RB_NOGVL_INTR_FAIL | rb_sys::RB_NOGVL_UBF_ASYNC_SAFE) as c_int;
        // SAFETY: the job touches no Ruby object and cannot unwind. With `INTR_FAIL`, `rb_nogvl`
        // never raises: it skips the job if an interrupt is pending. `unblock` is one atomic
        // store, so a signal handler may call it.
        unsafe { rb_sys::rb_nogvl(Some(trampoline), job, Some(unblock), flag, flags) };
        match outcome {
            Some(outcome) => return outcome.map_err(|failure| error::exception(ruby, failure)),
            None => ruby.thread_check_ints()?,
        }
    }
}

/// Runs any pending interrupt, which may jump. The caller's frames must own nothing. Catching the
/// jump would cost as much as a short `gets`.
#[inline]
pub(crate) fn take_interrupts(_: &Ruby) {
    // SAFETY: we hold the GVL, and a jump passes only frames without destructors.
    unsafe { rb_sys::rb_thread_check_ints() }
}
