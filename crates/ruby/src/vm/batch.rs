//! Lending the bytes of many Strings at once.

use std::ffi::c_long;
use std::ptr;

use bridge::batch::{Batch, MAX_MESSAGES};
use bridge::memory::unwritten;
use chacha20blake3::Item;
use magnus::rb_sys::{AsRawValue, protect};
use magnus::{Error, RArray, RString, Ruby, Value};
use rb_sys::{RSTRING_LEN, RSTRING_PTR};

use super::lend::write;
use super::string::{bytes_of, is_locked, len, measure};
use crate::error;

/// Messages and their results, in Arrays that no other code has.
pub(crate) struct Messages {
    inputs: RArray,
    /// One for each input, or one for all.
    aads: RArray,
    results: RArray,
}

impl Messages {
    pub fn new(ruby: &Ruby, inputs: RArray, aads: RArray) -> Result<Self, Error> {
        // Both are copied before `to_str` can run code that changes either.
        let (inputs, aads) = (inputs.dup(), aads.dup());
        convert_to_strings(inputs).and_then(|()| convert_to_strings(aads))?;
        Ok(Self { inputs, aads, results: ruby.ary_new_capa(inputs.len()) })
    }

    pub fn is_done(&self) -> bool {
        self.results.len() == self.inputs.len()
    }

    pub fn results(self) -> RArray {
        self.results
    }

    /// Makes the results of the next slice, with the GVL held, or of one message that is large or
    /// that `IO#read` or `IO::Buffer` is writing to.
    pub fn step(&self, ruby: &Ruby, batch: Batch<'_>) -> Result<(), Error> {
        bridge::reserve_stack();
        let (first, mut slice) = (self.results.len(), batch.slice());
        let mut lens =
            error::call(ruby, || bridge::with_capacity(MAX_MESSAGES.min(self.inputs.len())))?;
        // SAFETY: nothing in this block calls Ruby.
        let message = unsafe {
            lens.extend(self.messages(first).map_while(|[input, aad]| {
                let fits =
                    !is_locked(input) && !is_locked(aad) && slice.admits(len(input), len(aad));
                fits.then(|| batch.output_len(bytes_of(input.as_raw()).into()) as c_long)
            }));
            self.messages(first).next().expect("a step is taken only while messages remain")
        };
        if !lens.is_empty() {
            return self.step_with_gvl(ruby, &lens, batch);
        }
        let output_len = measure(message[0], |input| batch.output_len(input));
        let (result, ()) =
            write(ruby, batch.algorithm(), message, output_len, |[input, aad], output| {
                batch.run(first, &mut [Item { input: input.into(), aad, output }])
            })?;
        self.results.push(result)
    }

    /// Every result is allocated first. After that nothing allocates and no Ruby code runs, so no
    /// String moves or changes, and nothing can see a result that is not yet written.
    fn step_with_gvl(&self, ruby: &Ruby, lens: &[c_long], batch: Batch<'_>) -> Result<(), Error> {
        let first = self.results.len();
        let mut items = error::call(ruby, || bridge::with_capacity(lens.len()))?;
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
        unsafe {
            let item = |([input, aad], result): ([RString; 2], &Value)| {
                let (start, len) = (RSTRING_PTR(result.as_raw()), RSTRING_LEN(result.as_raw()));
                Item {
                    input: bytes_of(input.as_raw()).into(),
                    aad: bytes_of(aad.as_raw()),
                    output: unwritten(start.cast_mut().cast(), len as usize),
                }
            };
            items.extend(self.messages(first).zip(&self.results.as_slice()[first..]).map(item));
        }
        // A failure zeroes the results, which `ObjectSpace` could find.
        error::call(ruby, || batch.run(first, &mut items))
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
