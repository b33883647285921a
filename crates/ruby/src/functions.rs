//! `ChaCha20Blake3::Native`: the functions behind the module's own methods.

use std::path::PathBuf;

use chacha20blake3::file;
use magnus::prelude::*;
use magnus::{Error, Integer, RModule, RString, Ruby, function};

use crate::convert::{self, frozen, unsigned};
use crate::opening::read_key_file;
use crate::{error, vm};

pub(crate) fn init(ruby: &Ruby, module: RModule) -> Result<(), Error> {
    let native = module.define_module("Native")?;
    native.const_set("VERSION", frozen(ruby.str_new(chacha20blake3::VERSION)))?;
    native.define_singleton_method("generate_key", function!(generate_key, 1))?;
    native.define_singleton_method("generate_nonce", function!(generate_nonce, 1))?;
    native.define_singleton_method("derive_key", function!(derive_key, 3))?;
    native.define_singleton_method("encode_key", function!(encode_key, 1))?;
    native.define_singleton_method("decode_key", function!(decode_key, 1))?;
    native.define_singleton_method("save_key", function!(save_key, 2))?;
    native.define_singleton_method("load_key", function!(load_key, 1))?;
    native.define_singleton_method("load_recipients", function!(load_recipients, 1))?;
    native.define_singleton_method("backend", function!(backend, 0))?;
    native.define_singleton_method("threads", function!(threads, 0))?;
    native.define_singleton_method("threads=", function!(set_threads, 1))
}

fn generate_key(ruby: &Ruby, algorithm: RString) -> Result<RString, Error> {
    let algorithm = convert::algorithm(ruby, algorithm)?;
    let key = error::call(ruby, || algorithm.generate_key())?;
    Ok(frozen(ruby.str_from_slice(&key)))
}

fn generate_nonce(ruby: &Ruby, algorithm: RString) -> Result<RString, Error> {
    let algorithm = convert::algorithm(ruby, algorithm)?;
    let nonce = error::call(ruby, || algorithm.generate_nonce())?;
    Ok(frozen(ruby.str_from_slice(&nonce)))
}

fn derive_key(
    ruby: &Ruby,
    context: RString,
    material: RString,
    length: Integer,
) -> Result<RString, Error> {
    let length = unsigned(ruby, "length", length)?;
    let key = vm::read(ruby, [context, material], |[context, material]| {
        let Ok(context) = str::from_utf8(context) else { return Ok(None) };
        chacha20blake3::derive_key(context, material, length).map(Some)
    })?
    .ok_or_else(|| convert::bad_context(ruby))?;
    Ok(frozen(ruby.str_from_slice(&key)))
}

fn encode_key(ruby: &Ruby, key: RString) -> Result<RString, Error> {
    let text = vm::read(ruby, [key], |[key]| chacha20blake3::encode_key(key))?;
    Ok(frozen(ruby.str_new(&text)))
}

fn decode_key(ruby: &Ruby, text: RString) -> Result<RString, Error> {
    let key = vm::read(ruby, [text], |[text]| {
        chacha20blake3::decode_key(&String::from_utf8_lossy(text))
    })?;
    Ok(frozen(ruby.str_from_slice(&key)))
}

fn save_key(ruby: &Ruby, path: PathBuf, key: RString) -> Result<(), Error> {
    let key = convert::secret(ruby, key)?;
    vm::without_gvl(ruby, || file::save_key(path, &key))
}

fn load_key(ruby: &Ruby, path: PathBuf) -> Result<RString, Error> {
    let key = read_key_file(ruby, &path, file::KeyFile::key)?;
    Ok(frozen(ruby.str_from_slice(&key)))
}

fn load_recipients(ruby: &Ruby, path: PathBuf) -> Result<Vec<String>, Error> {
    let recipients = read_key_file(ruby, &path, file::KeyFile::recipients)?;
    Ok(recipients.iter().map(ToString::to_string).collect())
}

fn backend(ruby: &Ruby) -> Result<&'static str, Error> {
    Ok(error::call(ruby, chacha20blake3::backend)?.name())
}

fn threads(ruby: &Ruby) -> Result<usize, Error> {
    error::call(ruby, chacha20blake3::threads)
}

fn set_threads(ruby: &Ruby, threads: Integer) -> Result<(), Error> {
    let threads = unsigned(ruby, "threads", threads)?;
    error::call(ruby, || chacha20blake3::set_threads(threads))
}
