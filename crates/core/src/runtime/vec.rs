//! Allocations that return an error when memory runs out. Also `Joined`, which keeps short contents
//! off the heap, and `WipedVec`, which wipes its memory.

use std::ops::{Deref, DerefMut};

use zeroize::Zeroize;

use super::error::Result;
use super::foreign::Room;
pub(crate) use super::foreign::written_by;

/// `Vec::with_capacity`, which would end the process if the memory were not there.
pub fn with_capacity<T>(capacity: usize) -> Result<Vec<T>> {
    let mut list = Vec::new();
    list.try_reserve_exact(capacity)?;
    Ok(list)
}

/// `parts.concat()`, likewise.
#[inline]
pub fn concat(parts: &[&[u8]]) -> Result<Vec<u8>> {
    let mut joined = with_capacity(parts.iter().map(|part| part.len()).sum())?;
    parts.iter().for_each(|part| joined.extend_from_slice(part));
    Ok(joined)
}

/// `vec![0; len]`, likewise.
pub(crate) fn zeroed(len: usize) -> Result<Vec<u8>> {
    let mut list = with_capacity(len)?;
    list.resize(len, 0);
    Ok(list)
}

/// Lends `work` `len` bytes, from the stack if they are few. They are not wiped afterwards.
#[inline]
pub(crate) fn with_space<T>(len: usize, work: impl FnOnce(&mut [u8]) -> Result<T>) -> Result<T> {
    let (mut short, mut long) = ([0; 256], Vec::new());
    if len > short.len() {
        long = zeroed(len)?;
    }
    work(short.get_mut(..len).unwrap_or(&mut long))
}

/// Takes two stretches from the start of `space`: a copy of `parts`, and then `len` more bytes.
#[inline]
pub(crate) fn carve<'a>(
    space: &mut &'a mut [u8],
    parts: [&[u8]; 2],
    len: usize,
) -> (&'a [u8], &'a mut [u8]) {
    let joined_len = parts[0].len() + parts[1].len();
    let both = space.split_off_mut(..joined_len + len).expect("the space has been counted");
    let (joined, rest) = both.split_at_mut(joined_len);
    let mut room = Room::from(&mut *joined);
    parts.into_iter().for_each(|part| room.push(part));
    (joined, rest)
}

/// Public bytes, joined. A few of them, as in most associated data, need no allocation.
pub struct Joined {
    short: [u8; Self::SHORT],
    len: usize,
    long: Vec<u8>,
}

impl Joined {
    const SHORT: usize = 64;

    /// A copy of `parts`, one after another.
    #[inline(always)]
    pub fn new<const N: usize>(parts: [&[u8]; N]) -> Result<Self> {
        let len = parts.iter().map(|part| part.len()).sum();
        if len > Self::SHORT {
            return Ok(Self { short: [0; Self::SHORT], len, long: concat(&parts)? });
        }
        let mut short = [0; Self::SHORT];
        let mut room = Room::from(&mut short);
        parts.into_iter().for_each(|part| room.push(part));
        Ok(Self { short, len, long: Vec::new() })
    }
}

impl Deref for Joined {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        self.short.get(..self.len).unwrap_or(&self.long)
    }
}

/// A `Vec` whose memory is wiped when it is dropped or outgrown, whatever it holds.
///
/// Public values need this too if they have padding, or bytes that only another variant uses: the
/// compiler fills those from the stack, where a key may just have been.
#[derive(Clone, Debug)]
pub(crate) struct WipedVec<T>(Vec<T>);

impl<T> WipedVec<T> {
    pub fn with_capacity(capacity: usize) -> Self {
        Self(Vec::with_capacity(capacity))
    }

    pub fn push(&mut self, value: T) {
        if self.len() == self.0.capacity() {
            let mut larger = Self::with_capacity(2 * self.len() + 1);
            larger.0.append(&mut self.0);
            *self = larger;
        }
        self.0.push(value);
    }

    #[cfg(feature = "hash")]
    pub fn pop(&mut self) -> Option<T> {
        self.0.pop()
    }

    pub fn drain(&mut self) -> impl ExactSizeIterator<Item = T> {
        self.0.drain(..)
    }
}

impl<T> FromIterator<T> for WipedVec<T> {
    fn from_iter<I: IntoIterator<Item = T>>(values: I) -> Self {
        let values = values.into_iter();
        let mut list = Self::with_capacity(values.size_hint().0);
        values.for_each(|value| list.push(value));
        list
    }
}

impl<T> Deref for WipedVec<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.0
    }
}

impl<T> DerefMut for WipedVec<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.0
    }
}

impl<T> Drop for WipedVec<T> {
    fn drop(&mut self) {
        self.0.clear();
        self.0.spare_capacity_mut().zeroize();
    }
}
