//! `ChaCha20Blake3::Identity`.

use std::path::PathBuf;

use magnus::prelude::*;
use magnus::typed_data::Obj;
use magnus::{Error, RClass, RModule, RString, Ruby, TypedData, method};

use crate::convert::{self, frozen};
use crate::error;
use crate::opening::read_key_file;
use crate::vm::{self, Receiver};

#[magnus::wrap(class = "ChaCha20Blake3::Identity", free_immediately, frozen_shareable, size)]
pub(crate) struct Identity(pub(crate) chacha20blake3::Identity);

type This = Receiver<Identity>;

pub(crate) fn init(ruby: &Ruby, module: RModule) -> Result<(), Error> {
    let class = module.define_class("Identity", ruby.class_object())?;
    let singleton = class.singleton_class()?;
    singleton.define_private_method("native_generate", method!(generate, 0))?;
    singleton.define_private_method("native_parse", method!(parse, 1))?;
    singleton.define_private_method("native_load", method!(load, 1))?;
    class.define_method("recipient", method!(|this: This| this.0.recipient().to_string(), 0))?;
    class.define_private_method("native_encode", method!(encode, 0))?;
    class.define_private_method("native_save", method!(save, 1))?;
    // Forces magnus's lazy lookup of the class, for the reason given at `error::init`.
    Identity::class(ruby);
    Ok(())
}

fn wrap(ruby: &Ruby, class: RClass, identity: chacha20blake3::Identity) -> Obj<Identity> {
    frozen(ruby.obj_wrap_as(Identity(identity), class))
}

fn generate(ruby: &Ruby, class: RClass) -> Result<Obj<Identity>, Error> {
    Ok(wrap(ruby, class, error::call(ruby, chacha20blake3::Identity::generate)?))
}

fn parse(ruby: &Ruby, class: RClass, text: RString) -> Result<Obj<Identity>, Error> {
    Ok(wrap(ruby, class, convert::parse(ruby, text)?))
}

fn load(ruby: &Ruby, class: RClass, path: PathBuf) -> Result<Obj<Identity>, Error> {
    Ok(wrap(ruby, class, read_key_file(ruby, &path, |file| file.identity(None))?))
}

fn encode(ruby: &Ruby, this: This) -> RString {
    frozen(ruby.str_new(&this.0.encode()))
}

fn save(ruby: &Ruby, this: This, path: PathBuf) -> Result<(), Error> {
    let identity = &this.0;
    vm::without_gvl(ruby, || identity.save(path))
}
