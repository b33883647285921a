//! `ChaCha20Blake3::Zmtp`: ZMTP frames and the boxes of a handshake, for the `omq-blake3zmq` gem.

use bridge::zmtp::{self, Flags, Keys};
use chacha20blake3::Algorithm::ChaCha20Blake3;
use magnus::typed_data::Obj;
use magnus::{Error, Module, Object, RModule, RString, Ruby, function};

use crate::convert::frozen;
use crate::stream::Stream;
use crate::vm::{self, Receiver};

pub(crate) fn init(module: RModule) -> Result<(), Error> {
    let module = module.define_module("Zmtp")?;
    module.define_singleton_method("encrypt", function!(encrypt, 4))?;
    module.define_singleton_method("decrypt", function!(decrypt, 4))?;
    module.define_singleton_method("header", function!(header, 3))?;
    module.define_singleton_method("command", function!(command, 2))?;

    // Instance methods, so that a class can include them with no Ruby method in between.
    let boxes = module.define_module("Boxes")?;
    boxes.define_method("digest", function!(digest, 2))?;
    boxes.define_method("seal_cookie", function!(seal_cookie, 1))?;
    boxes.define_method("seal_box", function!(seal_box, 4))?;
    boxes.define_method("open_box", function!(open_box, 4))?;
    boxes.define_method("stream", function!(stream, 2))
}

/// Returns the whole frame.
fn encrypt(
    ruby: &Ruby,
    stream: Receiver<Stream>,
    body: RString,
    more: bool,
    command: bool,
) -> Result<RString, Error> {
    let (stream, len) = (&stream.0, zmtp::frame_len(vm::len(body)));
    let (frame, _) = vm::write(ruby, ChaCha20Blake3, [body], len, |[body], frame| {
        zmtp::encrypt(stream, body, Flags { more, command }, frame)
    })?;
    Ok(frame)
}

/// Takes a frame without its header.
fn decrypt(
    ruby: &Ruby,
    stream: Receiver<Stream>,
    body: RString,
    more: bool,
    command: bool,
) -> Result<RString, Error> {
    vm::decrypt(ruby, ChaCha20Blake3, &stream.0, [body], |stream, [body]| {
        zmtp::begin_decrypt(stream, body, Flags { more, command })
    })
}

fn header(size: usize, more: bool, command: bool) -> Result<RString, Error> {
    vm::copy(zmtp::header(&mut [0; 9], size, Flags { more, command }))
}

fn command(ruby: &Ruby, name: RString, data: RString) -> Result<RString, Error> {
    vm::copy(&vm::peek_at(ruby, [name, data], |[name, data]| Ok(zmtp::command(name, data)))?)
}

fn digest(ruby: &Ruby, before: RString, bytes: RString) -> Result<RString, Error> {
    vm::copy(&vm::peek_at(ruby, [before, bytes], |[before, bytes]| zmtp::digest(before, bytes))?)
}

fn seal_cookie(ruby: &Ruby, text: RString) -> Result<RString, Error> {
    vm::copy(&vm::peek(ruby, text, zmtp::cookie)?)
}

fn seal_box(
    ruby: &Ruby,
    name: RString,
    key_material: RString,
    nonce_material: RString,
    text: RString,
) -> Result<RString, Error> {
    let inputs = [name, key_material, nonce_material, text];
    vm::copy(&vm::peek_at(ruby, inputs, |[name, key, nonce, text]| {
        Keys::derive(&String::from_utf8_lossy(name), key, nonce)?.seal(text)
    })?)
}

/// Returns `nil` if the box is not genuine.
fn open_box(
    ruby: &Ruby,
    name: RString,
    key_material: RString,
    nonce_material: RString,
    sealed: RString,
) -> Result<Option<RString>, Error> {
    let inputs = [name, key_material, nonce_material, sealed];
    let text = vm::peek_at(ruby, inputs, |[name, key, nonce, sealed]| {
        Keys::derive(&String::from_utf8_lossy(name), key, nonce)?.open(sealed)
    })?;
    text.as_deref().map(vm::copy).transpose()
}

fn stream(ruby: &Ruby, name: RString, material: RString) -> Result<Obj<Stream>, Error> {
    let stream = vm::peek_at(ruby, [name, material], |[name, material]| {
        Keys::derive(&String::from_utf8_lossy(name), material, material)?.stream()
    })?;
    Ok(frozen(ruby.obj_wrap(Stream(stream))))
}
