//! `ChaCha20Blake3::Sealing`: `seal`, `open` and their batches, for `Cipher` and `Keyring` alike.

use chacha20blake3::{Error as CoreError, Item, Sealer};
use magnus::{Error, Module, RArray, RModule, RString, Ruby, TryConvert, Value, method};

use crate::cipher::Cipher;
use crate::error::{self, CoreResult};
use crate::keyring::Keyring;
use crate::vm::{self, Batch, Receiver};

enum This {
    Cipher(Receiver<Cipher>),
    Keyring(Receiver<Keyring>),
}

impl TryConvert for This {
    #[inline]
    fn try_convert(value: Value) -> Result<Self, Error> {
        match Receiver::from_value(value) {
            Some(cipher) => Ok(Self::Cipher(cipher)),
            None => Receiver::try_convert(value).map(Self::Keyring),
        }
    }
}

impl This {
    #[inline]
    fn keys(&self) -> Sealer<'_> {
        match self {
            Self::Cipher(cipher) => Sealer::Cipher(&cipher.0),
            Self::Keyring(ring) => Sealer::Keyring(&ring.0),
        }
    }
}

pub(crate) fn init(module: RModule) -> Result<(), Error> {
    let sealing = module.define_module("Sealing")?;
    sealing.define_private_method("native_seal", method!(seal, 2))?;
    sealing.define_private_method("native_open", method!(open, 2))?;
    sealing.define_private_method("native_seal_many", method!(seal_many, 3))?;
    sealing.define_private_method("native_open_many", method!(open_many, 3))
}

fn seal(ruby: &Ruby, this: This, plaintext: RString, aad: RString) -> Result<RString, Error> {
    let keys = this.keys();
    let len = keys.sealed_len(vm::len(plaintext));
    let (sealed, _) = vm::write(ruby, [plaintext, aad], len, |[plaintext, aad], out| {
        keys.seal_into(plaintext, aad, out)
    })?;
    Ok(sealed)
}

fn open(ruby: &Ruby, this: This, sealed: RString, aad: RString) -> Result<RString, Error> {
    vm::decrypt(ruby, &this.keys(), [sealed, aad], |keys, [sealed, aad]| {
        keys.begin_open(sealed, aad)
    })
}

fn seal_many(
    ruby: &Ruby,
    this: This,
    plaintexts: RArray,
    aad: RString,
    aads: Option<RArray>,
) -> Result<RArray, Error> {
    let keys = this.keys();
    run(ruby, plaintexts, aad, aads, |len| keys.sealed_len(len), |items| keys.seal_many_into(items))
}

fn open_many(
    ruby: &Ruby,
    this: This,
    sealed: RArray,
    aad: RString,
    aads: Option<RArray>,
) -> Result<RArray, Error> {
    let keys = this.keys();
    run(ruby, sealed, aad, aads, |len| keys.opened_len(len), |items| keys.open_many_into(items))
}

fn run(
    ruby: &Ruby,
    inputs: RArray,
    aad: RString,
    aads: Option<RArray>,
    output_len: impl Fn(usize) -> usize,
    work: impl Fn(&mut [Item<'_>]) -> CoreResult<()> + Sync,
) -> Result<RArray, Error> {
    if let Some(aads) = aads {
        if vm::len(aad) != 0 {
            return Err(Error::new(ruby.exception_arg_error(), "give aad or aads, not both"));
        }
        let (messages, actual) = (inputs.len(), aads.len());
        if messages != actual {
            return error::call(ruby, || Err(CoreError::AadCount { messages, actual }));
        }
    }
    let batch = Batch::new(ruby, inputs, aads.unwrap_or_else(|| ruby.ary_new_from_values(&[aad])))?;
    // An algorithm that cannot seal says so even to an empty batch.
    if batch.next().is_none() {
        error::call(ruby, || work(&mut []))?;
    }
    while let Some(first) = batch.next() {
        batch.step(ruby, &output_len, |items| {
            work(items).map_err(|error| match error {
                CoreError::Batch { index, cause } => {
                    CoreError::Batch { index: first + index, cause }
                }
                error => error,
            })
        })?;
        ruby.thread_check_ints()?;
    }
    Ok(batch.results())
}
