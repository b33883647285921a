//! Lending the bytes of many Strings at once.

use std::ffi::c_long;
use std::{ptr, slice};

use chacha20blake3::{Item, Source};
use magnus::rb_sys::{AsRawValue, protect};
use magnus::{Error, RArray, RString, Ruby, Value};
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
        let mut lens = Vec::with_capacity((RELEASE_GVL_FROM / FIXED_COST).min(self.inputs.len()));
        // SAFETY: nothing in this block calls Ruby.
        let message = unsafe {
            lens.extend(self.messages(first).map_while(|[input, aad]| {
                cost += FIXED_COST + len(input) + len(aad);
                (cost < RELEASE_GVL_FROM).then(|| output_len(len(input)) as c_long)
            }));
            self.messages(first).next().expect("a step is taken only while messages remain")
        };
        if !lens.is_empty() {
            return self.step_with_gvl(ruby, &lens, work);
        }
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
        lens: &[c_long],
        work: impl FnOnce(&mut [Item<'_>]) -> CoreResult<()>,
    ) -> Result<(), Error> {
        let first = self.results.len();
        // SAFETY: `results` is an Array, the GC finds `strings` on the stack, and `protect` catches
        // a `NoMemoryError`.
        protect(|| unsafe {
            let mut strings = [0; 64];
            for lens in lens.chunks(strings.len()) {
                for (string, &len) in strings.iter_mut().zip(lens) {
                    *string = rb_sys::rb_str_new(ptr::null(), len);
                }
                rb_sys::rb_ary_cat(self.results.as_raw(), strings.as_ptr(), lens.len() as c_long);
            }
            self.results.as_raw()
        })?;
        // SAFETY: as above. Each result is a new String, whose bytes nothing shares.
        let mut items: Vec<_> = unsafe {
            let item = |([input, aad], result): ([RString; 2], &Value)| {
                let bytes = bytes_of(input.as_raw());
                let (start, len) = (RSTRING_PTR(result.as_raw()), RSTRING_LEN(result.as_raw()));
                Item {
                    // A locked String is being written by `IO#read` or `IO::Buffer`.
                    input: if is_locked(input) { Source::volatile(bytes) } else { bytes.into() },
                    aad: bytes_of(aad.as_raw()),
                    output: slice::from_raw_parts_mut(start.cast_mut().cast(), len as usize),
                }
            };
            self.messages(first).zip(&self.results.as_slice()[first..]).map(item).collect()
        };
        // `ObjectSpace` could find the results of a failed step, with whatever `malloc` left there.
        error::call(ruby, || {
            work(&mut items).inspect_err(|_| items.iter_mut().for_each(|item| item.output.fill(0)))
        })
    }

    /// Each input from `first` on, with its AAD.
    ///
    /// # Safety
    ///
    /// The iterator must be gone before the next call into Ruby.
    #[inline]
    unsafe fn messages(&self, first: usize) -> impl Iterator<Item = [RString; 2]> {
        // SAFETY: until then the Arrays neither change nor move.
        let (inputs, aads) = unsafe { (self.inputs.as_slice(), self.aads.as_slice()) };
        let string = |value| RString::from_value(value).expect("only Strings are stored");
        (first..inputs.len())
            .map(move |index| [string(inputs[index]), string(aads[index.min(aads.len() - 1)])])
    }
}

fn convert_to_strings(array: RArray) -> Result<(), Error> {
    // SAFETY: the slice is gone before the next call into Ruby.
    let values = unsafe { array.as_slice() };
    let strings = values.iter().take_while(|&&value| RString::from_value(value).is_some()).count();
    (strings as isize..array.len() as isize)
        .try_for_each(|index| array.store(index, array.entry::<RString>(index)?))
}
