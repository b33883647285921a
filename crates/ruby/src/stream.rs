//! `ChaCha20Blake3::Stream`.

use chacha20blake3::Algorithm::ChaCha20Blake3;
use chacha20blake3::TAG_SIZE;
use magnus::prelude::*;
use magnus::typed_data::Obj;
use magnus::{Error, RClass, RModule, RString, Ruby, TypedData, method};

use crate::vm::{self, Label, Receiver};

#[magnus::wrap(class = "ChaCha20Blake3::Stream", free_immediately, frozen_shareable, size)]
pub(crate) struct Stream(pub chacha20blake3::Stream);

type This = Receiver<Stream>;

pub(crate) fn init(ruby: &Ruby, module: RModule) -> Result<(), Error> {
    let class = module.define_class("Stream", ruby.class_object())?;
    class.singleton_class()?.define_private_method("native_new", method!(new, 2))?;
    class.define_method("message_index", method!(|this: This| this.0.message_index(), 0))?;
    class.define_private_method("native_encrypt", method!(encrypt, 3))?;
    class.define_private_method("native_decrypt", method!(decrypt, 4))?;
    // Forces magnus's lazy lookup of the class, for the reason given at `error::init`.
    Stream::class(ruby);
    Ok(())
}

fn new(ruby: &Ruby, class: RClass, key: RString, nonce: RString) -> Result<Obj<Stream>, Error> {
    let stream =
        vm::read(ruby, [key, nonce], |[key, nonce]| chacha20blake3::Stream::new(key, nonce))?;
    let object = ruby.obj_wrap_as(Stream(stream), class);
    key.freeze();
    nonce.freeze();
    object.freeze();
    Ok(object)
}

fn encrypt(
    ruby: &Ruby,
    this: This,
    plaintext: RString,
    aad: RString,
    into: Option<RString>,
) -> Result<RString, Error> {
    let stream = &this.0;
    let len = vm::len(plaintext) + TAG_SIZE;
    vm::write_to(ruby, into, ChaCha20Blake3, [plaintext, aad], len, |[plaintext, aad], out| {
        stream.encrypt_into(plaintext, aad, out)
    })
}

fn decrypt(
    ruby: &Ruby,
    this: This,
    ciphertext: RString,
    aad: RString,
    label: Label,
    into: Option<RString>,
) -> Result<RString, Error> {
    let (stream, inputs) = (&this.0, [ciphertext, aad]);
    let plaintext = if into.is_none() {
        vm::decrypt(ruby, ChaCha20Blake3, stream, inputs, |stream, [ciphertext, aad]| {
            stream.begin_decrypt(ciphertext, aad)
        })
    } else {
        let len = vm::len(ciphertext).saturating_sub(TAG_SIZE);
        vm::write_to(ruby, into, ChaCha20Blake3, inputs, len, |[ciphertext, aad], out| {
            stream.decrypt_into(ciphertext, aad, out)
        })
    };
    Ok(label.put_on(plaintext?))
}
