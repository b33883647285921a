//! Open files that only the process that opened them may touch.

use std::{mem, process};

use chacha20blake3::Error;

use crate::error::CoreResult;

/// A child shares its parent's file offsets and temporary names. If it read or wrote, or even
/// cleaned up, it would spoil the parent's file.
pub(super) struct Unforked<T> {
    /// `None` only while `self` is being dropped.
    value: Option<T>,
    owner: u32,
}

impl<T> Unforked<T> {
    pub fn new(value: T) -> Self {
        Self { value: Some(value), owner: process::id() }
    }

    pub fn get(&mut self) -> CoreResult<&mut T> {
        self.value.as_mut().filter(|_| self.owner == process::id()).ok_or(Error::Forked)
    }

    pub fn into_inner(mut self) -> CoreResult<T> {
        self.value.take_if(|_| self.owner == process::id()).ok_or(Error::Forked)
    }
}

impl<T> Drop for Unforked<T> {
    fn drop(&mut self) {
        if self.owner != process::id() {
            mem::forget(self.value.take());
        }
    }
}
