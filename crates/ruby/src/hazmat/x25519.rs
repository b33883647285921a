//! `ChaCha20Blake3::Hazmat::X25519`.

use std::path::PathBuf;

use chacha20blake3::file::KeyFile;
use chacha20blake3::{Identity, Recipient};
use magnus::prelude::*;
use magnus::typed_data::Obj;
use magnus::{Error, RArray, RClass, RModule, RString, Ruby, TypedData, function, method};

use crate::convert::{self, frozen};
use crate::error;
use crate::opening::read_key_file;
use crate::vm::{self, Receiver};

#[magnus::wrap(class = "ChaCha20Blake3::Hazmat::X25519", free_immediately, frozen_shareable, size)]
struct X25519(Identity);

type This = Receiver<X25519>;

pub(super) fn init(ruby: &Ruby, hazmat: RModule) -> Result<(), Error> {
    let class = hazmat.define_class("X25519", ruby.class_object())?;
    let singleton = class.singleton_class()?;
    singleton.define_private_method("native_new", method!(new, 1))?;
    singleton.define_private_method("native_generate", method!(generate, 0))?;
    singleton.define_private_method("native_load", method!(load, 1))?;
    singleton.define_private_method("native_check_public", function!(check_public, 1))?;
    singleton.define_private_method("native_encode_public", function!(encode_public, 1))?;
    singleton.define_private_method("native_decode_public", function!(decode_public, 1))?;
    singleton.define_private_method("native_load_public", function!(load_public, 1))?;
    class.define_method("secret_key", method!(secret_key, 0))?;
    class.define_method("public_key", method!(public_key, 0))?;
    class.define_private_method("native_diffie_hellman", method!(diffie_hellman, 1))?;
    // Forces magnus's lazy lookup of the class, for the reason given at `error::init`.
    X25519::class(ruby);
    Ok(())
}

fn wrap(ruby: &Ruby, class: RClass, identity: Identity) -> Obj<X25519> {
    frozen(ruby.obj_wrap_as(X25519(identity), class))
}

fn key_string(ruby: &Ruby, bytes: &[u8]) -> RString {
    frozen(ruby.str_from_slice(bytes))
}

fn new(ruby: &Ruby, class: RClass, secret_key: RString) -> Result<Obj<X25519>, Error> {
    Ok(wrap(ruby, class, vm::peek(ruby, secret_key, Identity::from_bytes)?))
}

fn generate(ruby: &Ruby, class: RClass) -> Result<Obj<X25519>, Error> {
    Ok(wrap(ruby, class, error::call(ruby, Identity::generate)?))
}

fn load(ruby: &Ruby, class: RClass, path: PathBuf) -> Result<Obj<X25519>, Error> {
    let plain = |file: KeyFile| {
        let identity = file.identity(None)?;
        identity.recipient().as_x25519()?;
        Ok(identity)
    };
    Ok(wrap(ruby, class, read_key_file(ruby, &path, plain)?))
}

fn check_public(ruby: &Ruby, public_key: RString) -> Result<RString, Error> {
    Ok(key_string(ruby, vm::peek(ruby, public_key, Recipient::from_bytes)?.as_bytes()))
}

fn encode_public(ruby: &Ruby, public_key: RString) -> Result<String, Error> {
    Ok(vm::peek(ruby, public_key, Recipient::from_bytes)?.to_string())
}

fn decode_public(ruby: &Ruby, text: RString) -> Result<RString, Error> {
    let key = convert::parse::<Recipient>(ruby, text)?;
    Ok(key_string(ruby, error::call(ruby, || key.as_x25519())?))
}

fn load_public(ruby: &Ruby, path: PathBuf) -> Result<RArray, Error> {
    let keys = read_key_file(ruby, &path, KeyFile::recipients)?;
    let keys: Vec<_> = error::call(ruby, || keys.iter().map(Recipient::as_x25519).collect())?;
    Ok(ruby.ary_from_iter(keys.into_iter().map(|key| key_string(ruby, key))))
}

fn secret_key(ruby: &Ruby, this: This) -> RString {
    key_string(ruby, this.0.as_bytes())
}

fn public_key(ruby: &Ruby, this: This) -> RString {
    key_string(ruby, this.0.recipient().as_bytes())
}

fn diffie_hellman(ruby: &Ruby, this: This, peer: RString) -> Result<RString, Error> {
    let identity = &this.0;
    let shared =
        vm::peek(ruby, peer, |peer| identity.diffie_hellman(&Recipient::from_bytes(peer)?))?;
    Ok(key_string(ruby, &shared))
}
