//! `seal_many` and `open_many`, for `Cipher` and `Keyring` alike.

use chacha20blake3::{Error, Item, Result};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyList, PyTuple};

use crate::call;
use crate::memory::{Input, new_bytes_list};

/// What a message costs beyond its bytes, as a number of bytes.
const FIXED_COST: usize = 64;

/// The arguments of a batch.
pub(crate) struct Batch<'a, 'py> {
    pub messages: &'a Bound<'py, PyAny>,
    pub aad: Input<'a>,
    pub aads: Option<&'a Bound<'py, PyAny>>,
}

type Work<'a> = dyn Fn(&mut [Item<'_>]) -> Result<()> + Sync + 'a;

impl<'py> Batch<'_, 'py> {
    pub fn seal(self, overhead: usize, work: &Work<'_>) -> PyResult<Bound<'py, PyList>> {
        self.run(|len| len + overhead, work)
    }

    pub fn open(self, overhead: usize, work: &Work<'_>) -> PyResult<Bound<'py, PyList>> {
        self.run(|len| len.saturating_sub(overhead), work)
    }

    fn run(
        self,
        output_len: impl Fn(usize) -> usize,
        work: &Work<'_>,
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
