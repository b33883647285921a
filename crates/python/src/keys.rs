//! `chacha20blake3.Identity`, and key files.

use bridge::file::parse_keys;
use chacha20blake3::file::{self, KeyFile};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyString};

use crate::call;
use crate::convert::{FilePath, format_named};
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

/// Return the public keys in a file that has one to a line, such as `authorized_keys`.
#[pyfunction]
pub(crate) fn load_recipients(py: Python<'_>, path: FilePath) -> PyResult<Vec<String>> {
    Ok(read_key_file(py, path, KeyFile::recipients)?.iter().map(ToString::to_string).collect())
}

/// Raise ValueError if `path` is the text of a key, which an error about the file would repeat.
#[pyfunction]
pub(crate) fn check_path(path: FilePath) -> PyResult<()> {
    call::quick(|| file::check_path(&path.0))
}

/// Reads a key file in steps, so that signal handlers run while a FIFO has nothing to read.
fn read_key_file<T: Send>(
    py: Python<'_>,
    path: FilePath,
    decode: impl FnOnce(KeyFile) -> chacha20blake3::Result<T> + Send,
) -> PyResult<T> {
    let mut file = call::slow(py, || KeyFile::open(path.0))?;
    while !call::slow(py, || file.advance())? {
        py.check_signals()?;
    }
    call::slow(py, || decode(file))
}

/// Only a passphrase makes this slow.
fn parse<T: Send>(
    py: Python<'_>,
    text: &str,
    passphrase: Option<&str>,
    decode: fn(KeyFile, Option<&str>) -> chacha20blake3::Result<T>,
) -> PyResult<T> {
    let work = || parse_keys(text.as_bytes(), |file| decode(file, passphrase));
    if passphrase.is_some() { call::slow(py, work) } else { call::quick(work) }
}

/// A secret key, which opens the files that were encrypted to its `recipient`, in either format.
///
/// It is an X25519 key, a post-quantum key or an SSH Ed25519 key.
#[pyclass(frozen, module = "chacha20blake3")]
pub(crate) struct Identity(pub chacha20blake3::Identity);

fn each(identities: Vec<chacha20blake3::Identity>) -> Vec<Identity> {
    identities.into_iter().map(Identity).collect()
}

#[pymethods]
impl Identity {
    /// Return a new identity. With `pq` it resists a quantum computer; `format` is its spelling.
    #[staticmethod]
    #[pyo3(signature = (*, pq = false, format = "ccb3"))]
    fn generate(pq: bool, format: &str) -> PyResult<Self> {
        let generate = match pq {
            true => chacha20blake3::Identity::generate_post_quantum,
            false => chacha20blake3::Identity::generate,
        };
        Self(call::quick(generate)?).spelled_for(format)
    }

    /// Return the one identity in a file of ours or of age's, or in an OpenSSH private key file.
    ///
    /// `passphrase` is for a file that is locked with one.
    #[staticmethod]
    #[pyo3(signature = (path, *, passphrase = None))]
    fn load(py: Python<'_>, path: FilePath, passphrase: Option<&str>) -> PyResult<Self> {
        read_key_file(py, path, |file| file.identity(passphrase)).map(Self)
    }

    /// Like `load`, for a file that may hold several.
    #[staticmethod]
    #[pyo3(signature = (path, *, passphrase = None))]
    fn load_all(py: Python<'_>, path: FilePath, passphrase: Option<&str>) -> PyResult<Vec<Self>> {
        read_key_file(py, path, |file| file.identities(passphrase)).map(each)
    }

    /// Like `load`, for text. Raises ValueError if it is mistyped or is no identity.
    #[staticmethod]
    #[pyo3(signature = (text, *, passphrase = None))]
    fn parse(py: Python<'_>, text: &str, passphrase: Option<&str>) -> PyResult<Self> {
        parse(py, text, passphrase, KeyFile::identity).map(Self)
    }

    /// Like `parse`, for text that may hold several.
    #[staticmethod]
    #[pyo3(signature = (text, *, passphrase = None))]
    fn parse_all(py: Python<'_>, text: &str, passphrase: Option<&str>) -> PyResult<Vec<Self>> {
        parse(py, text, passphrase, KeyFile::identities).map(each)
    }

    /// Return the same key, whose text and recipient are as "ccb3" or "age" spells them.
    fn spelled_for(&self, format: &str) -> PyResult<Self> {
        Ok(Self(self.0.clone().spelled_for(format_named(format)?)))
    }

    /// Write it to a new file that only its owner can read. An existing file is an error.
    fn save(&self, py: Python<'_>, path: FilePath) -> PyResult<()> {
        call::slow(py, || self.0.save(path.0))
    }

    /// Return the secret key as text, without a passphrase.
    fn encode<'py>(&self, py: Python<'py>) -> Bound<'py, PyString> {
        PyString::new(py, &self.0.encode())
    }

    /// The public key, as text.
    #[getter]
    fn recipient(&self) -> String {
        self.0.recipient().to_string()
    }

    /// Whether it resists a quantum computer.
    #[getter]
    fn post_quantum(&self) -> bool {
        self.0.recipient().is_post_quantum()
    }

    fn __repr__(&self) -> String {
        let recipient = self.recipient();
        match self.post_quantum() {
            true => format!("<chacha20blake3.Identity of {recipient:.60}...>"),
            false => format!("<chacha20blake3.Identity of {recipient}>"),
        }
    }

    fn __reduce__(this: &Bound<'_, Self>) -> PyResult<()> {
        call::refuse_pickling(this)
    }
}
