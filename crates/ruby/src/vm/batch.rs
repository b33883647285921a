//! Lending the bytes of many Strings at once.

use std::ffi::c_long;
use std::ops::Range;
use std::{ptr, slice};

use chacha20blake3::{Item, Source};
use magnus::rb_sys::{AsRawValue, protect};
use magnus::{Error, RArray, RString, Ruby};
use rb_sys::{RSTRING_LEN, RSTRING_PTR};

use super::{RELEASE_GVL_FROM, bytes_of, is_locked, len, write};
use crate::error::{self, CoreResult};

/// What a message costs beyond its bytes, as a number of bytes.
const FIXED_COST: usize = 256;

/// Messages and their results, in Arrays that no other code has.
pub(crate) struct Batch {
    inputs: RArray,
    /// One for each input, or one for all.
    aads: RArray,
    results: RArray,
}

impl Batch {
    pub fn new(ruby: &Ruby, inputs: RArray, aads: RArray) -> Result<Self, Error> {
        // Both are copied before `to_str` can run code that changes either.
        let (inputs, aads) = (inputs.dup(), aads.dup());
        convert_to_strings(inputs).and_then(|()| convert_to_strings(aads))?;
        Ok(Self { inputs, aads, results: ruby.ary_new_capa(inputs.len()) })
    }

    /// The index of the first message that has no result yet.
    pub fn next(&self) -> Option<usize> {
        Some(self.results.len()).filter(|&done| done < self.inputs.len())
    }

    pub fn results(self) -> RArray {
        self.results
    }

    /// Makes the results of the next millisecond's worth of messages, with the GVL held, or of one
    /// large message without it. `work` must write every byte of each output, or fail.
    pub fn step(
        &self,
        ruby: &Ruby,
        output_len: impl Fn(usize) -> usize,
        work: impl FnOnce(&mut [Item<'_>]) -> CoreResult<()> + Send,
    ) -> Result<(), Error> {
        let (first, mut cost) = (self.results.len(), 0);
        let end = (first..self.inputs.len()).find(|&index| {
            cost += FIXED_COST + self.message(index).map(len).iter().sum::<usize>();
            cost >= RELEASE_GVL_FROM
        });
        if end != Some(first) {
            return self.step_with_gvl(
                ruby,
                first..end.unwrap_or(self.inputs.len()),
                output_len,
                work,
            );
        }
        let message = self.message(first);
        let (result, ()) =
            write(ruby, message, output_len(len(message[0])), |[input, aad], output| {
                work(&mut [Item { input: input.into(), aad, output }])
            })?;
        self.results.push(result)
    }

    /// Every result is allocated first. After that nothing allocates and no Ruby code runs, so no
    /// String moves or changes, and nothing can see a result that is not yet written.
    fn step_with_gvl(
        &self,
        ruby: &Ruby,
        indexes: Range<usize>,
        output_len: impl Fn(usize) -> usize,
        work: impl FnOnce(&mut [Item<'_>]) -> CoreResult<()>,
    ) -> Result<(), Error> {
        protect(|| {
            for index in indexes.clone() {
                let len = output_len(len(self.message(index)[0])) as c_long;
                // SAFETY: `results` is an Array, and `protect` catches a `NoMemoryError`.
                unsafe {
                    rb_sys::rb_ary_push(self.results.as_raw(), rb_sys::rb_str_new(ptr::null(), len))
                };
            }
            self.results.as_raw()
        })?;
        let item = |index| {
            let ([input, aad], result) = (self.message(index), entry(self.results, index).as_raw());
            // A locked String is being written by `IO#read` or `IO::Buffer`.
            let source = if is_locked(input) { Source::volatile } else { Source::from };
            // SAFETY: as above. Each result is a new String, whose bytes nothing shares.
            unsafe {
                let output = slice::from_raw_parts_mut(
                    RSTRING_PTR(result).cast_mut().cast(),
                    RSTRING_LEN(result) as usize,
                );
                Item {
                    input: source(bytes_of(input.as_raw())),
                    aad: bytes_of(aad.as_raw()),
                    output,
                }
            }
        };
        let mut items: Vec<_> = indexes.map(item).collect();
        // `ObjectSpace` could find the results of a failed step, with whatever `malloc` left there.
        error::call(ruby, || {
            work(&mut items).inspect_err(|_| items.iter_mut().for_each(|item| item.output.fill(0)))
        })
    }

    #[inline]
    fn message(&self, index: usize) -> [RString; 2] {
        [entry(self.inputs, index), entry(self.aads, index.min(self.aads.len() - 1))]
    }
}

fn convert_to_strings(array: RArray) -> Result<(), Error> {
    for index in 0..array.len() as isize {
        if RString::from_value(array.entry(index)?).is_none() {
            array.store(index, array.entry::<RString>(index)?)?;
        }
    }
    Ok(())
}

#[inline]
fn entry(array: RArray, index: usize) -> RString {
    // SAFETY: the slice is gone before the next call into Ruby.
    RString::from_value(unsafe { array.as_slice() }[index]).expect("only Strings are stored")
}
