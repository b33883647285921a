//! An interpreter's buffers, as the core takes them.
//!
//! The interpreter keeps a buffer in place, but another thread or process may still write to it. So
//! no slice is made over one: the core gets raw pointers, and copies what it must read only once.
#![allow(unsafe_code)]

use std::marker::PhantomData;
use std::ops::Deref;
use std::ptr::NonNull;

use chacha20blake3::internal::with_capacity;
use chacha20blake3::{Buffer, Error, Result, Room, Source};
use zeroize::Zeroizing;

use crate::failure::Failure;

/// Memory that foreign code may change.
#[derive(Clone, Copy)]
pub struct Shared<'a> {
    start: *mut u8,
    len: usize,
    memory: PhantomData<&'a [u8]>,
}

impl<'a> Shared<'a> {
    /// # Safety
    ///
    /// `len` bytes at `start` stay readable during `'a`. An empty buffer may have any pointer.
    #[inline]
    pub unsafe fn new(start: *mut u8, len: usize) -> Self {
        let start = if len == 0 { NonNull::dangling().as_ptr() } else { start };
        Self { start, len, memory: PhantomData }
    }

    /// The bytes, for the core to read.
    #[inline]
    pub fn source(self) -> Source<'a> {
        // SAFETY: `new` was promised as much.
        unsafe { Source::shared(self.start, self.len) }
    }
}

/// Shared memory that may be written.
pub struct Writable<'a>(Shared<'a>);

/// A text on its way from an input to an output, and what follows it in each, such as a tag.
pub struct Transfer<'a> {
    /// The text.
    pub text: Buffer<'a>,
    /// The rest of the input.
    pub input_trailer: Source<'a>,
    /// The rest of the output.
    pub output_trailer: Room<'a>,
}

impl<'a> Writable<'a> {
    /// # Safety
    ///
    /// The memory stays writable during `'a`, and no slice points into it. Neither does a `Source`,
    /// except the one that is given to [`transfer`](Self::transfer) or [`apart`](Self::apart).
    #[inline]
    pub unsafe fn new(memory: Shared<'a>) -> Self {
        Self(memory)
    }

    /// All of it, for the core to write.
    #[inline]
    pub fn room(self) -> Room<'a> {
        // SAFETY: `new` was promised as much.
        unsafe { Room::shared(self.0.start, self.0.len) }
    }

    /// Its first `len` bytes, as the input of a transfer in place. This fails unless `more` bytes
    /// follow them.
    #[inline]
    pub fn as_input(&self, len: usize, more: usize) -> Result<Source<'a>> {
        let (needed, actual) = (len.saturating_add(more), self.0.len);
        match needed <= actual {
            true => Ok(Shared { len, ..self.0 }.source()),
            false => Err(Error::TooShort { name: "buffer", needed, actual }),
        }
    }

    /// Its first `len` bytes, for the core to write. They may share no byte with `input`.
    #[inline]
    pub fn apart(self, input: Source<'_>, len: usize) -> Result<Room<'a>, Failure> {
        let start = self.0.start;
        let room = self.room().first(len)?;
        match overlaps(input, start, len) {
            true => Err(Failure::Argument("the output overlaps the input: they must be apart")),
            false => Ok(room),
        }
    }

    /// Pairs the first `len` bytes of `input` with our own, followed by room for a `trailer`.
    ///
    /// `input` may start where we do. Otherwise it may share no byte with what will be written.
    #[inline]
    pub fn transfer(
        self,
        input: Source<'a>,
        len: usize,
        trailer: usize,
    ) -> Result<Transfer<'a>, Failure> {
        let short = Error::TooShort { name: "input", needed: len, actual: input.len() };
        let (text, input_trailer) = input.split_at(len).ok_or(short)?;
        let start = self.0.start;
        let mut output = self.room().first(len + trailer)?;
        let overlaps = |part| overlaps(part, start, len + trailer);
        let in_place = text.as_ptr() == start;
        if (!in_place && overlaps(text)) || overlaps(input_trailer) {
            return Err(Failure::Argument(
                "the output partly overlaps the input: they must start together or be apart",
            ));
        }
        let room = output.take(len);
        let text = match in_place {
            // SAFETY: the memory is writable, and `room` and `text`, which are the same, are given up.
            true => unsafe { Buffer::shared(start, len) },
            false => Buffer::new(text, room)?,
        };
        Ok(Transfer { text, input_trailer, output_trailer: output })
    }
}

#[inline]
fn overlaps(input: Source<'_>, start: *mut u8, len: usize) -> bool {
    let from = input.as_ptr().addr();
    from.max(start.addr()) < (from + input.len()).min(start.addr() + len)
}

/// More than any algorithm's tag and nonce take together.
pub const MAX_TRAILER: usize = 128;

/// A copy of an input's trailer, which cannot change.
#[inline]
pub fn trailer_in<'a>(trailer: Source<'_>, space: &'a mut [u8; MAX_TRAILER]) -> &'a [u8] {
    trailer.copy_to(&mut space[..trailer.len()]);
    &space[..trailer.len()]
}

/// Bytes that cannot change, for a key, a nonce or associated data.
pub enum Stable<'a> {
    /// The original bytes, which are immutable.
    Borrowed(&'a [u8]),
    /// A copy of bytes that could have changed.
    Copied(Zeroizing<Vec<u8>>),
}

impl<'a> Stable<'a> {
    /// The bytes of `source`, copied if they can change.
    #[inline]
    pub fn of(source: Source<'a>) -> Result<Self> {
        source.stable().map_or_else(|| Stable::copy_of(source), |bytes| Ok(Self::Borrowed(bytes)))
    }
}

impl Stable<'static> {
    /// A copy, which is wiped when it is dropped.
    pub fn copy_of(source: Source<'_>) -> Result<Self> {
        let mut copy = Zeroizing::new(with_capacity(source.len())?);
        copy.resize(source.len(), 0);
        source.copy_to(&mut copy);
        Ok(Self::Copied(copy))
    }
}

impl Deref for Stable<'_> {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        match self {
            Self::Borrowed(bytes) => bytes,
            Self::Copied(bytes) => bytes,
        }
    }
}

/// Room in a string that the interpreter has just allocated, or whose bytes no longer matter.
///
/// # Safety
///
/// `len` bytes at `start` stay in place during `'a`, and the string is shown to nobody until a call
/// of the core has written all of them.
#[inline]
pub unsafe fn unwritten<'a>(start: *mut u8, len: usize) -> Room<'a> {
    // SAFETY: the caller promises as much.
    unsafe { Room::unwritten(start, len) }
}
