//! The Arrays that `keywords.rb` makes of a caller's keywords, as the core's `Lock` and `Unlock`.

use chacha20blake3::file::{self, Lock, Unlock};
use magnus::{Error, RArray, RString, Ruby, TryConvert, Value};

use crate::convert;
use crate::error;
use crate::identity::Identity;

/// A checked `Lock` or `Unlock`.
pub(super) struct Checked<T>(pub T);

impl TryConvert for Checked<Lock> {
    fn try_convert(value: Value) -> Result<Self, Error> {
        let ruby = &Ruby::get_with(value);
        let (keys, passphrase, recipients, aad, algorithm) =
            <(RArray, Option<RString>, RArray, RString, RString)>::try_convert(value)?;
        let algorithm = convert::algorithm(ruby, algorithm)?;
        let mut lock: Lock = shared(ruby, keys, passphrase, aad)?;
        lock = lock.algorithm(algorithm);
        for recipient in recipients {
            lock = lock.recipient(convert::parse(ruby, RString::try_convert(recipient)?)?);
        }
        error::call(ruby, || lock.check())?;
        Ok(Self(lock))
    }
}

impl TryConvert for Checked<Unlock> {
    fn try_convert(value: Value) -> Result<Self, Error> {
        let ruby = &Ruby::get_with(value);
        let (keys, passphrase, identities, aad) =
            <(RArray, Option<RString>, RArray, RString)>::try_convert(value)?;
        let mut unlock: Unlock = shared(ruby, keys, passphrase, aad)?;
        for identity in identities {
            unlock = unlock.identity(&<&Identity>::try_convert(identity)?.0);
        }
        error::call(ruby, || unlock.check())?;
        Ok(Self(unlock))
    }
}

fn shared<Purpose: Default>(
    ruby: &Ruby,
    keys: RArray,
    passphrase: Option<RString>,
    aad: RString,
) -> Result<file::Secrets<Purpose>, Error> {
    let mut secrets = file::Secrets::new().aad(&convert::secret(ruby, aad)?);
    for key in keys {
        secrets = secrets.key(&convert::secret(ruby, RString::try_convert(key)?)?);
    }
    // `keywords.rb` has checked that it is UTF-8.
    if let Some(passphrase) = passphrase {
        secrets = secrets.passphrase(&String::from_utf8_lossy(&convert::secret(ruby, passphrase)?));
    }
    Ok(secrets)
}
