//! `seal` and `open`, into new `bytes`, into a buffer or in batches, for `Cipher` and `Keyring` alike.

use std::time::Instant;

use bridge::Sealer;
use bridge::batch::{self, Batch};
use chacha20blake3::Item;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyList, PyTuple};

use crate::call;
use crate::interpreter::{Fixed, Input, Output, convert_by, many_new_bytes, new_bytes, new_list};

#[inline]
pub(crate) fn seal<'py>(
    py: Python<'py>,
    keys: Sealer<'_>,
    plaintext: Input<'_>,
    aad: Fixed<'_>,
) -> PyResult<Bound<'py, PyBytes>> {
    let (plaintext, aad) = (plaintext.source(), &*aad);
    let len = keys.sealed_len(plaintext.len());
    new_bytes(py, keys.algorithm(), len, aad, |out| keys.seal_into(plaintext, aad, out))
}

#[inline]
pub(crate) fn open<'py>(
    py: Python<'py>,
    keys: Sealer<'_>,
    sealed: Input<'_>,
    aad: Fixed<'_>,
) -> PyResult<Bound<'py, PyBytes>> {
    let (sealed, aad) = (sealed.source(), &*aad);
    let len = keys.opened_len(sealed);
    new_bytes(py, keys.algorithm(), len, aad, |out| keys.open_into(sealed, aad, out))
}

#[inline]
pub(crate) fn seal_into(
    py: Python<'_>,
    keys: Sealer<'_>,
    plaintext: Input<'_>,
    mut out: Output,
    aad: Fixed<'_>,
) -> PyResult<usize> {
    let (plaintext, aad) = (plaintext.source(), &*aad);
    let len = keys.sealed_len(plaintext.len());
    let out = out.memory().apart(plaintext, len).map_err(call::failure)?;
    call::run_cipher(py, keys.algorithm(), len + aad.len(), || keys.seal_into(plaintext, aad, out))
}

#[inline]
pub(crate) fn open_into(
    py: Python<'_>,
    keys: Sealer<'_>,
    sealed: Input<'_>,
    mut out: Output,
    aad: Fixed<'_>,
) -> PyResult<usize> {
    let (sealed, aad) = (sealed.source(), &*aad);
    let len = keys.opened_len(sealed);
    let out = out.memory().apart(sealed, len).map_err(call::failure)?;
    call::run_cipher(py, keys.algorithm(), len + aad.len(), || keys.open_into(sealed, aad, out))
}

/// The arguments of a batch.
pub(crate) struct Many<'a, 'py> {
    pub messages: &'a Bound<'py, PyAny>,
    pub aad: Fixed<'a>,
    pub aads: Option<&'a Bound<'py, PyAny>>,
}

impl<'py> Many<'_, 'py> {
    pub fn seal(self, keys: Sealer<'_>) -> PyResult<Bound<'py, PyList>> {
        self.run(Batch::Seal(keys))
    }

    pub fn open(self, keys: Sealer<'_>) -> PyResult<Bound<'py, PyList>> {
        self.run(Batch::Open(keys))
    }

    pub fn run(&self, batch: Batch<'_>) -> PyResult<Bound<'py, PyList>> {
        let py = self.messages.py();
        let (messages, aads) = (snapshot(self.messages)?, self.aads.map(snapshot).transpose()?);
        let aad_count = aads.as_ref().map(|aads| aads.len());
        batch.check(messages.len(), self.aad.len(), aad_count).map_err(call::failure)?;

        let (results, mut keep_gil_until) = (new_list(py, Vec::new())?, None);
        let capacity = messages.len().min(batch::MAX_MESSAGES);
        let (mut inputs, mut own_aads) = (call::with_capacity(capacity)?, Vec::new());
        if aads.is_some() {
            own_aads = call::with_capacity(capacity)?;
        }
        while results.len() < messages.len() {
            let (first, mut slice) = (results.len(), batch.slice());
            inputs.clear();
            own_aads.clear();
            for index in first..messages.len() {
                let message = messages.get_borrowed_item(index)?;
                match batch {
                    Batch::OpenTokens(_) => inputs.push(Input::text(message)?),
                    _ => Input::push_to(&mut inputs, message)?,
                }
                let len = inputs[index - first].source().len();
                let aad = aads
                    .as_ref()
                    .map(|aads| Fixed::extract(aads.get_borrowed_item(index)?))
                    .transpose()?;
                // A message that is too large for any slice goes alone.
                if !slice.admits(len, aad.as_ref().unwrap_or(&self.aad).len()) && index != first {
                    inputs.pop();
                    break;
                }
                if let Some(aad) = aad {
                    own_aads.push(aad);
                }
            }
            let lens = inputs.iter().map(|input| batch.output_len(input.source()));
            let done = many_new_bytes(py, lens, |outputs| {
                let mut items = call::with_capacity(outputs.len())?;
                items.extend(inputs.iter().zip(outputs).enumerate().map(
                    |(index, (input, output))| Item {
                        input: input.source(),
                        aad: own_aads.get(index).unwrap_or(&self.aad),
                        output,
                    },
                ));
                run_slice(py, slice, &mut keep_gil_until, || batch.run(first, &mut items))
            })?;
            if done.len() == messages.len() {
                return Ok(done);
            }
            results.set_slice(first, first, &done)?;
            py.check_signals()?;
        }
        Ok(results)
    }
}

/// Runs one slice of a batch. Beside a busy thread, getting the GIL back takes many times as long
/// as a slice does. So after waiting for the GIL, short slices keep it for as long as that wait
/// took.
fn run_slice(
    py: Python<'_>,
    slice: batch::Slice,
    keep_gil_until: &mut Option<Instant>,
    work: impl FnOnce() -> chacha20blake3::Result<()> + Send,
) -> PyResult<()> {
    if slice.cost() < call::DETACH_FROM
        || (slice.is_short() && keep_gil_until.is_some_and(|until| Instant::now() < until))
    {
        return call::quick(work);
    }
    let ended = call::slow(py, || work().map(|()| Instant::now()))?;
    *keep_gil_until = Some(Instant::now() + ended.elapsed());
    Ok(())
}

/// A tuple keeps its items alive, whatever another thread does to the caller's list.
pub(crate) fn snapshot<'py>(iterable: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyTuple>> {
    Ok(convert_by(&iterable.py().get_type::<PyTuple>(), iterable)?.cast_into()?)
}
