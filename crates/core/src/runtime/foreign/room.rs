//! Room to write.

use core::marker::PhantomData;
use core::ptr;

use super::source::Source;
use crate::runtime::error::{Error, Result};

/// Room to write. Calls that take `impl Into<Room>` take any `&mut [u8]`, `&mut Vec<u8>` or the like.
pub struct Room<'a> {
    /// Valid for writing `len` bytes during `'a`. It is never read before it has been written.
    pub(super) start: *mut u8,
    pub(super) len: usize,
    pub(super) kind: Kind,
    pub(super) bytes: PhantomData<&'a mut [u8]>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
#[cfg_attr(not(feature = "std"), allow(dead_code, reason = "only `std` has foreign memory"))]
// This takes a whole word. With one byte, copying a `Room` would also copy padding, which stalls
// the CPU on each message of a batch.
#[repr(usize)]
pub(super) enum Kind {
    /// Nobody else reads or writes it.
    Private,
    /// Private, and so large and new that it probably has no pages yet.
    Fresh,
    /// Foreign code may read and write it.
    Shared,
}

/// An output of this size probably has no pages yet. The allocator reuses the pages of smaller
/// ones.
#[cfg(feature = "std")]
pub(super) const FRESH_FROM: usize = 4 << 20;

// SAFETY: it stands for a `&mut [u8]`.
unsafe impl Send for Room<'_> {}

impl<'a> Room<'a> {
    /// Memory that has just been allocated. A call that succeeds writes all that it says it has.
    ///
    /// # Safety
    ///
    /// `start` is not null, and `len` bytes there stay writable, and ours alone, during `'a`.
    #[cfg(feature = "std")]
    #[doc(hidden)]
    #[inline]
    pub unsafe fn unwritten(start: *mut u8, len: usize) -> Self {
        let kind = if len < FRESH_FROM { Kind::Private } else { Kind::Fresh };
        Self { start, len, kind, bytes: PhantomData }
    }

    /// Memory that foreign code may change during the call. That can spoil only the result.
    ///
    /// # Safety
    ///
    /// `start` is not null, and `len` bytes there stay writable during `'a`. No slice and no other
    /// argument of the call points into them.
    #[cfg(feature = "std")]
    #[doc(hidden)]
    #[inline]
    pub unsafe fn shared(start: *mut u8, len: usize) -> Self {
        Self { start, len, kind: Kind::Shared, bytes: PhantomData }
    }

    /// A buffer that has just been allocated.
    #[cfg(feature = "std")]
    #[inline]
    pub(crate) fn fresh(bytes: &'a mut [u8]) -> Self {
        // SAFETY: the slice is ours alone.
        unsafe { Self::unwritten(bytes.as_mut_ptr(), bytes.len()) }
    }

    /// The number of bytes.
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are none.
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The same room, for a shorter time.
    #[inline(always)]
    pub fn reborrow(&mut self) -> Room<'_> {
        Room { ..*self }
    }

    /// The first `needed` bytes, or an error that says there are too few.
    #[inline(always)]
    pub fn first(self, needed: usize) -> Result<Self> {
        match needed <= self.len {
            true => Ok(Self { len: needed, ..self }),
            false => Err(Error::TooShort { name: "output", needed, actual: self.len }),
        }
    }

    /// Splits off the first `len` bytes. Panics if there are too few.
    #[inline(always)]
    pub fn take(&mut self, len: usize) -> Self {
        assert!(len <= self.len);
        let head = Self { len, ..*self };
        (self.start, self.len) = (self.start.wrapping_add(len), self.len - len);
        head
    }

    /// Writes `bytes` at the start, and goes on after them. Panics if they do not fit.
    #[inline(always)]
    pub fn push<'b>(&mut self, bytes: impl Into<Source<'b>>) {
        let bytes = bytes.into();
        let to = self.take(bytes.len);
        // SAFETY: both have that many bytes, and no `Source` points into a `Room`.
        unsafe { ptr::copy_nonoverlapping(bytes.start, to.start, bytes.len) }
    }

    /// Gives a large, new output its pages, which is faster than a fault for each.
    #[cfg(feature = "std")]
    #[doc(hidden)]
    pub fn prepare(&mut self) {
        use crate::runtime::os::{populate, provide_pages};
        if self.kind == Kind::Fresh && self.len >= FRESH_FROM {
            // SAFETY: a fresh output is ours alone, and nothing in it has been written.
            if !unsafe { provide_pages(self.start, self.len) } {
                populate(self.start, self.len);
            }
            self.kind = Kind::Private;
        }
    }

    /// Writes zeros, even if nothing will read them.
    pub fn wipe(self) {
        // SAFETY: the room has that many bytes.
        unsafe { ptr::write_bytes(self.start, 0, self.len) };
        core::hint::black_box(self.start);
    }

    #[cfg(feature = "std")]
    #[inline(always)]
    pub(crate) fn is_shared(&self) -> bool {
        self.kind == Kind::Shared
    }
}

/// Makes a `Vec` of `len` bytes and has `fill`, one of this crate's `_into` calls, write it. Zeroing
/// it first would cost a quarter as much as AEGIS does.
#[cfg(feature = "std")]
#[inline]
pub(crate) fn written_by(
    len: usize,
    fill: impl FnOnce(Room<'_>) -> Result<usize>,
) -> Result<Vec<u8>> {
    let mut out = Vec::new();
    out.try_reserve_exact(len)?;
    // SAFETY: the `Vec` has that much room, and is not touched until `fill` returns.
    let written = fill(unsafe { Room::unwritten(out.as_mut_ptr(), len) })?;
    assert_eq!(written, len);
    // SAFETY: a call that succeeds has written all that it says it has.
    unsafe { out.set_len(len) };
    Ok(out)
}

impl<'a, T: AsMut<[u8]> + ?Sized> From<&'a mut T> for Room<'a> {
    #[inline(always)]
    fn from(bytes: &'a mut T) -> Self {
        let bytes = bytes.as_mut();
        Self {
            start: bytes.as_mut_ptr(),
            len: bytes.len(),
            kind: Kind::Private,
            bytes: PhantomData,
        }
    }
}
