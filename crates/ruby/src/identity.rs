//! `ChaCha20Blake3::Identity`.

use std::path::PathBuf;

use bridge::file::parse_keys;
use chacha20blake3::file::KeyFile;
use magnus::prelude::*;
use magnus::typed_data::Obj;
use magnus::{Error, RArray, RClass, RModule, RString, Ruby, TypedData, method};

use crate::convert::{self, frozen};
use crate::error::{self, CoreResult};
use crate::opening::read_key_file;
use crate::vm::{self, Receiver};

#[magnus::wrap(class = "ChaCha20Blake3::Identity", free_immediately, frozen_shareable, size)]
pub(crate) struct Identity(pub(crate) chacha20blake3::Identity);

type This = Receiver<Identity>;

pub(crate) fn init(ruby: &Ruby, module: RModule) -> Result<(), Error> {
    let class = module.define_class("Identity", ruby.class_object())?;
    let singleton = class.singleton_class()?;
    singleton.define_private_method("native_generate", method!(generate, 1))?;
    singleton.define_private_method("native_parse", method!(parse, 3))?;
    singleton.define_private_method("native_load", method!(load, 3))?;
    class.define_private_method("native_spelled_for", method!(spelled_for, 2))?;
    class.define_method(
        "post_quantum?",
        method!(|this: This| this.0.recipient().is_post_quantum(), 0),
    )?;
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

fn generate(ruby: &Ruby, class: RClass, post_quantum: bool) -> Result<Obj<Identity>, Error> {
    let generate = match post_quantum {
        true => chacha20blake3::Identity::generate_post_quantum,
        false => chacha20blake3::Identity::generate,
    };
    bridge::reserve_stack();
    Ok(wrap(ruby, class, error::call(ruby, generate)?))
}

/// Returns an Array, which has exactly one unless `several` are allowed.
fn parse(
    ruby: &Ruby,
    class: RClass,
    text: RString,
    passphrase: Option<RString>,
    several: bool,
) -> Result<RArray, Error> {
    let (text, decode) = (convert::secret(ruby, text)?, decoder(ruby, passphrase, several)?);
    let parse = || parse_keys(&text, decode);
    bridge::reserve_stack();
    let found =
        if passphrase.is_some() { vm::without_gvl(ruby, parse) } else { error::call(ruby, parse) };
    wrap_each(ruby, class, found?)
}

/// Like `parse`, for a file.
fn load(
    ruby: &Ruby,
    class: RClass,
    path: PathBuf,
    passphrase: Option<RString>,
    several: bool,
) -> Result<RArray, Error> {
    wrap_each(ruby, class, read_key_file(ruby, &path, decoder(ruby, passphrase, several)?)?)
}

type Identities = Vec<chacha20blake3::Identity>;

fn decoder(
    ruby: &Ruby,
    passphrase: Option<RString>,
    several: bool,
) -> Result<impl FnOnce(KeyFile) -> CoreResult<Identities> + Send + use<>, Error> {
    let passphrase = passphrase.map(|text| convert::secret(ruby, text)).transpose()?;
    Ok(move |file: KeyFile| {
        // `keywords.rb` has checked that it is UTF-8.
        let passphrase = passphrase.as_deref().map(String::from_utf8_lossy);
        match several {
            true => file.identities(passphrase.as_deref()),
            false => file.identity(passphrase.as_deref()).map(|identity| vec![identity]),
        }
    })
}

fn wrap_each(ruby: &Ruby, class: RClass, identities: Identities) -> Result<RArray, Error> {
    let array = ruby.ary_new();
    identities.into_iter().try_for_each(|identity| array.push(wrap(ruby, class, identity)))?;
    Ok(array)
}

fn spelled_for(
    ruby: &Ruby,
    this: This,
    class: RClass,
    format: RString,
) -> Result<Obj<Identity>, Error> {
    Ok(wrap(ruby, class, this.0.clone().spelled_for(convert::parse(ruby, format)?)))
}

fn encode(ruby: &Ruby, this: This) -> RString {
    frozen(ruby.str_new(&this.0.encode()))
}

fn save(ruby: &Ruby, this: This, path: PathBuf) -> Result<(), Error> {
    let identity = &this.0;
    vm::without_gvl(ruby, || identity.save(path))
}
