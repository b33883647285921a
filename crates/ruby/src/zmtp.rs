//! `ChaCha20Blake3::Zmtp`: a `Stream`'s messages as ZMTP frames, for the `omq-blake3zmq` gem.
//!
//! Made in Ruby, a frame's header costs more than encrypting a short body, and joining the two
//! copies the body.

use chacha20blake3::TAG_SIZE;
use magnus::{Error, Module, Object, RModule, RString, Ruby, function};

use crate::stream::Stream;
use crate::vm::{self, Receiver};

const MORE: u8 = 1;
const LONG: u8 = 2;
const COMMAND: u8 = 4;

pub(crate) fn init(module: RModule) -> Result<(), Error> {
    let zmtp = module.define_module("Zmtp")?;
    zmtp.define_singleton_method("encrypt", function!(encrypt, 4))?;
    zmtp.define_singleton_method("decrypt", function!(decrypt, 4))
}

/// The header of a frame whose body and tag have `size` bytes, written in `space`.
#[inline]
fn header(space: &mut [u8; 9], size: usize, more: bool, command: bool) -> &[u8] {
    let start = if size < 256 { 7 } else { 0 };
    space[1..].copy_from_slice(&(size as u64).to_be_bytes());
    space[start] =
        (u8::from(more) * MORE) | (u8::from(start == 0) * LONG) | (u8::from(command) * COMMAND);
    &space[start..]
}

/// Returns the whole frame. Its header is the associated data.
fn encrypt(
    ruby: &Ruby,
    stream: Receiver<Stream>,
    body: RString,
    more: bool,
    command: bool,
) -> Result<RString, Error> {
    let (stream, size, mut space) = (&stream.0, vm::len(body) + TAG_SIZE, [0; 9]);
    let header = header(&mut space, size, more, command);
    let (frame, _) = vm::write(ruby, [body], header.len() + size, |[body], frame| {
        let (start, rest) = frame.split_at_mut(header.len());
        start.copy_from_slice(header);
        stream.encrypt_into(body, header, rest)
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
    vm::decrypt(ruby, &stream.0, [body], |stream, [body]| {
        stream.begin_decrypt(body, header(&mut [0; 9], body.len(), more, command))
    })
}
