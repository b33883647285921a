//! The state of an open file, which one step at a time may use.

use std::cell::Cell;

use chacha20blake3::file::FileError;
use magnus::{Error, Ruby};

use crate::error;

/// A step takes the state out and puts it back, so one that never ends (in a thread that a fork left
/// behind, say) leaves the file failed and not half changed. Callers queue in `turns.rb`.
pub(super) struct Exclusive<T> {
    state: Cell<Option<Box<T>>>,
    closed: Cell<bool>,
    /// How much memory the GC has been told of.
    reported: Cell<usize>,
}

impl<T> Exclusive<T> {
    pub fn new(state: T) -> Self {
        Self { state: Some(state.into()).into(), closed: false.into(), reported: 0.into() }
    }

    pub fn is_closed(&self) -> bool {
        self.closed.get()
    }

    /// Gives the state away. It does not wait for a step under way, which drops the state as it ends.
    pub fn close(&self, ruby: &Ruby) -> Option<Box<T>> {
        self.report(ruby, 0);
        self.closed.set(true);
        self.state.take()
    }

    /// Does one step.
    #[inline]
    pub fn with<U>(
        &self,
        ruby: &Ruby,
        work: impl FnOnce(&mut T) -> Result<U, Error>,
    ) -> Result<U, Error> {
        self.if_free(|state| Some(work(state))).unwrap_or_else(|| {
            error::call(ruby, || {
                Err(if self.is_closed() { FileError::Closed } else { FileError::Failed }.into())
            })
        })
    }

    /// Like [`Self::with`], but gives `None` if the file is closed or another thread has it.
    #[inline]
    pub fn if_free<U>(&self, work: impl FnOnce(&mut T) -> Option<U>) -> Option<U> {
        let mut state = self.state.take()?;
        let result = work(&mut state);
        if !self.is_closed() {
            self.state.set(Some(state));
        }
        result
    }

    /// Tells the GC how large the buffers are, so that it runs before dropped files pile up.
    pub fn report(&self, ruby: &Ruby, capacity: usize) {
        let before = self.reported.replace(capacity);
        if capacity != before {
            ruby.gc_adjust_memory_usage(capacity as isize - before as isize);
        }
    }

    pub fn size(&self) -> usize {
        size_of::<T>() + self.reported.get()
    }
}
