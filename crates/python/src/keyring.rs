//! `chacha20blake3.Keyring`.

use bridge::Sealer;
use bridge::batch::Batch;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict, PyList, PyMapping, PyString, PyTuple};

use crate::call;
use crate::convert::{Int, Named};
use crate::interpreter::{Fixed, Input, Output, convert_by};
use crate::sealing::{self, Many};
use crate::tokens::{self, Seconds};

/// Several keys under numbers, so that one can replace another without downtime.
///
/// `keys` maps ids, from 0 to 2**32 - 1, to keys. The ring seals with the key `current`, and opens
/// with any. Threads can share it.
#[pyclass(frozen, module = "chacha20blake3")]
pub(crate) struct Keyring(pub chacha20blake3::Keyring);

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
            .map(|(id, key)| {
                let id = id.extract::<Int>()?.get("key id")?;
                Ok((id, key.extract().map_err(|error| of_key(key.py(), id, error))?))
            })
            .collect::<PyResult<Vec<(u32, Fixed<'_>)>>>()?;
        let keys = keys.iter().map(|(id, key)| (*id, &**key));
        call::quick(|| chacha20blake3::Keyring::with_algorithm(algorithm.0, keys, current))
            .map(Self)
    }

    /// Read entries like `2=ccb3-key1...`, of which the first is the current key.
    ///
    /// Commas, spaces or line ends stand between the entries. A key may name its algorithm, as in
    /// `3=aegis-256x4:ccb3-key1...`.
    #[staticmethod]
    fn parse(text: &str) -> PyResult<Self> {
        call::quick(|| chacha20blake3::Keyring::parse(text)).map(Self)
    }

    /// Return a ring with the same ids, whose keys are derived from these and from the labels.
    ///
    /// Nothing sealed under one list of labels opens under another. A `str` counts as its UTF-8.
    #[pyo3(signature = (*labels))]
    fn derive(&self, labels: &Bound<'_, PyTuple>) -> PyResult<Self> {
        let labels = labels.iter_borrowed().map(|label| match label.is_instance_of::<PyString>() {
            true => label.extract().map(Fixed::of_text),
            false => label.extract(),
        });
        let labels = labels.collect::<PyResult<Vec<_>>>()?;
        let labels: Vec<&[u8]> = labels.iter().map(|label| &**label).collect();
        call::quick(|| self.0.derive(&labels)).map(Self)
    }

    /// The algorithm of the key that seals.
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

    /// How much longer a message under the current key is than its plaintext, in bytes.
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

    /// Encrypt under the current key, as text that is safe in a URL, a cookie or a column.
    ///
    /// With `expires_in`, in seconds or as a timedelta, it opens only for that long. With
    /// `deterministic`, equal data gives an equal token, which shows anyone that the two are equal.
    #[pyo3(signature = (data, aad = Fixed::EMPTY, *, expires_in = None, deterministic = false))]
    #[pyo3(text_signature = "($self, data, aad=b'', *, expires_in=None, deterministic=False)")]
    fn seal_token<'py>(
        &self,
        py: Python<'py>,
        data: Input<'_>,
        aad: Fixed<'_>,
        expires_in: Option<Seconds>,
        deterministic: bool,
    ) -> PyResult<Bound<'py, PyString>> {
        tokens::seal(py, tokens::sealer(&self.0, expires_in, deterministic)?, &data, &aad)
    }

    /// Return the data in a result of `seal_token`.
    ///
    /// Raises DecryptionError if the token is not authentic, and ExpiredError if it is but its time
    /// is over.
    #[pyo3(signature = (token, aad = Fixed::EMPTY))]
    #[pyo3(text_signature = "($self, token, aad=b'')")]
    fn open_token<'py>(
        &self,
        token: &Bound<'py, PyAny>,
        aad: Fixed<'_>,
    ) -> PyResult<Bound<'py, PyBytes>> {
        tokens::open(&self.0, token, &aad)
    }

    /// Return the deterministic token of `data` under each key, in the order of `ids`.
    #[pyo3(signature = (data, aad = Fixed::EMPTY))]
    #[pyo3(text_signature = "($self, data, aad=b'')")]
    fn search_tokens<'py>(
        &self,
        py: Python<'py>,
        data: Input<'_>,
        aad: Fixed<'_>,
    ) -> PyResult<Vec<Bound<'py, PyString>>> {
        self.0.search_sealers().map(|sealer| tokens::seal(py, sealer, &data, &aad)).collect()
    }

    /// Return the `seal_token` of each value. `aads` gives each its own associated data.
    #[pyo3(signature = (
        values, aad = Fixed::EMPTY, *, aads = None, expires_in = None, deterministic = false
    ))]
    #[pyo3(
        text_signature = "($self, values, aad=b'', *, aads=None, expires_in=None, deterministic=False)"
    )]
    fn seal_token_many<'py>(
        &self,
        values: &Bound<'py, PyAny>,
        aad: Fixed<'_>,
        aads: Option<&Bound<'py, PyAny>>,
        expires_in: Option<Seconds>,
        deterministic: bool,
    ) -> PyResult<Bound<'py, PyList>> {
        let sealer = tokens::sealer(&self.0, expires_in, deterministic)?;
        tokens::seal_many(sealer, &Many { messages: values, aad, aads })
    }

    /// Open each token, or none. An error's `index` is the first that did not open.
    #[pyo3(signature = (tokens, aad = Fixed::EMPTY, *, aads = None))]
    #[pyo3(text_signature = "($self, tokens, aad=b'', *, aads=None)")]
    fn open_token_many<'py>(
        &self,
        tokens: &Bound<'py, PyAny>,
        aad: Fixed<'_>,
        aads: Option<&Bound<'py, PyAny>>,
    ) -> PyResult<Bound<'py, PyList>> {
        Many { messages: tokens, aad, aads }.run(Batch::OpenTokens(&self.0))
    }

    /// Return the `search_tokens` of each value, as a list of lists.
    #[pyo3(signature = (values, aad = Fixed::EMPTY, *, aads = None))]
    #[pyo3(text_signature = "($self, values, aad=b'', *, aads=None)")]
    fn search_tokens_many<'py>(
        &self,
        values: &Bound<'py, PyAny>,
        aad: Fixed<'_>,
        aads: Option<&Bound<'py, PyAny>>,
    ) -> PyResult<Bound<'py, PyList>> {
        tokens::search_many(&self.0, Many { messages: values, aad, aads })
    }

    /// Whether a message or a token names one of the ring's older keys. Only opening authenticates it.
    ///
    /// Raises DecryptionError for anything that no key of this ring could have sealed.
    fn stale(&self, sealed: &Bound<'_, PyAny>) -> PyResult<bool> {
        let sealed = Input::text(sealed.as_borrowed())?;
        call::quick(|| self.0.is_stale(sealed.source()))
    }

    fn __repr__(&self) -> String {
        format!("<chacha20blake3.Keyring ids={:?} current={}>", self.ids(), self.current())
    }

    fn __reduce__(this: &Bound<'_, Self>) -> PyResult<()> {
        call::refuse_pickling(this)
    }
}

/// Says which key had the wrong type.
fn of_key(py: Python<'_>, id: u32, error: PyErr) -> PyErr {
    match error.is_instance_of::<PyTypeError>(py) {
        true => PyTypeError::new_err(format!("key {id}: {}", error.value(py))),
        false => error,
    }
}
