//! Where a cipher reads and where it writes.

use core::ops::Deref;

use crate::error::{Result, check_len};

/// Bytes to read. Calls that take `impl Into<Source>` take any `&[u8]`, `&Vec<u8>` or the like.
#[derive(Clone, Copy)]
pub struct Source<'a> {
    pub(crate) bytes: &'a [u8],
    pub(crate) volatile: bool,
}

impl<'a> Source<'a> {
    /// Memory that foreign code may change during the call, such as a Python `bytearray`.
    ///
    /// Each byte is read only once: the work is done on a copy in the output, so what is decrypted
    /// is exactly what was authenticated.
    #[cfg(feature = "std")]
    #[inline]
    pub fn volatile(bytes: &'a [u8]) -> Self {
        Self { bytes, volatile: true }
    }

    /// The bytes before and after `at`, or `None` if there are too few.
    #[inline]
    pub fn split_at(self, at: usize) -> Option<(Self, Self)> {
        let (head, tail) = self.bytes.split_at_checked(at)?;
        Some((Self { bytes: head, ..self }, Self { bytes: tail, ..self }))
    }
}

impl Deref for Source<'_> {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        self.bytes
    }
}

impl<'a, T: AsRef<[u8]> + ?Sized> From<&'a T> for Source<'a> {
    #[inline]
    fn from(bytes: &'a T) -> Self {
        Self { bytes: bytes.as_ref(), volatile: false }
    }
}

/// An input and an output of the same length, or one slice that is both.
///
/// Calls that take `impl Into<Buffer>` work in place when given a `&mut [u8]`.
pub struct Buffer<'a> {
    input: Option<&'a [u8]>,
    output: &'a mut [u8],
    volatile: bool,
}

impl<'a> Buffer<'a> {
    /// Reads `input` and writes `output`, which must be as long.
    #[inline]
    pub fn new(input: impl Into<Source<'a>>, output: &'a mut [u8]) -> Result<Self> {
        let Source { bytes, volatile } = input.into();
        check_len("output", bytes.len(), output)?;
        Ok(Self { input: Some(bytes), output, volatile })
    }

    /// Reads `input` and writes the start of `output`.
    #[cfg(feature = "std")]
    #[inline]
    pub(crate) fn prefix(input: &'a [u8], output: &'a mut [u8]) -> Self {
        Self { input: Some(input), output: &mut output[..input.len()], volatile: false }
    }

    /// Copies a volatile input to the output, so that the rest of the work is in place.
    #[inline]
    pub(crate) fn settle(&mut self) {
        if let Some(input) = self.input.take_if(|_| self.volatile) {
            copy_bytes(input, self.output);
        }
    }

    /// Like [`Self::settle`], on several threads if it is large.
    #[cfg(feature = "std")]
    pub(crate) fn settle_all(&mut self) {
        if self.volatile && self.input.is_some() {
            // Copying is several times as fast as encrypting, so it needs more to repay a thread.
            let plan = crate::threads::Plan::new(self.len() / 4);
            match plan.piece_len {
                Some(len) => {
                    _ = plan.map(self.reborrow().pieces(4 * len), |(_, mut piece)| piece.settle())
                }
                None => self.settle(),
            }
            self.input = None;
        }
    }

    /// Notes that [`Self::settle`] has been called on every piece.
    #[inline]
    pub(crate) fn settled(&mut self) {
        self.input.take_if(|_| self.volatile);
    }

    /// The input, unless the work is in place, and the output.
    #[inline]
    pub(crate) fn into_parts(self) -> (Option<&'a [u8]>, &'a mut [u8]) {
        (self.input, self.output)
    }

    #[inline(always)]
    pub(crate) fn len(&self) -> usize {
        self.output.len()
    }

    #[inline(always)]
    pub(crate) fn is_empty(&self) -> bool {
        self.output.is_empty()
    }

    #[inline(always)]
    pub(crate) fn input(&self) -> &[u8] {
        self.input.unwrap_or(self.output)
    }

    #[inline(always)]
    pub(crate) fn output(&mut self) -> &mut [u8] {
        self.output
    }

    #[inline(always)]
    pub(crate) fn reborrow(&mut self) -> Buffer<'_> {
        Buffer { input: self.input, output: self.output, volatile: self.volatile }
    }

    /// Splits off the first `len` bytes.
    #[inline(always)]
    pub(crate) fn take(&mut self, len: usize) -> Self {
        let output;
        (output, self.output) = core::mem::take(&mut self.output).split_at_mut(len);
        Self {
            input: self.input.as_mut().map(|input| take(input, len)),
            output,
            volatile: self.volatile,
        }
    }

    /// Cuts the buffer into pieces of `len` bytes or fewer, each with its position.
    #[cfg(feature = "std")]
    pub(crate) fn pieces(mut self, len: usize) -> impl ExactSizeIterator<Item = (usize, Self)> {
        (0..self.len()).step_by(len).map(move |position| (position, self.take(len.min(self.len()))))
    }

    /// XORs a few bytes with the start of `keystream`.
    #[inline(always)]
    pub(crate) fn xor(self, keystream: &[u8]) {
        let keystream = &keystream[..self.len()];
        let output = self.output.iter_mut().zip(keystream);
        match self.input {
            Some(input) => output.zip(input).for_each(|((out, key), byte)| *out = byte ^ key),
            None => output.for_each(|(out, key)| *out ^= key),
        }
    }
}

impl<'a, T: AsMut<[u8]> + ?Sized> From<&'a mut T> for Buffer<'a> {
    #[inline]
    fn from(data: &'a mut T) -> Self {
        Self { input: None, output: data.as_mut(), volatile: false }
    }
}

/// `copy_from_slice`, but on AMD's Zen 3 a long `memcpy` is 16 times as slow if the output is 1 to
/// 31 bytes further into its page than the input. Short ones use other instructions.
#[inline]
pub(crate) fn copy_bytes(input: &[u8], output: &mut [u8]) {
    assert_eq!(input.len(), output.len());
    if (1..32).contains(&(output.as_ptr().addr().wrapping_sub(input.as_ptr().addr()) % 4096)) {
        output
            .chunks_mut(2048)
            .zip(input.chunks(2048))
            .for_each(|(to, from)| to.copy_from_slice(from));
    } else {
        output.copy_from_slice(input);
    }
}

/// Splits off the first `len` bytes.
#[inline(always)]
pub(crate) fn take<'a>(bytes: &mut &'a [u8], len: usize) -> &'a [u8] {
    let head;
    (head, *bytes) = bytes.split_at(len);
    head
}

/// Makes a zeroed `Vec` of `len` bytes and has `fill` write it.
#[cfg(feature = "std")]
#[inline]
pub(crate) fn collect(
    len: usize,
    fill: impl FnOnce(&mut [u8]) -> Result<usize>,
) -> Result<Vec<u8>> {
    let mut out = vec![0; len];
    crate::os::prepare_output(&mut out);
    fill(&mut out)?;
    Ok(out)
}

/// Copies `input` to the start of `out`, on several threads if it is large.
#[cfg(feature = "std")]
pub fn copy(input: &[u8], out: &mut [u8]) -> Result<()> {
    Buffer::new(Source::volatile(input), crate::error::room(out, input.len())?)?.settle_all();
    Ok(())
}
