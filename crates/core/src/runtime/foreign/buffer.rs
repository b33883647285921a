//! An input on its way to an output.

use core::marker::PhantomData;
use core::ptr;

#[cfg(feature = "std")]
use super::room::FRESH_FROM;
use super::room::{Kind, Room};
use super::source::Source;
use crate::runtime::error::{Error, Result};
#[cfg(feature = "std")]
use crate::runtime::os::{populate, provide_pages};

/// An input and an output of the same length, or one slice that is both.
///
/// Calls that take `impl Into<Buffer>` work in place when given a `&mut [u8]`.
pub struct Buffer<'a> {
    /// As in a `Source`. It equals `output`, or the two do not overlap.
    pub(super) input: *const u8,
    /// As in a `Room`.
    pub(super) output: *mut u8,
    pub(super) len: usize,
    /// How many bytes just before `output` this buffer has written. Writing moves both pointers on.
    written: usize,
    pub(super) input_is_shared: bool,
    pub(super) kind: Kind,
    bytes: PhantomData<&'a mut [u8]>,
}

// SAFETY: it stands for a `&[u8]` and a `&mut [u8]`.
unsafe impl Send for Buffer<'_> {}

/// Private room for a piece of ciphertext whose place is in shared memory.
#[derive(Default)]
pub(crate) struct Staging(#[cfg(feature = "std")] Vec<u8>);

impl<'a> Buffer<'a> {
    /// Reads `input` and writes `output`, which must be as long.
    #[inline]
    pub fn new(input: impl Into<Source<'a>>, output: impl Into<Room<'a>>) -> Result<Self> {
        let (input, output) = (input.into(), output.into());
        if input.len != output.len {
            return Err(Error::Length { name: "output", expected: input.len, actual: output.len });
        }
        Ok(Self::pair(input, output))
    }

    /// Memory that foreign code may change during the call, to be worked on in place.
    ///
    /// # Safety
    ///
    /// As for [`Room::shared`], and the bytes have been written.
    #[cfg(feature = "std")]
    #[doc(hidden)]
    #[inline]
    pub unsafe fn shared(start: *mut u8, len: usize) -> Self {
        // SAFETY: the caller vouches for the memory, and the two pointers are equal.
        unsafe { Self::pair(Source::shared(start, len), Room::shared(start, len)) }
    }

    /// Reads `input` and writes the start of `output`, which goes on after that.
    #[inline(always)]
    pub(crate) fn taking(input: Source<'a>, output: &mut Room<'a>) -> Self {
        Self::pair(input, output.take(input.len))
    }

    #[inline(always)]
    fn pair(input: Source<'a>, output: Room<'a>) -> Self {
        Self {
            input: input.start,
            output: output.start,
            len: output.len,
            written: 0,
            input_is_shared: input.shared,
            kind: output.kind,
            bytes: PhantomData,
        }
    }

    /// The number of bytes that remain.
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether none remain.
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    #[inline(always)]
    pub(crate) fn is_in_place(&self) -> bool {
        ptr::eq(self.input, self.output)
    }

    #[inline(always)]
    pub(crate) fn reborrow(&mut self) -> Buffer<'_> {
        Buffer { written: 0, ..*self }
    }

    /// The input that remains.
    #[inline(always)]
    pub(crate) fn input(&self) -> Source<'_> {
        Source {
            start: self.input,
            len: self.len,
            shared: self.input_is_shared,
            bytes: PhantomData,
        }
    }

    /// The output that remains.
    #[inline(always)]
    pub(crate) fn into_room(self) -> Room<'a> {
        Room { start: self.output, len: self.len, kind: self.kind, bytes: PhantomData }
    }

    /// The last `len` bytes that were written. This buffer never goes back to them.
    #[inline(always)]
    pub(crate) fn last_written(&self, len: usize) -> Source<'a> {
        assert!(len <= self.written);
        let shared = self.kind == Kind::Shared;
        Source { start: self.output.wrapping_sub(len), len, shared, bytes: PhantomData }
    }

    /// Like [`Self::last_written`], for an output that is known to be private.
    #[inline(always)]
    pub(crate) fn last_private(&self, len: usize) -> &'a [u8] {
        self.last_written(len).stable().expect("the output is private")
    }

    /// Splits off the first `len` bytes.
    #[inline(always)]
    pub(crate) fn take(&mut self, len: usize) -> Self {
        let head = Self { len, written: 0, ..*self };
        self.advance(len);
        self.written = 0;
        head
    }

    /// Has `work` write the next `len` bytes, and give them back.
    #[inline(always)]
    pub(crate) fn lend(&mut self, len: usize, work: impl FnOnce(Self) -> Self) {
        let written = self.written;
        let done = work(self.take(len));
        assert!(done.output == self.output && done.written == len);
        self.written = written + len;
    }

    /// Cuts the buffer into pieces of `len` bytes or fewer, each with its position.
    #[cfg(feature = "std")]
    pub(crate) fn pieces(mut self, len: usize) -> impl ExactSizeIterator<Item = (usize, Self)> {
        (0..self.len).step_by(len).map(move |position| (position, self.take(len.min(self.len))))
    }

    /// Writes `bytes` as the result of as many bytes of input.
    #[inline(always)]
    pub(crate) fn push(&mut self, bytes: &[u8]) {
        self.reborrow().into_room().push(bytes);
        self.advance(bytes.len());
    }

    /// XORs the next bytes with `keystream`, until either ends.
    #[inline(always)]
    pub(crate) fn xor(&mut self, keystream: &[u8]) {
        let keystream = &keystream[..keystream.len().min(self.len)];
        let (input, output) = (self.input, self.output);
        let xor = |input: *const u8| {
            for (i, key) in keystream.iter().enumerate() {
                // SAFETY: `i` is below the length of both.
                unsafe { output.add(i).write(input.add(i).read() ^ key) };
            }
        };
        // The compiler vectorises a loop only over memory that is apart, or known to be the same.
        if self.is_in_place() {
            xor(output)
        } else {
            xor(input)
        }
        self.advance(keystream.len());
    }

    /// Copies the rest of the input to the output.
    #[doc(hidden)]
    #[inline]
    pub fn copy(&mut self) {
        if !self.is_in_place() {
            self.populate();
            // SAFETY: both have that many bytes, and do not overlap.
            unsafe { ptr::copy_nonoverlapping(self.input, self.output, self.len) };
        }
        self.advance(self.len);
    }

    /// Has `work` write all the remaining bytes to private memory, and returns them. A private
    /// output is written directly. For a shared output they go to `staging`, and are then copied to
    /// the output.
    #[inline(always)]
    pub(crate) fn through<'s>(
        &'s mut self,
        staging: &'s mut Staging,
        work: impl FnOnce(&mut Buffer<'_>),
    ) -> &'s [u8] {
        let (bytes, shared_output) = self.privately(staging, work);
        if let Some(mut output) = shared_output {
            output.push(bytes);
        }
        bytes
    }

    /// Like [`Self::through`], but returns a shared output too, and leaves the copy to the caller.
    #[inline(always)]
    pub(crate) fn privately<'s>(
        &'s mut self,
        staging: &'s mut Staging,
        work: impl FnOnce(&mut Buffer<'_>),
    ) -> (&'s [u8], Option<Room<'s>>) {
        self.populate();
        let (len, is_shared) = (self.len, self.kind == Kind::Shared);
        let mut private = Buffer { written: 0, ..*self };
        if is_shared {
            (private.output, private.kind) = (staging.room_for(len), Kind::Private);
        }
        work(&mut private);
        let bytes = private.last_private(len);
        if is_shared {
            return (bytes, Some(self.take(len).into_room()));
        }
        self.advance(len);
        (bytes, None)
    }

    /// Tries to give the whole of a fresh output its pages. Call it before the work is divided.
    #[inline(always)]
    pub(crate) fn prepare(&mut self) {
        #[cfg(feature = "std")]
        if self.kind == Kind::Fresh
            && self.len >= FRESH_FROM
            // SAFETY: a fresh output is ours alone, and nothing in it has been written.
            && unsafe { provide_pages(self.output, self.len) }
        {
            self.kind = Kind::Private;
        }
    }

    /// If [`Self::prepare`] has failed, one system call for many pages still costs less than a fault
    /// for each. Call it for a piece that is about to be written, so that the pages are still cached.
    #[inline(always)]
    pub(crate) fn populate(&mut self) {
        #[cfg(feature = "std")]
        if self.kind == Kind::Fresh {
            populate(self.output, self.len);
            self.kind = Kind::Private;
        }
    }

    #[inline(always)]
    fn advance(&mut self, len: usize) {
        assert!(len <= self.len);
        (self.input, self.output) = (self.input.wrapping_add(len), self.output.wrapping_add(len));
        (self.len, self.written) = (self.len - len, self.written + len);
    }
}

impl<'a, T: AsMut<[u8]> + ?Sized> From<&'a mut T> for Buffer<'a> {
    #[inline]
    fn from(data: &'a mut T) -> Self {
        let room = Room::from(data);
        Self::pair(
            Source { start: room.start, len: room.len, shared: false, bytes: PhantomData },
            room,
        )
    }
}

impl Staging {
    #[cfg(feature = "std")]
    #[cold]
    fn room_for(&mut self, len: usize) -> *mut u8 {
        self.0.reserve_exact(len);
        self.0.as_mut_ptr()
    }

    #[cfg(not(feature = "std"))]
    fn room_for(&mut self, _: usize) -> *mut u8 {
        unreachable!("only `std` has shared memory")
    }

    /// A private copy of `bytes`.
    #[cold]
    pub(super) fn copy_of(&mut self, bytes: Source<'_>) -> &[u8] {
        let start = self.room_for(bytes.len);
        // SAFETY: there is room for that many bytes, and they are written before they are read.
        unsafe {
            ptr::copy_nonoverlapping(bytes.start, start, bytes.len);
            core::slice::from_raw_parts(start, bytes.len)
        }
    }
}
