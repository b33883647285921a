//! Checking that enough stack is left before a call into the core.

use std::hint::black_box;
use std::mem::MaybeUninit;

/// More stack than any call into the core takes, with room for a signal handler. A post-quantum
/// key takes the most.
pub const STACK_NEEDED: usize = 112 << 10;

/// Overflows the stack now, if a call into the core could do so later.
///
/// Ruby turns an overflow into an exception by jumping out of the frames that caused it. From here
/// that is harmless. From inside the core, it would leave workers with pointers into dead frames.
#[inline(never)]
pub fn reserve_stack() {
    // The compiler touches each page of a large frame, so that it cannot skip the guard page.
    black_box(&mut MaybeUninit::<[u8; STACK_NEEDED]>::uninit());
}
