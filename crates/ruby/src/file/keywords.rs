//! The Arrays that `keywords.rb` makes of a caller's keywords, as the core's `Lock` and `Unlock`.

use chacha20blake3::file::{self, Lock, Unlock};
use magnus::{Error, Integer, RArray, RString, Ruby, TryConvert, Value};

use crate::convert;
use crate::error;
use crate::identity::Identity;
use crate::keyring::Keyring;
use crate::vm::Receiver;

/// `algorithm:`, `format:`, `armor:` and `chunk_size:`.
type Layout = (Option<RString>, Option<RString>, Option<bool>, Option<Integer>);

/// A checked `Lock` or `Unlock`.
pub(super) struct Checked<T>(pub T);

impl TryConvert for Checked<Lock> {
    fn try_convert(value: Value) -> Result<Self, Error> {
        let ruby = &Ruby::get_with(value);
        let (keys, passphrase, recipients, aad, layout) =
            <(RArray, Option<RString>, RArray, RString, Layout)>::try_convert(value)?;
        // A post-quantum key needs much stack, both here and in the call that takes this argument.
        bridge::reserve_stack();
        let mut lock = shared(ruby, keys, passphrase, aad, Lock::keyring)?;
        lock = laid_out(ruby, lock, layout)?;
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
        let mut unlock = shared(ruby, keys, passphrase, aad, Unlock::keyring)?;
        for identity in identities {
            unlock = unlock.identity(&<&Identity>::try_convert(identity)?.0);
        }
        error::call(ruby, || unlock.check())?;
        Ok(Self(unlock))
    }
}

fn laid_out(ruby: &Ruby, mut lock: Lock, layout: Layout) -> Result<Lock, Error> {
    let (algorithm, format, armor, chunk_size) = layout;
    if let Some(name) = algorithm {
        lock = lock.algorithm(convert::algorithm(ruby, name)?);
    }
    if let Some(name) = format {
        lock = lock.format(convert::parse(ruby, name)?);
    }
    if let Some(armor) = armor {
        lock = lock.armor(armor);
    }
    if let Some(size) = chunk_size {
        lock = lock.chunk_size(convert::unsigned(ruby, "chunk_size", size)?);
    }
    Ok(lock)
}

fn shared<Purpose: Default>(
    ruby: &Ruby,
    keys: RArray,
    passphrase: Option<RString>,
    aad: RString,
    add_ring: fn(file::Secrets<Purpose>, &chacha20blake3::Keyring) -> file::Secrets<Purpose>,
) -> Result<file::Secrets<Purpose>, Error> {
    let mut secrets = file::Secrets::new().aad(&convert::secret(ruby, aad)?);
    for key in keys {
        secrets = match Receiver::<Keyring>::from_value(key) {
            Some(ring) => add_ring(secrets, &ring.0),
            None => secrets.key(&convert::secret(ruby, RString::try_convert(key)?)?),
        };
    }
    // `keywords.rb` has checked that it is UTF-8.
    if let Some(passphrase) = passphrase {
        secrets = secrets.passphrase(&String::from_utf8_lossy(&convert::secret(ruby, passphrase)?));
    }
    Ok(secrets)
}
