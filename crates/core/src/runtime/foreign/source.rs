//! Bytes to read.

use core::marker::PhantomData;
use core::{ptr, slice};

/// Bytes to read. Calls that take `impl Into<Source>` take any `&[u8]`, `&Vec<u8>` or the like.
#[derive(Clone, Copy)]
pub struct Source<'a> {
    /// Valid for reading `len` written bytes during `'a`. Unless `shared`, they do not change.
    pub(super) start: *const u8,
    pub(super) len: usize,
    pub(super) shared: bool,
    pub(super) bytes: PhantomData<&'a [u8]>,
}

// SAFETY: it only reads, as a `&[u8]` does.
unsafe impl Send for Source<'_> {}
// SAFETY: as above.
unsafe impl Sync for Source<'_> {}

impl<'a> Source<'a> {
    /// Memory that foreign code may change during the call. What is decrypted from it is exactly
    /// what was authenticated, because both are done on one copy.
    ///
    /// # Safety
    ///
    /// `start` is not null, and `len` bytes there stay readable during `'a`.
    #[cfg(feature = "std")]
    #[doc(hidden)]
    #[inline]
    pub unsafe fn shared(start: *const u8, len: usize) -> Self {
        Self { start, len, shared: true, bytes: PhantomData }
    }

    /// The number of bytes.
    #[inline(always)]
    pub fn len(self) -> usize {
        self.len
    }

    /// Whether there are none.
    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.len == 0
    }

    /// Where the bytes are.
    #[inline(always)]
    pub fn as_ptr(self) -> *const u8 {
        self.start
    }

    /// The bytes before and after `at`, or `None` if there are too few.
    #[inline(always)]
    pub fn split_at(self, at: usize) -> Option<(Self, Self)> {
        let rest = self.len.checked_sub(at)?;
        Some((
            Self { len: at, ..self },
            Self { start: self.start.wrapping_add(at), len: rest, ..self },
        ))
    }

    /// Splits off the first `len` bytes.
    #[inline(always)]
    pub(crate) fn take(&mut self, len: usize) -> Self {
        let head;
        (head, *self) = self.split_at(len).expect("the length has been checked");
        head
    }

    /// The bytes themselves, unless they can change.
    #[doc(hidden)]
    #[inline(always)]
    pub fn stable(self) -> Option<&'a [u8]> {
        // SAFETY: the bytes are written, and do not change during `'a`.
        (!self.shared).then(|| unsafe { slice::from_raw_parts(self.start, self.len) })
    }

    /// The bytes themselves or, if they can change, a copy in `space`.
    #[inline(always)]
    pub(crate) fn stable_in<'b>(self, space: &'b mut [u8]) -> &'b [u8]
    where
        'a: 'b,
    {
        self.stable().unwrap_or_else(|| {
            self.copy_to(&mut space[..self.len]);
            &space[..self.len]
        })
    }

    /// Fills `out` from the start of the bytes.
    #[doc(hidden)]
    #[inline(always)]
    pub fn copy_to(self, out: &mut [u8]) {
        assert!(out.len() <= self.len);
        // SAFETY: both have that many bytes, and nothing else points into `out`.
        unsafe { ptr::copy_nonoverlapping(self.start, out.as_mut_ptr(), out.len()) }
    }

    /// The `N` bytes at `offset`.
    #[inline(always)]
    pub(crate) fn read<const N: usize>(mut self, offset: usize) -> [u8; N] {
        let mut bytes = [0; N];
        self.take(offset);
        self.copy_to(&mut bytes);
        bytes
    }
}

impl<'a, T: AsRef<[u8]> + ?Sized> From<&'a T> for Source<'a> {
    #[inline(always)]
    fn from(bytes: &'a T) -> Self {
        let bytes = bytes.as_ref();
        Self { start: bytes.as_ptr(), len: bytes.len(), shared: false, bytes: PhantomData }
    }
}
