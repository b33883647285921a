//! The Arrays that `secrets.rb` makes of a caller's keywords, as the core's `Lock` and `Unlock`.

use chacha20blake3::file::{self, Lock, Unlock};
use magnus::{Error, RArray, RString, Ruby, TryConvert, Value};
use zeroize::Zeroizing;

use crate::error::{self, CoreResult};
use crate::identity::Identity;
use crate::{convert, vm};

/// A checked `Lock` or `Unlock`.
pub(super) struct Secrets<T> {
    inner: T,
    has_passphrase: bool,
}

impl<T: Send> Secrets<T> {
    pub fn into_inner(self) -> T {
        self.inner
    }

    /// Runs `work` on a header, which is long enough to release the GVL for only with Argon2.
    pub fn apply<U: Send>(
        self,
        ruby: &Ruby,
        work: impl FnOnce(T) -> CoreResult<U> + Send,
    ) -> Result<U, Error> {
        let work = || work(self.inner);
        if self.has_passphrase { vm::without_gvl(ruby, work) } else { error::call(ruby, work) }
    }
}

impl TryConvert for Secrets<Lock> {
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
        Ok(Self { inner: lock, has_passphrase: passphrase.is_some() })
    }
}

impl TryConvert for Secrets<Unlock> {
    fn try_convert(value: Value) -> Result<Self, Error> {
        let ruby = &Ruby::get_with(value);
        let (keys, passphrase, identities, aad) =
            <(RArray, Option<RString>, RArray, RString)>::try_convert(value)?;
        let mut unlock: Unlock = shared(ruby, keys, passphrase, aad)?;
        for identity in identities {
            unlock = unlock.identity(&<&Identity>::try_convert(identity)?.0);
        }
        error::call(ruby, || unlock.check())?;
        Ok(Self { inner: unlock, has_passphrase: passphrase.is_some() })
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
    if let Some(passphrase) = passphrase {
        secrets = secrets.passphrase(&Zeroizing::new(passphrase.to_string()?));
    }
    Ok(secrets)
}
