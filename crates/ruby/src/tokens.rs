//! `ChaCha20Blake3::Tokens`, which `Keyring` includes.

use bridge::batch::Batch;
use chacha20blake3::Algorithm::ChaCha20Blake3;
use chacha20blake3::internal::TokenSealer;
use magnus::{Error, Module, Object, RArray, RModule, RString, Ruby, function, method};

use crate::error;
use crate::keyring::Keyring;
use crate::sealing::run;
use crate::vm::{self, Label, Receiver};

type This = Receiver<Keyring>;

pub(crate) fn init(module: RModule) -> Result<(), Error> {
    let tokens = module.define_module("Tokens")?;
    tokens.define_private_method("native_seal_token", method!(seal_token, 4))?;
    tokens.define_private_method("native_open_token", method!(open_token, 3))?;
    tokens.define_private_method("native_search_tokens", method!(search_tokens, 2))?;
    tokens.define_private_method("native_seal_token_many", method!(seal_token_many, 5))?;
    tokens.define_private_method("native_open_token_many", method!(open_token_many, 3))?;
    tokens.define_private_method("native_tokens_by_key", method!(tokens_by_key, 3))?;
    module.define_module("Native")?.define_singleton_method("token?", function!(is_token, 1))
}

#[inline]
fn sealer<'k>(
    ruby: &Ruby,
    this: &'k This,
    expires_in: Option<f64>,
    deterministic: bool,
) -> Result<TokenSealer<'k>, Error> {
    bridge::token_sealer(&this.0, expires_in, deterministic)
        .map_err(|failure| error::exception(ruby, failure))
}

/// The token is labelled as UTF-8, because a database driver would take a BINARY String for a blob.
#[inline]
fn seal(
    ruby: &Ruby,
    sealer: TokenSealer<'_>,
    data: RString,
    aad: RString,
) -> Result<RString, Error> {
    let len = sealer.token_len(vm::len(data));
    let token = vm::write_to(ruby, None, ChaCha20Blake3, [data, aad], len, |[data, aad], out| {
        sealer.seal_into(data.into(), aad, out)
    })?;
    Ok(Label::UTF_8.put_on(token))
}

fn seal_token(
    ruby: &Ruby,
    this: This,
    data: RString,
    aad: RString,
    expires_in: Option<f64>,
    deterministic: bool,
) -> Result<RString, Error> {
    seal(ruby, sealer(ruby, &this, expires_in, deterministic)?, data, aad)
}

fn open_token(
    ruby: &Ruby,
    this: This,
    token: RString,
    aad: RString,
    label: Label,
) -> Result<RString, Error> {
    let (ring, len) = (&this.0, vm::measure(token, chacha20blake3::Keyring::token_data_len));
    let data = vm::write_to(ruby, None, ChaCha20Blake3, [token, aad], len, |[token, aad], out| {
        ring.open_token_into(token.into(), aad, out)
    })?;
    Ok(label.put_on(data))
}

fn search_tokens(ruby: &Ruby, this: This, data: RString, aad: RString) -> Result<RArray, Error> {
    let tokens = ruby.ary_new();
    this.0.search_sealers().try_for_each(|sealer| tokens.push(seal(ruby, sealer, data, aad)?))?;
    Ok(tokens)
}

fn seal_token_many(
    ruby: &Ruby,
    this: This,
    values: RArray,
    aad: RString,
    aads: Option<RArray>,
    expires_in: Option<f64>,
    deterministic: bool,
) -> Result<RArray, Error> {
    run(ruby, Batch::SealTokens(sealer(ruby, &this, expires_in, deterministic)?), values, aad, aads)
}

fn open_token_many(
    ruby: &Ruby,
    this: This,
    tokens: RArray,
    aad: RString,
    aads: Option<RArray>,
) -> Result<RArray, Error> {
    run(ruby, Batch::OpenTokens(&this.0), tokens, aad, aads)
}

/// For each key, the deterministic tokens of all the values.
fn tokens_by_key(
    ruby: &Ruby,
    this: This,
    values: RArray,
    aad: RString,
    aads: Option<RArray>,
) -> Result<RArray, Error> {
    let lists = ruby.ary_new();
    for sealer in this.0.search_sealers() {
        lists.push(run(ruby, Batch::SealTokens(sealer), values, aad, aads)?)?;
    }
    Ok(lists)
}

fn is_token(ruby: &Ruby, text: RString) -> Result<bool, Error> {
    vm::read(ruby, [text], |[text]| Ok(chacha20blake3::is_token(text)))
}
