//! A `Keyring`'s tokens, which are `str` in Python.

use std::time::Duration;

use bridge::batch::Batch;
use chacha20blake3::Algorithm::ChaCha20Blake3;
use chacha20blake3::Keyring;
use chacha20blake3::internal::TokenSealer;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDelta, PyFloat, PyInt, PyList, PyString};

use crate::call;
use crate::interpreter::{Input, new_bytes, new_list};
use crate::sealing::{Many, snapshot};

/// `expires_in`: a number of seconds, or a `timedelta`.
pub(crate) struct Seconds(f64);

impl FromPyObject<'_, '_> for Seconds {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        if object.is_instance_of::<PyInt>() || object.is_instance_of::<PyFloat>() {
            // Only an `int` that is far too large can fail.
            Ok(Self(object.extract().unwrap_or(f64::INFINITY)))
        } else if object.is_instance_of::<PyDelta>() {
            Ok(Self(object.extract::<Duration>().map_or(-1., |time| time.as_secs_f64())))
        } else {
            let class = object.get_type().name()?;
            Err(PyTypeError::new_err(format!("expected seconds or a timedelta, got {class}")))
        }
    }
}

#[inline]
pub(crate) fn sealer(
    ring: &Keyring,
    expires_in: Option<Seconds>,
    deterministic: bool,
) -> PyResult<TokenSealer<'_>> {
    bridge::token_sealer(ring, expires_in.map(|seconds| seconds.0), deterministic)
        .map_err(call::failure)
}

#[inline]
pub(crate) fn seal<'py>(
    py: Python<'py>,
    sealer: TokenSealer<'_>,
    data: &Input<'_>,
    aad: &[u8],
) -> PyResult<Bound<'py, PyString>> {
    let (data, len) = (data.source(), sealer.token_len(data.source().len()));
    // The stable C interface has no way to write a `str` in place.
    let token = new_bytes(py, ChaCha20Blake3, len, aad, |out| sealer.seal_into(data, aad, out))?;
    PyString::from_bytes(py, token.as_bytes())
}

#[inline]
pub(crate) fn open<'py>(
    ring: &Keyring,
    token: &Bound<'py, PyAny>,
    aad: &[u8],
) -> PyResult<Bound<'py, PyBytes>> {
    let (py, token) = (token.py(), Input::text(token.as_borrowed())?);
    let (token, len) = (token.source(), Keyring::token_data_len(token.source()));
    new_bytes(py, ChaCha20Blake3, len, aad, |out| ring.open_token_into(token, aad, out))
}

pub(crate) fn seal_many<'py>(
    sealer: TokenSealer<'_>,
    many: &Many<'_, 'py>,
) -> PyResult<Bound<'py, PyList>> {
    let tokens = many.run(Batch::SealTokens(sealer))?;
    for (index, token) in tokens.iter().enumerate() {
        let text = PyString::from_bytes(tokens.py(), token.cast::<PyBytes>()?.as_bytes())?;
        tokens.set_item(index, text)?;
    }
    Ok(tokens)
}

/// For each value, a list with its token under each key.
pub(crate) fn search_many<'py>(
    ring: &Keyring,
    many: Many<'_, 'py>,
) -> PyResult<Bound<'py, PyList>> {
    // An iterator can be read only once.
    let (values, aads) = (snapshot(many.messages)?, many.aads.map(snapshot).transpose()?);
    let many = Many { messages: &values, aad: many.aad, aads: aads.as_deref() };
    let by_key = ring.search_sealers().map(|sealer| seal_many(sealer, &many));
    let (by_key, lists) =
        (by_key.collect::<PyResult<Vec<_>>>()?, new_list(values.py(), Vec::new())?);
    for index in 0..values.len() {
        let list = new_list(values.py(), Vec::new())?;
        by_key.iter().try_for_each(|tokens| list.append(tokens.get_item(index)?))?;
        lists.append(list)?;
    }
    Ok(lists)
}

/// Whether `text` has the form of a token. This needs no key, and so proves nothing about it.
#[pyfunction]
pub(crate) fn is_token(text: &Bound<'_, PyAny>) -> PyResult<bool> {
    let (py, text) = (text.py(), Input::text(text.as_borrowed())?);
    let text = text.source();
    call::run(py, text.len(), || Ok(chacha20blake3::is_token(text)))
}
