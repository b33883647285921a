//! A `Stream`'s messages as ZMTP frames, for BLAKE3ZMQ.
//!
//! Made in an interpreter, a frame's header costs more than encrypting a short body, and joining
//! the two copies the body.

use chacha20blake3::{Decryption, Result, Room, Stream, TAG_SIZE};

const MORE: u8 = 1;
const LONG: u8 = 2;
const COMMAND: u8 = 4;

/// What a frame's header says, beside the length.
#[derive(Clone, Copy)]
pub struct Flags {
    /// Another part of the message follows.
    pub more: bool,
    /// The frame is a command.
    pub command: bool,
}

/// The length of the whole frame for a plaintext of `len` bytes.
#[inline]
pub fn frame_len(len: usize) -> usize {
    len + TAG_SIZE + if len + TAG_SIZE < 256 { 2 } else { 9 }
}

/// Writes a whole frame. Its header is the associated data.
#[inline]
pub fn encrypt(stream: &Stream, body: &[u8], flags: Flags, mut out: Room<'_>) -> Result<usize> {
    let space = &mut [0; 9];
    let header = header(space, body.len() + TAG_SIZE, flags);
    out.push(header);
    Ok(header.len() + stream.encrypt_into(body, header, out)?)
}

/// Takes a frame without its header.
#[inline]
pub fn begin_decrypt<'a>(
    stream: &'a Stream,
    body: &'a [u8],
    flags: Flags,
) -> Result<Decryption<'a>> {
    stream.begin_decrypt(body, header(&mut [0; 9], body.len(), flags))
}

/// The header of a frame whose body and tag have `size` bytes, written in `space`.
#[inline]
fn header(space: &mut [u8; 9], size: usize, Flags { more, command }: Flags) -> &[u8] {
    let start = if size < 256 { 7 } else { 0 };
    space[1..].copy_from_slice(&(size as u64).to_be_bytes());
    space[start] =
        (u8::from(more) * MORE) | (u8::from(start == 0) * LONG) | (u8::from(command) * COMMAND);
    &space[start..]
}
