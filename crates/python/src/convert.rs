//! Arguments other than buffers.

use std::path::PathBuf;

use chacha20blake3::Algorithm;
use chacha20blake3::file::Format;
use pyo3::exceptions::{PyOverflowError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyInt;

use crate::call;
use crate::interpreter::convert_by;

/// The name of an algorithm.
#[derive(Clone, Copy, Default)]
pub(crate) struct Named(pub Algorithm);

impl FromPyObject<'_, '_> for Named {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        object.extract::<&str>()?.parse().map(Self).map_err(call::exception)
    }
}

pub(crate) fn format_named(name: &str) -> PyResult<Format> {
    name.parse().map_err(call::exception)
}

/// A path as `str`, `bytes` or a path object.
pub(crate) struct FilePath(pub PathBuf);

impl FromPyObject<'_, '_> for FilePath {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        convert_by(&object.py().import("os")?.getattr("fsdecode")?, &object)?.extract().map(Self)
    }
}

/// An `int`, or any object with `__index__`.
#[derive(Clone, Copy)]
pub(crate) struct Index<T>(pub T);

impl<T: for<'a, 'py> FromPyObject<'a, 'py, Error = PyErr>> FromPyObject<'_, '_> for Index<T> {
    type Error = PyErr;

    #[inline]
    fn extract(object: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        if object.is_instance_of::<PyInt>() {
            return object.extract().map(Self);
        }
        convert_by(&object.py().import("operator")?.getattr("index")?, &object)?.extract().map(Self)
    }
}

/// Any integer. One that is out of range is a `ValueError`, where PyO3 raises `OverflowError`.
pub(crate) enum Int {
    Unsigned(u64),
    Other(String),
}

impl FromPyObject<'_, '_> for Int {
    type Error = PyErr;

    #[inline]
    fn extract(object: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        match object.extract() {
            Ok(Index(value)) => Ok(Self::Unsigned(value)),
            Err(error) if error.is_instance_of::<PyOverflowError>(object.py()) => {
                Ok(Self::Other(object.str()?.to_string()))
            }
            Err(error) => Err(error),
        }
    }
}

impl Int {
    /// The value of the argument `name`, as an unsigned `T`.
    #[inline]
    pub(crate) fn get<T: TryFrom<u64>>(self, name: &str) -> PyResult<T> {
        let text = match self {
            Self::Unsigned(value) => match value.try_into() {
                Ok(value) => return Ok(value),
                Err(_) => value.to_string(),
            },
            Self::Other(text) => text,
        };
        Err(PyValueError::new_err(match text.starts_with('-') {
            true => format!("{name} must not be negative, got {text}"),
            false => format!("{name} must fit in {} bits, got {text}", 8 * size_of::<T>()),
        }))
    }
}
