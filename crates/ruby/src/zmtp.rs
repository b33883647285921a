//! `ChaCha20Blake3::Zmtp`: a `Stream`'s messages as ZMTP frames, for the `omq-blake3zmq` gem.

use bridge::zmtp::{self, Flags};
use chacha20blake3::Algorithm::ChaCha20Blake3;
use magnus::{Error, Module, Object, RModule, RString, Ruby, function};

use crate::stream::Stream;
use crate::vm::{self, Receiver};

pub(crate) fn init(module: RModule) -> Result<(), Error> {
    let module = module.define_module("Zmtp")?;
    module.define_singleton_method("encrypt", function!(encrypt, 4))?;
    module.define_singleton_method("decrypt", function!(decrypt, 4))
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
