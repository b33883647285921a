//! `chacha20blake3.Identity`, key files, and the secrets that lock and unlock an encrypted file.

use chacha20blake3::file::{self, KeyFile};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyList, PyString, PyTuple};

use crate::call;
use crate::convert::{FilePath, Named};
use crate::interpreter::{Fixed, copy_to_bytes};

/// Write `key` as text to a new file that only its owner can read. An existing file is an error.
#[pyfunction]
pub(crate) fn save_key(py: Python<'_>, path: FilePath, key: Fixed<'_>) -> PyResult<()> {
    let key = &*key;
    call::slow(py, || file::save_key(path.0, key))
}

/// Return the key in a file that `save_key` or `ccb3 keygen` wrote.
#[pyfunction]
pub(crate) fn load_key(py: Python<'_>, path: FilePath) -> PyResult<Bound<'_, PyBytes>> {
    copy_to_bytes(py, &read_key_file(py, path, KeyFile::key)?)
}

/// Raise ValueError if `path` is the text of a key, which an error about the file would repeat.
#[pyfunction]
pub(crate) fn check_path(path: FilePath) -> PyResult<()> {
    call::quick(|| file::check_path(&path.0))
}

/// Takes signals while a FIFO is silent.
fn read_key_file<T>(
    py: Python<'_>,
    path: FilePath,
    decode: fn(KeyFile) -> chacha20blake3::Result<T>,
) -> PyResult<T> {
    let mut file = call::slow(py, || KeyFile::open(path.0))?;
    while !call::slow(py, || file.advance())? {
        py.check_signals()?;
    }
    call::quick(|| decode(file))
}

/// An X25519 secret key, which opens the files that were encrypted to its `recipient`.
#[pyclass(frozen, module = "chacha20blake3")]
pub(crate) struct Identity(chacha20blake3::Identity);

#[pymethods]
impl Identity {
    /// Return a new identity from the operating system's random generator.
    #[staticmethod]
    fn generate() -> PyResult<Self> {
        call::quick(chacha20blake3::Identity::generate).map(Self)
    }

    /// Return the identity in a file that `save` or `ccb3 keygen --identity` wrote.
    #[staticmethod]
    fn load(py: Python<'_>, path: FilePath) -> PyResult<Self> {
        read_key_file(py, path, |file| file.identity(None)).map(Self)
    }

    /// Undo `encode`. Raises ValueError if the text is mistyped or is no identity.
    #[staticmethod]
    fn parse(text: &str) -> PyResult<Self> {
        call::quick(|| text.parse()).map(Self)
    }

    /// Write it to a new file that only its owner can read. An existing file is an error.
    fn save(&self, py: Python<'_>, path: FilePath) -> PyResult<()> {
        call::slow(py, || self.0.save(path.0))
    }

    /// Return the secret key as one line of text with a checksum.
    fn encode<'py>(&self, py: Python<'py>) -> Bound<'py, PyString> {
        PyString::new(py, &self.0.encode())
    }

    /// The public key, as text.
    #[getter]
    fn recipient(&self) -> String {
        self.0.recipient().to_string()
    }

    fn __repr__(&self) -> String {
        format!("<chacha20blake3.Identity of {}>", self.0.recipient())
    }

    fn __reduce__(this: &Bound<'_, Self>) -> PyResult<()> {
        call::refuse_pickling(this)
    }
}

/// The values of an argument that may be `None`, one value, or a list or tuple of them.
fn each<'py>(argument: &Bound<'py, PyAny>) -> PyResult<Vec<Bound<'py, PyAny>>> {
    if argument.is_instance_of::<PyList>() || argument.is_instance_of::<PyTuple>() {
        return argument.extract();
    }
    Ok(Vec::from_iter((!argument.is_none()).then(|| argument.clone())))
}

fn shared<Purpose: Default>(
    key: &Bound<'_, PyAny>,
    passphrase: Option<&str>,
    aad: &[u8],
) -> PyResult<file::Secrets<Purpose>> {
    let mut secrets = file::Secrets::new().aad(aad);
    for key in each(key)? {
        secrets = secrets.key(&key.extract::<Fixed<'_>>()?);
    }
    if let Some(passphrase) = passphrase {
        secrets = secrets.passphrase(passphrase);
    }
    Ok(secrets)
}

/// Who can open a new file, and how it is encrypted.
#[pyclass(frozen, module = "chacha20blake3._native")]
pub(crate) struct Lock(pub file::Lock);

#[pymethods]
impl Lock {
    #[new]
    fn new(
        key: &Bound<'_, PyAny>,
        passphrase: Option<&str>,
        recipients: &Bound<'_, PyAny>,
        aad: Fixed<'_>,
        algorithm: Option<Named>,
    ) -> PyResult<Self> {
        let mut lock = shared(key, passphrase, &aad)?.algorithm(algorithm.unwrap_or_default().0);
        for recipient in each(recipients)? {
            lock = lock.recipient(recipient.extract::<&str>()?.parse().map_err(call::exception)?);
        }
        call::quick(|| lock.check())?;
        Ok(Self(lock))
    }
}

/// The secret to open a file with.
#[pyclass(frozen, module = "chacha20blake3._native")]
pub(crate) struct Unlock(pub file::Unlock);

#[pymethods]
impl Unlock {
    #[new]
    fn new(
        key: &Bound<'_, PyAny>,
        passphrase: Option<&str>,
        identity: &Bound<'_, PyAny>,
        aad: Fixed<'_>,
    ) -> PyResult<Self> {
        let mut unlock: file::Unlock = shared(key, passphrase, &aad)?;
        for identity in each(identity)? {
            unlock = unlock.identity(&identity.cast::<Identity>()?.get().0);
        }
        call::quick(|| unlock.check())?;
        Ok(Self(unlock))
    }
}
