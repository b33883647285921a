//! Where a cipher reads and where it writes.

use crate::error::{Result, check_len};

/// An input and an output of the same length, or one slice that is both.
///
/// Calls that take `impl Into<Buffer>` work in place when given a `&mut [u8]`.
pub struct Buffer<'a> {
    input: Option<&'a [u8]>,
    output: &'a mut [u8],
}

impl<'a> Buffer<'a> {
    /// Reads `input` and writes `output`, which must be as long.
    #[inline]
    pub fn new(input: &'a [u8], output: &'a mut [u8]) -> Result<Self> {
        check_len("output", input.len(), output)?;
        Ok(Self { input: Some(input), output })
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
        Buffer { input: self.input, output: self.output }
    }

    /// Splits off the first `len` bytes.
    #[inline(always)]
    pub(crate) fn take(&mut self, len: usize) -> Self {
        let output;
        (output, self.output) = core::mem::take(&mut self.output).split_at_mut(len);
        Self { input: self.input.as_mut().map(|input| take(input, len)), output }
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
        Self { input: None, output: data.as_mut() }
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
