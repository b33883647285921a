//! `seal`, `open`, `seal_many` and `open_many`, for `Cipher` and `Keyring` alike.

use chacha20blake3::{Error, Item, Result, Sealer};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyList, PyTuple};

use crate::call;
use crate::memory::{Input, new_bytes, new_bytes_list};

/// What a message costs beyond its bytes, as a number of bytes.
const FIXED_COST: usize = 64;

/// About how much memory a message takes during a batch, beyond its bytes.
const BOOKKEEPING: usize = 256;

#[inline]
pub(crate) fn seal<'py>(
    py: Python<'py>,
    keys: Sealer<'_>,
    plaintext: Input<'_>,
    aad: Input<'_>,
) -> PyResult<Bound<'py, PyBytes>> {
    let (plaintext, aad) = (plaintext.source(), &*aad);
    new_bytes(py, keys.sealed_len(plaintext.len()), aad, |out| keys.seal_into(plaintext, aad, out))
}

#[inline]
pub(crate) fn open<'py>(
    py: Python<'py>,
    keys: Sealer<'_>,
    sealed: Input<'_>,
    aad: Input<'_>,
) -> PyResult<Bound<'py, PyBytes>> {
    let (sealed, aad) = (sealed.source(), &*aad);
    let len = keys.opened_len(sealed.len());
    new_bytes(py, len, aad, |out| keys.begin_open(sealed, aad)?.finish_into(out))
}

/// The arguments of a batch.
pub(crate) struct Batch<'a, 'py> {
    pub messages: &'a Bound<'py, PyAny>,
    pub aad: Input<'a>,
    pub aads: Option<&'a Bound<'py, PyAny>>,
}

impl<'py> Batch<'_, 'py> {
    pub fn seal(self, keys: Sealer<'_>) -> PyResult<Bound<'py, PyList>> {
        self.run(|len| keys.sealed_len(len), |items| keys.seal_many_into(items))
    }

    pub fn open(self, keys: Sealer<'_>) -> PyResult<Bound<'py, PyList>> {
        self.run(|len| keys.opened_len(len), |items| keys.open_many_into(items))
    }

    fn run(
        self,
        output_len: impl Fn(usize) -> usize,
        work: impl FnOnce(&mut [Item<'_>]) -> Result<()> + Send,
    ) -> PyResult<Bound<'py, PyList>> {
        let py = self.messages.py();
        if self.aads.is_some() && !self.aad.is_empty() {
            return Err(PyValueError::new_err("give aad or aads, not both"));
        }
        let (messages, aads) = (snapshot(self.messages)?, self.aads.map(snapshot).transpose()?);
        let (messages, aads) = (inputs(&messages)?, aads.as_ref().map(inputs).transpose()?);
        if let Some(actual) = aads.as_ref().map(Vec::len).filter(|&len| len != messages.len()) {
            return Err(call::exception(Error::AadCount { messages: messages.len(), actual }));
        }

        keep_heap(messages.iter().map(|message| BOOKKEEPING + message.len()).sum());
        new_bytes_list(py, messages.iter().map(|message| output_len(message.len())), |outputs| {
            let mut items: Vec<_> = (messages.iter().zip(outputs).enumerate())
                .map(|(index, (message, output))| {
                    let aad = aads.as_ref().map_or(&self.aad, |aads| &aads[index]);
                    Item { input: message.source(), aad, output }
                })
                .collect();
            let size = items.iter().map(|item| FIXED_COST + item.input.len() + item.aad.len());
            call::run(py, size.sum(), || work(&mut items))
        })
    }
}

/// When a batch's results are freed, glibc gives their pages back, and faulting them in again takes
/// the next batch longer than its cryptography. Once it has seen one block of `size` bytes freed,
/// up to 32 MiB, it keeps twice that. The block is never touched.
fn keep_heap(size: usize) {
    let mut block = Vec::<u8>::new();
    _ = block.try_reserve_exact(size);
    std::hint::black_box(block);
}

/// A tuple keeps its items alive, whatever another thread does to the caller's list.
fn snapshot<'py>(iterable: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyTuple>> {
    Ok(iterable.py().get_type::<PyTuple>().call1((iterable,))?.cast_into()?)
}

fn inputs<'a>(tuple: &'a Bound<'_, PyTuple>) -> PyResult<Vec<Input<'a>>> {
    let mut inputs = Vec::with_capacity(tuple.len());
    for item in tuple.iter_borrowed() {
        inputs.push(Input::extract(item)?);
    }
    Ok(inputs)
}
