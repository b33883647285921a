//! `ChaCha20Blake3::Sealing`: `seal`, `open` and their batches, for `Cipher` and `Keyring` alike.

use bridge::Sealer;
use bridge::batch::Batch;
use magnus::{Error, Module, RArray, RModule, RString, Ruby, TryConvert, Value, method};

use crate::cipher::Cipher;
use crate::error;
use crate::keyring::Keyring;
use crate::vm::{self, Label, Messages, Receiver};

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
    sealing.define_private_method("native_seal", method!(seal, 3))?;
    sealing.define_private_method("native_open", method!(open, 4))?;
    sealing.define_private_method("native_seal_many", method!(seal_many, 3))?;
    sealing.define_private_method("native_open_many", method!(open_many, 3))
}

fn seal(
    ruby: &Ruby,
    this: This,
    plaintext: RString,
    aad: RString,
    into: Option<RString>,
) -> Result<RString, Error> {
    let keys = this.keys();
    let len = keys.sealed_len(vm::len(plaintext));
    vm::write_to(ruby, into, keys.algorithm(), [plaintext, aad], len, |[plaintext, aad], out| {
        keys.seal_into(plaintext.into(), aad, out)
    })
}

fn open(
    ruby: &Ruby,
    this: This,
    sealed: RString,
    aad: RString,
    label: Label,
    into: Option<RString>,
) -> Result<RString, Error> {
    let (keys, inputs) = (this.keys(), [sealed, aad]);
    let (algorithm, len) =
        (keys.algorithm(), vm::measure(sealed, |sealed| keys.opened_len(sealed)));
    // Checking the tag first means that no String is allocated for a forged message. A short
    // plaintext gains nothing from that, because it is written on the stack.
    let plaintext = if into.is_none() && len >= vm::IMMOVABLE_FROM {
        vm::decrypt(ruby, algorithm, &keys, inputs, |keys, [sealed, aad]| {
            keys.begin_open(sealed, aad)
        })
    } else {
        vm::write_to(ruby, into, algorithm, inputs, len, |[sealed, aad], out| {
            keys.open_into(sealed.into(), aad, out)
        })
    };
    Ok(label.put_on(plaintext?))
}

fn seal_many(
    ruby: &Ruby,
    this: This,
    plaintexts: RArray,
    aad: RString,
    aads: Option<RArray>,
) -> Result<RArray, Error> {
    run(ruby, Batch::Seal(this.keys()), plaintexts, aad, aads)
}

fn open_many(
    ruby: &Ruby,
    this: This,
    sealed: RArray,
    aad: RString,
    aads: Option<RArray>,
) -> Result<RArray, Error> {
    run(ruby, Batch::Open(this.keys()), sealed, aad, aads)
}

pub(crate) fn run(
    ruby: &Ruby,
    batch: Batch<'_>,
    inputs: RArray,
    aad: RString,
    aads: Option<RArray>,
) -> Result<RArray, Error> {
    let checked = batch.check(inputs.len(), vm::len(aad), aads.map(RArray::len));
    checked.map_err(|failure| error::exception(ruby, failure))?;
    let messages =
        Messages::new(ruby, inputs, aads.unwrap_or_else(|| ruby.ary_new_from_values(&[aad])))?;
    while !messages.is_done() {
        messages.step(ruby, batch)?;
        ruby.thread_check_ints()?;
    }
    Ok(messages.results())
}
