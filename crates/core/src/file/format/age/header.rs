//! The text of a header, and the nonce that follows it.

use constant_time_eq::constant_time_eq;

use super::kdf::{hkdf, hmac};
use super::stanza::{Stanza, bad, decode, encode};
use crate::aead::Algorithm;
use crate::keys::Key;
use crate::runtime::error::Result;
use crate::runtime::os;
use crate::runtime::vec::WipedVec;

pub(crate) const MAGIC: &[u8] = b"age-encryption.org/";
const VERSION_LINE: &[u8] = b"age-encryption.org/v1\n";

pub(crate) const ALGORITHM: Algorithm = Algorithm::ChaCha20Poly1305;
pub(crate) const CHUNK_SIZE: usize = 64 << 10;
pub(crate) const FILE_KEY_LEN: usize = 16;

/// These two limits are those of the `age` program, so we open every file that it opens.
pub(crate) const MAX_STANZAS: usize = 1024;
const MAX_LEN: usize = 2 << 20;

/// The last line of the header starts with this mark. No line of a stanza can.
const MARK: &[u8] = b"---";
/// The length of what follows the mark: a space, the MAC in Base64, and a line feed.
const AFTER_MARK: usize = 45;
const NONCE_LEN: usize = 16;

#[derive(Debug)]
pub(crate) struct Header {
    pub stanzas: WipedVec<Stanza>,
    mac: [u8; 32],
    nonce: [u8; NONCE_LEN],
}

impl Header {
    pub fn new(stanzas: WipedVec<Stanza>, file_key: &[u8]) -> Result<Self> {
        let mut header = Self { stanzas, mac: [0; 32], nonce: [0; NONCE_LEN] };
        check_len(header.authenticated_text().len())?;
        header.mac = header.compute_mac(file_key).as_chunks().0[0];
        os::random(&mut header.nonce).map(|()| header)
    }

    /// Encodes the header and the nonce. There is only one valid encoding, so a parsed header gives
    /// back the bytes that were read.
    pub fn to_bytes(&self) -> Vec<u8> {
        let end = format!(" {}\n", encode(&self.mac));
        [&self.authenticated_text(), end.as_bytes(), &self.nonce].concat()
    }

    pub fn check_mac(&self, file_key: &[u8]) -> Result<()> {
        let is_good = constant_time_eq(&self.compute_mac(file_key), &self.mac);
        if is_good { Ok(()) } else { bad("its MAC is wrong") }
    }

    pub fn payload_key(&self, file_key: &[u8]) -> Key {
        hkdf(file_key, &[&self.nonce], "payload")
    }

    fn compute_mac(&self, file_key: &[u8]) -> Key {
        hmac(&hkdf(file_key, &[], "header"), &[&self.authenticated_text()])
    }

    fn authenticated_text(&self) -> Vec<u8> {
        let stanzas = self.stanzas.iter().map(|stanza| &stanza.text[..]);
        [VERSION_LINE].into_iter().chain(stanzas).chain([MARK]).collect::<Vec<_>>().concat()
    }
}

/// Fails if a header is too long. `len` counts its bytes up to the end of the mark.
fn check_len(len: usize) -> Result<()> {
    if len + AFTER_MARK <= MAX_LEN { Ok(()) } else { bad("an age header may have at most 2 MiB") }
}

/// Finds the end of a header as it arrives, and looks at each byte once.
#[derive(Default)]
pub(crate) struct Scanner {
    /// No line before this offset starts with the mark.
    at: usize,
    stanzas: usize,
}

impl Scanner {
    /// Parses `bytes`, which are all of the file that has arrived so far and start with [`MAGIC`].
    /// Returns `None` if the header or the nonce is not yet complete.
    pub fn parse(&mut self, bytes: &[u8]) -> Result<Option<Header>> {
        check_version(&bytes[..bytes.len().min(VERSION_LINE.len())])?;
        let Some(mark) = self.find_mark(bytes)? else { return Ok(None) };
        let Some((end, rest)) = bytes[mark + MARK.len()..].split_first_chunk::<AFTER_MARK>() else {
            return Ok(None);
        };
        let [b' ', mac @ .., b'\n'] = end else { return bad("the line of the MAC is malformed") };
        let (mac, Some(&nonce)) = (decode(mac)?, rest.first_chunk()) else { return Ok(None) };

        let (mut text, mut stanzas) =
            (&bytes[VERSION_LINE.len()..mark], WipedVec::with_capacity(1));
        while !text.is_empty() {
            stanzas.push(Stanza::parse(&mut text)?);
        }
        match stanzas.len() {
            0 => bad("there is no stanza"),
            2.. if stanzas.iter().any(|stanza| stanza.kind.is_passphrase()) => {
                bad("a passphrase must be the only way to open an age file")
            }
            _ => Ok(Some(Header { stanzas, mac, nonce })),
        }
    }

    fn find_mark(&mut self, bytes: &[u8]) -> Result<Option<usize>> {
        while let Some(next) = bytes.get(self.at..self.at + 1 + MARK.len()) {
            check_len(self.at + next.len())?;
            match next {
                b"\n---" => return Ok(Some(self.at + 1)),
                b"\n-> " if self.stanzas == MAX_STANZAS => {
                    return bad("an age header may have at most 1024 stanzas");
                }
                b"\n-> " => self.stanzas += 1,
                _ => {}
            }
            self.at += 1;
        }
        Ok(None)
    }
}

fn check_version(start: &[u8]) -> Result<()> {
    match start {
        _ if VERSION_LINE.starts_with(start) => Ok(()),
        b"age-encryption.org/v1\r" => bad("its line ends were changed, as if it were text"),
        _ => bad("only version 1 of age's format is known"),
    }
}
