//! The functions behind `ChaCha20Blake3::Hazmat`.

mod x25519;

use chacha20blake3::Algorithm::ChaCha20Blake3;
use chacha20blake3::{Buffer, hazmat};
use magnus::prelude::*;
use magnus::{Error, Integer, RModule, RString, Ruby, function};

use crate::{convert, vm};

pub(crate) fn init(ruby: &Ruby, module: RModule) -> Result<(), Error> {
    x25519::init(ruby, module.define_module("Hazmat")?)?;
    let native = module.define_module("Native")?;
    native.define_singleton_method("chacha20", function!(chacha20, 4))?;
    native.define_singleton_method("poly1305", function!(poly1305, 2))
}

fn chacha20(
    ruby: &Ruby,
    key: RString,
    nonce: RString,
    data: RString,
    counter: Integer,
) -> Result<RString, Error> {
    let counter = convert::unsigned(ruby, "counter", counter)?;
    let (inputs, len) = ([key, nonce, data], vm::len(data));
    let (output, ()) = vm::write(ruby, ChaCha20Blake3, inputs, len, |[key, nonce, data], out| {
        hazmat::chacha20(key, nonce, counter, Buffer::new(data, out)?)
    })?;
    Ok(output)
}

fn poly1305(ruby: &Ruby, key: RString, data: RString) -> Result<RString, Error> {
    let tag = vm::read(ruby, [key, data], |[key, data]| hazmat::poly1305(key, data))?;
    Ok(ruby.str_from_slice(&tag))
}
