//! The Arrays that `secrets.rb` makes of a caller's keywords, as the core's `Lock` and `Unlock`.

use chacha20blake3::file::{Lock, Unlock};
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
        let mut lock = Lock::new()
            .algorithm(convert::algorithm(ruby, algorithm)?)
            .aad(&convert::secret(ruby, aad)?);
        for key in keys {
            lock = lock.key(&convert::secret(ruby, RString::try_convert(key)?)?);
        }
        if let Some(passphrase) = passphrase {
            lock = lock.passphrase(&Zeroizing::new(passphrase.to_string()?));
        }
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
        let mut unlock = Unlock::new().aad(&convert::secret(ruby, aad)?);
        for key in keys {
            unlock = unlock.key(&convert::secret(ruby, RString::try_convert(key)?)?);
        }
        if let Some(passphrase) = passphrase {
            unlock = unlock.passphrase(&Zeroizing::new(passphrase.to_string()?));
        }
        for identity in identities {
            unlock = unlock.identity(&<&Identity>::try_convert(identity)?.0);
        }
        error::call(ruby, || unlock.check())?;
        Ok(Self { inner: unlock, has_passphrase: passphrase.is_some() })
    }
}
