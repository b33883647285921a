//! `chacha20blake3.Keyring`.

use bridge::Sealer;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict, PyList, PyMapping};

use crate::call;
use crate::convert::{Int, Named};
use crate::interpreter::{Fixed, Input, Output, convert_by};
use crate::sealing::{self, Many};

/// Several keys under numbers, so that one can replace another without downtime.
///
/// `keys` maps ids, from 0 to 2**32 - 1, to keys. The ring seals with the key `current`, and opens
/// with any. Threads can share it.
#[pyclass(frozen, module = "chacha20blake3")]
pub(crate) struct Keyring(chacha20blake3::Keyring);

#[pymethods]
impl Keyring {
    #[new]
    #[pyo3(signature = (keys, *, current, algorithm = Named::default()))]
    #[pyo3(text_signature = "(keys, *, current, algorithm='chacha20-blake3')")]
    fn new(keys: &Bound<'_, PyMapping>, current: Int, algorithm: Named) -> PyResult<Self> {
        let current = current.get("current")?;
        let items: Vec<(Bound<'_, PyAny>, Bound<'_, PyAny>)> =
            convert_by(&keys.py().get_type::<PyDict>(), keys)?
                .cast::<PyDict>()?
                .items()
                .extract()?;
        let keys = (items.iter())
            .map(|(id, key)| Ok((id.extract::<Int>()?.get("key id")?, key.extract()?)))
            .collect::<PyResult<Vec<(u32, Fixed<'_>)>>>()?;
        let keys = keys.iter().map(|(id, key)| (*id, &**key));
        call::quick(|| chacha20blake3::Keyring::with_algorithm(algorithm.0, keys, current))
            .map(Self)
    }

    /// The algorithm of all its keys.
    #[getter]
    fn algorithm(&self) -> &'static str {
        self.0.algorithm().name()
    }

    /// The id of the key that seals.
    #[getter]
    fn current(&self) -> u32 {
        self.0.current()
    }

    /// The ids of all its keys, in ascending order.
    #[getter]
    fn ids(&self) -> Vec<u32> {
        self.0.ids().collect()
    }

    /// How much longer a sealed message is than its plaintext, in bytes.
    #[getter]
    fn overhead(&self) -> usize {
        self.0.overhead()
    }

    /// Encrypt under the current key and a fresh random nonce. The result starts with the key's id.
    #[pyo3(signature = (plaintext, aad = Fixed::EMPTY))]
    #[pyo3(text_signature = "($self, plaintext, aad=b'')")]
    fn seal<'py>(
        &self,
        py: Python<'py>,
        plaintext: Input<'_>,
        aad: Fixed<'_>,
    ) -> PyResult<Bound<'py, PyBytes>> {
        sealing::seal(py, Sealer::Keyring(&self.0), plaintext, aad)
    }

    /// Return the plaintext of a result of `seal`.
    ///
    /// Raises DecryptionError if the message is not authentic, or names a key that is not here.
    #[pyo3(signature = (sealed, aad = Fixed::EMPTY))]
    #[pyo3(text_signature = "($self, sealed, aad=b'')")]
    fn open<'py>(
        &self,
        py: Python<'py>,
        sealed: Input<'_>,
        aad: Fixed<'_>,
    ) -> PyResult<Bound<'py, PyBytes>> {
        sealing::open(py, Sealer::Keyring(&self.0), sealed, aad)
    }

    /// Like `Cipher.seal_into`, under the current key.
    #[pyo3(signature = (plaintext, out, aad = Fixed::EMPTY))]
    #[pyo3(text_signature = "($self, plaintext, out, aad=b'')")]
    fn seal_into(
        &self,
        py: Python<'_>,
        plaintext: Input<'_>,
        out: Output,
        aad: Fixed<'_>,
    ) -> PyResult<usize> {
        sealing::seal_into(py, Sealer::Keyring(&self.0), plaintext, out, aad)
    }

    /// Like `Cipher.open_into`, under whichever key sealed the message.
    #[pyo3(signature = (sealed, out, aad = Fixed::EMPTY))]
    #[pyo3(text_signature = "($self, sealed, out, aad=b'')")]
    fn open_into(
        &self,
        py: Python<'_>,
        sealed: Input<'_>,
        out: Output,
        aad: Fixed<'_>,
    ) -> PyResult<usize> {
        sealing::open_into(py, Sealer::Keyring(&self.0), sealed, out, aad)
    }

    /// Like `Cipher.seal_many`, under the current key.
    #[pyo3(signature = (plaintexts, aad = Fixed::EMPTY, *, aads = None))]
    #[pyo3(text_signature = "($self, plaintexts, aad=b'', *, aads=None)")]
    fn seal_many<'py>(
        &self,
        plaintexts: &Bound<'py, PyAny>,
        aad: Fixed<'_>,
        aads: Option<&Bound<'py, PyAny>>,
    ) -> PyResult<Bound<'py, PyList>> {
        Many { messages: plaintexts, aad, aads }.seal(Sealer::Keyring(&self.0))
    }

    /// Like `Cipher.open_many`, each message under whichever key sealed it.
    #[pyo3(signature = (sealed, aad = Fixed::EMPTY, *, aads = None))]
    #[pyo3(text_signature = "($self, sealed, aad=b'', *, aads=None)")]
    fn open_many<'py>(
        &self,
        sealed: &Bound<'py, PyAny>,
        aad: Fixed<'_>,
        aads: Option<&Bound<'py, PyAny>>,
    ) -> PyResult<Bound<'py, PyList>> {
        Many { messages: sealed, aad, aads }.open(Sealer::Keyring(&self.0))
    }

    /// Whether a message names a key other than the current one. Only `open` authenticates it.
    fn stale(&self, sealed: Input<'_>) -> PyResult<bool> {
        call::quick(|| self.0.is_stale(sealed.source()))
    }

    fn __repr__(&self) -> String {
        format!("<chacha20blake3.Keyring ids={:?} current={}>", self.ids(), self.current())
    }

    fn __reduce__(this: &Bound<'_, Self>) -> PyResult<()> {
        call::refuse_pickling(this)
    }
}
