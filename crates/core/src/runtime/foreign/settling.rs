//! Reading a shared input only once, by copying it to the output and working there.

use core::sync::atomic::Ordering::Relaxed;

use portable_atomic::AtomicUsize;

use super::buffer::{Buffer, Staging};
use super::room::Kind;
use super::source::Source;

/// A stretch of an input that is copied to the output, if it is shared, as it is asked for.
pub(crate) struct Settling<'a> {
    data: Buffer<'a>,
    copied: &'a AtomicUsize,
    staging: Staging,
}

impl Buffer<'_> {
    /// Copies a shared input to the output, so that the rest of the work is in place.
    #[cfg(feature = "std")]
    #[inline]
    pub(crate) fn settle(&mut self) {
        if self.input_is_shared {
            self.reborrow().copy();
            self.go_on_in_place();
        }
    }

    /// Like `settle`, but `work` does the copying, by asking for the bytes of every piece.
    #[inline]
    pub(crate) fn settle_by<T>(&mut self, work: impl FnOnce(Settling<'_>) -> T) -> T {
        let copied = AtomicUsize::new(0);
        let result =
            work(Settling { data: self.reborrow(), copied: &copied, staging: Staging::default() });
        if self.input_is_shared {
            assert_eq!(copied.into_inner(), self.len);
            self.go_on_in_place();
        }
        result
    }

    /// Only once the whole input has been copied to the output.
    #[inline]
    fn go_on_in_place(&mut self) {
        (self.input, self.input_is_shared) = (self.output, self.kind == Kind::Shared);
        if self.kind == Kind::Fresh {
            self.kind = Kind::Private;
        }
    }
}

impl Settling<'_> {
    #[inline]
    pub fn len(&self) -> usize {
        self.data.len
    }

    /// Splits off the first `len` bytes.
    #[inline]
    pub fn take(&mut self, len: usize) -> Self {
        Self { data: self.data.take(len), copied: self.copied, staging: Staging::default() }
    }

    /// The bytes, which no longer change. It must be called only once.
    #[inline]
    pub fn bytes(&mut self) -> &[u8] {
        let Self { data, copied, staging } = self;
        if !data.input_is_shared {
            return data.input().stable().expect("it is not shared");
        }
        copied.fetch_add(data.len, Relaxed);
        if data.is_in_place() {
            staging.copy_of(data.take(data.len).input())
        } else {
            data.through(staging, |private| private.copy())
        }
    }

    /// Like [`Self::bytes`], but a shared input is given as it now lies in the output.
    #[inline]
    pub fn source(&mut self) -> Source<'_> {
        let len = self.data.len;
        if !self.data.input_is_shared {
            return self.data.input();
        }
        self.copied.fetch_add(len, Relaxed);
        self.data.copy();
        self.data.last_written(len)
    }

    /// Like [`Self::bytes`], for a caller that needs only the copy in the output.
    #[cfg(feature = "aes")]
    pub fn copy(mut self) {
        self.copied.fetch_add(self.data.len, Relaxed);
        self.data.copy();
    }
}
