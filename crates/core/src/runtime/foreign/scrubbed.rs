//! A value whose every byte is wiped when it is dropped.

use core::mem::MaybeUninit;
use core::ops::{Deref, DerefMut};
use core::slice;

use zeroize::Zeroize;

/// Wiping each field is not enough for a value that is built beside a key. The compiler fills its
/// padding, and the bytes that only another variant uses, with whatever was on the stack.
pub(crate) struct Scrubbed<T>(MaybeUninit<T>);

impl<T> Scrubbed<T> {
    #[inline]
    pub fn new(value: T) -> Self {
        Self(MaybeUninit::new(value))
    }
}

impl<T> Deref for Scrubbed<T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        // SAFETY: the value is there from `new` until `drop`.
        unsafe { self.0.assume_init_ref() }
    }
}

impl<T> DerefMut for Scrubbed<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut T {
        // SAFETY: the value is there from `new` until `drop`.
        unsafe { self.0.assume_init_mut() }
    }
}

impl<T> Drop for Scrubbed<T> {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: the value is there, and nothing uses it after this.
        unsafe { self.0.assume_init_drop() };
        slice::from_mut(&mut self.0).zeroize();
    }
}
