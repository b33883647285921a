//! ZMTP frames and the constructions of a handshake, for BLAKE3ZMQ.
//!
//! They are here for speed. In Ruby, building a frame's header costs more than encrypting a short
//! body, and joining the two copies the body. Likewise, the calls and objects around a *box*, which
//! is an encrypted part of the handshake, cost more than its cryptography.

use chacha20blake3::hash::{self, Function, Options};
use chacha20blake3::{
    Cipher, Decryption, Error, KEY_SIZE, NONCE_SIZE, Result, Room, Stream, TAG_SIZE,
};
use zeroize::Zeroizing;

const PROTOCOL: &str = "BLAKE3ZMQ-1.0 ";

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
pub fn header(space: &mut [u8; 9], size: usize, Flags { more, command }: Flags) -> &[u8] {
    let start = if size < 256 { 7 } else { 0 };
    space[1..].copy_from_slice(&(size as u64).to_be_bytes());
    space[start] =
        (u8::from(more) * MORE) | (u8::from(start == 0) * LONG) | (u8::from(command) * COMMAND);
    &space[start..]
}

/// A handshake command's whole frame. The name must be shorter than 256 bytes.
pub fn command(name: &[u8], data: &[u8]) -> Vec<u8> {
    let (size, flags) = (1 + name.len() + data.len(), Flags { more: false, command: true });
    [header(&mut [0; 9], size, flags), &[name.len() as u8], name, data].concat()
}

/// The next hash of a handshake's transcript.
pub fn digest(before: &[u8], bytes: &[u8]) -> Result<[u8; 32]> {
    let (input, mut digest) = ([before, bytes].concat(), [0; 32]);
    hash::digest_into(Function::Blake3, &Options::default(), &input, &mut digest)?;
    Ok(digest)
}

/// Seals `text` under a random key that is then dropped.
pub fn cookie(text: &[u8]) -> Result<Vec<u8>> {
    let key = derive::<KEY_SIZE>("cookie", "", &chacha20blake3::generate_key()?)?;
    Cipher::new(&*key)?.seal(text, b"COOKIE")
}

/// The key and the nonce of one box, or of one direction's frames.
pub struct Keys<'a> {
    name: &'a str,
    key: Zeroizing<[u8; KEY_SIZE]>,
    nonce: Zeroizing<[u8; NONCE_SIZE]>,
}

impl<'a> Keys<'a> {
    /// `name` is a box's, such as `HELLO`, or a direction's, such as `client->server`.
    pub fn derive(name: &'a str, key_material: &[u8], nonce_material: &[u8]) -> Result<Self> {
        let key = derive(name, " key", key_material)?;
        Ok(Self { name, key, nonce: derive(name, " nonce", nonce_material)? })
    }

    /// The box that holds `text`. Its name is the associated data.
    pub fn seal(&self, text: &[u8]) -> Result<Vec<u8>> {
        Cipher::new(&*self.key)?.encrypt(&*self.nonce, text, self.name.as_bytes())
    }

    /// The text in a box, or `None` if it is not genuine.
    pub fn open(&self, sealed: &[u8]) -> Result<Option<Vec<u8>>> {
        match Cipher::new(&*self.key)?.decrypt(&*self.nonce, sealed, self.name.as_bytes()) {
            Err(Error::Decryption) => Ok(None),
            result => result.map(Some),
        }
    }

    /// The stream of a direction's frames.
    pub fn stream(&self) -> Result<Stream> {
        Stream::new(&*self.key, &*self.nonce)
    }
}

fn derive<const N: usize>(name: &str, part: &str, material: &[u8]) -> Result<Zeroizing<[u8; N]>> {
    let context = [PROTOCOL, name, part].concat();
    let options = Options { length: Some(N), context: Some(&context), ..Options::default() };
    let mut bytes = Zeroizing::new([0; N]);
    hash::digest_into(Function::Blake3, &options, material, &mut *bytes)?;
    Ok(bytes)
}
