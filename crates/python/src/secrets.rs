//! The secrets that lock and unlock an encrypted file.

use chacha20blake3::file;
use pyo3::prelude::*;
use pyo3::types::{PyList, PyTuple};

use crate::call;
use crate::convert::{Int, Named, format_named};
use crate::interpreter::Fixed;
use crate::keyring::Keyring;
use crate::keys::Identity;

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
    add_ring: fn(file::Secrets<Purpose>, &chacha20blake3::Keyring) -> file::Secrets<Purpose>,
) -> PyResult<file::Secrets<Purpose>> {
    let mut secrets = file::Secrets::new().aad(aad);
    for key in each(key)? {
        secrets = match key.cast::<Keyring>() {
            Ok(ring) => add_ring(secrets, &ring.get().0),
            Err(_) => secrets.key(&key.extract::<Fixed<'_>>()?),
        };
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
    #[expect(clippy::too_many_arguments, reason = "they are the options of `encrypt_file`")]
    fn new(
        key: &Bound<'_, PyAny>,
        passphrase: Option<&str>,
        recipients: &Bound<'_, PyAny>,
        aad: Fixed<'_>,
        algorithm: Option<Named>,
        format: Option<&str>,
        armor: Option<bool>,
        chunk_size: Option<Int>,
    ) -> PyResult<Self> {
        let mut lock = shared(key, passphrase, &aad, file::Lock::keyring)?;
        if let Some(Named(algorithm)) = algorithm {
            lock = lock.algorithm(algorithm);
        }
        if let Some(name) = format {
            lock = lock.format(format_named(name)?);
        }
        if let Some(armor) = armor {
            lock = lock.armor(armor);
        }
        if let Some(size) = chunk_size {
            lock = lock.chunk_size(size.get("chunk_size")?);
        }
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
        let mut unlock = shared(key, passphrase, &aad, file::Unlock::keyring)?;
        for identity in each(identity)? {
            unlock = unlock.identity(&identity.cast::<Identity>()?.get().0);
        }
        call::quick(|| unlock.check())?;
        Ok(Self(unlock))
    }
}
