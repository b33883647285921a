//! `ChaCha20Blake3::Cipher`.

use chacha20blake3::Buffer;
use magnus::prelude::*;
use magnus::typed_data::Obj;
use magnus::{Error, RClass, RModule, RString, Ruby, TypedData, method};

use crate::convert;
use crate::vm::{self, Label, Receiver};

#[magnus::wrap(class = "ChaCha20Blake3::Cipher", free_immediately, frozen_shareable, size)]
pub(crate) struct Cipher(pub chacha20blake3::Cipher);

type This = Receiver<Cipher>;

pub(crate) fn init(ruby: &Ruby, module: RModule) -> Result<(), Error> {
    let class = module.define_class("Cipher", ruby.class_object())?;
    class.singleton_class()?.define_private_method("native_new", method!(new, 2))?;
    class.define_method("algorithm", method!(|this: This| this.0.algorithm().name(), 0))?;
    class.define_method("key_size", method!(|this: This| this.0.key_size(), 0))?;
    class.define_method("nonce_size", method!(|this: This| this.0.nonce_size(), 0))?;
    class.define_method("tag_size", method!(|this: This| this.0.tag_size(), 0))?;
    class.define_private_method("native_encrypt", method!(encrypt, 4))?;
    class.define_private_method("native_decrypt", method!(decrypt, 5))?;
    class.define_private_method("native_encrypt_detached", method!(encrypt_detached, 3))?;
    class.define_private_method("native_decrypt_detached", method!(decrypt_detached, 5))?;
    // Forces magnus's lazy lookup of the class, for the reason given at `error::init`.
    Cipher::class(ruby);
    Ok(())
}

fn new(ruby: &Ruby, class: RClass, key: RString, algorithm: RString) -> Result<Obj<Cipher>, Error> {
    let algorithm = convert::algorithm(ruby, algorithm)?;
    let cipher =
        vm::read(ruby, [key], |[key]| chacha20blake3::Cipher::with_algorithm(algorithm, key))?;
    let object = ruby.obj_wrap_as(Cipher(cipher), class);
    key.freeze();
    object.freeze();
    Ok(object)
}

fn encrypt(
    ruby: &Ruby,
    this: This,
    nonce: RString,
    plaintext: RString,
    aad: RString,
    into: Option<RString>,
) -> Result<RString, Error> {
    let (cipher, inputs) = (&this.0, [nonce, plaintext, aad]);
    let len = vm::len(plaintext) + cipher.tag_size();
    vm::write_to(ruby, into, cipher.algorithm(), inputs, len, |[nonce, plaintext, aad], out| {
        cipher.encrypt_into(nonce, plaintext, aad, out)
    })
}

fn decrypt(
    ruby: &Ruby,
    this: This,
    nonce: RString,
    ciphertext: RString,
    aad: RString,
    label: Label,
    into: Option<RString>,
) -> Result<RString, Error> {
    let (cipher, inputs) = (&this.0, [nonce, ciphertext, aad]);
    let algorithm = cipher.algorithm();
    let len = vm::len(ciphertext).saturating_sub(cipher.tag_size());
    // As in `open`.
    let plaintext = if into.is_none() && len >= vm::IMMOVABLE_FROM {
        vm::decrypt(ruby, algorithm, cipher, inputs, |cipher, [nonce, ciphertext, aad]| {
            cipher.begin_decrypt(nonce, ciphertext, aad)
        })
    } else {
        vm::write_to(ruby, into, algorithm, inputs, len, |[nonce, ciphertext, aad], out| {
            cipher.decrypt_into(nonce, ciphertext, aad, out)
        })
    };
    Ok(label.put_on(plaintext?))
}

fn encrypt_detached(
    ruby: &Ruby,
    this: This,
    nonce: RString,
    plaintext: RString,
    aad: RString,
) -> Result<(RString, RString), Error> {
    let cipher = &this.0;
    let inputs = [nonce, plaintext, aad];
    let len = vm::len(plaintext);
    let (ciphertext, tag) =
        vm::write(ruby, cipher.algorithm(), inputs, len, |[nonce, plaintext, aad], out| {
            cipher.encrypt_detached(nonce, Buffer::new(plaintext, out)?, aad)
        })?;
    Ok((ciphertext, ruby.str_from_slice(&tag)))
}

fn decrypt_detached(
    ruby: &Ruby,
    this: This,
    nonce: RString,
    ciphertext: RString,
    tag: RString,
    aad: RString,
    label: Label,
) -> Result<RString, Error> {
    let inputs = [nonce, ciphertext, tag, aad];
    vm::decrypt(
        ruby,
        this.0.algorithm(),
        &this.0,
        inputs,
        |cipher, [nonce, ciphertext, tag, aad]| {
            cipher.begin_decrypt_detached(nonce, ciphertext, tag, aad)
        },
    )
    .map(|plaintext| label.put_on(plaintext))
}
