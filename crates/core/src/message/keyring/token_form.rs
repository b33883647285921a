//! The form of a token: `ccb3.`, then `header || nonce || ciphertext || tag` in unpadded Base64url.
//!
//! ```text
//! header = kind(1) || algorithm(1) || be32(key id) [ || be48(expiry in milliseconds) ]
//! ```

use std::time::{SystemTime, UNIX_EPOCH};

use crate::aead::{Algorithm, Bytes};
use crate::runtime::base64::{decode_url, decoded_len, encode_url, encoded_len};
use crate::runtime::error::{Error, Result};
use crate::runtime::foreign::{Room, Source};

const PREFIX: &[u8; 5] = b"ccb3.";

/// Both lengths are multiples of 3, so a header ends where a Base64 letter does.
const SHORT_HEADER: usize = 6;
pub(super) const LONG_HEADER: usize = 12;

pub(super) const MAX_EXPIRY: u64 = (1 << 48) - 1;

const NO_PREFIX: Error = Error::Malformed("this is not a token, which would start with \"ccb3.\"");
const DAMAGED: Error =
    Error::Malformed("the token is cut short, or has a character that does not belong");
const UNKNOWN: Error = Error::Malformed("the token is damaged, or comes from a newer version");

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Random,
    /// It holds the first moment at which the token no longer opens.
    Expiring(u64),
    Deterministic,
}

/// What a token says of itself. None of it can be trusted until the token has opened.
#[derive(Clone, Copy)]
pub(super) struct Header {
    pub kind: Kind,
    pub algorithm: Algorithm,
    pub id: u32,
}

impl Header {
    #[inline]
    pub fn bytes(self) -> Bytes<LONG_HEADER> {
        let (kind, expiry) = match self.kind {
            Kind::Random => (1, 0),
            Kind::Expiring(expiry) => (2, expiry),
            Kind::Deterministic => (3, 0),
        };
        let mut bytes = [0; LONG_HEADER];
        (bytes[0], bytes[1]) = (kind, self.algorithm.number());
        bytes[2..SHORT_HEADER].copy_from_slice(&self.id.to_be_bytes());
        bytes[SHORT_HEADER..].copy_from_slice(&expiry.to_be_bytes()[2..]);
        Bytes::new(&bytes[..self.len()])
    }

    #[inline]
    fn len(self) -> usize {
        if let Kind::Expiring(_) = self.kind { LONG_HEADER } else { SHORT_HEADER }
    }

    #[inline]
    pub fn overhead(self) -> usize {
        self.algorithm.nonce_size() + self.algorithm.tag_size()
    }

    /// The length of the token for `len` bytes of data.
    #[inline]
    pub fn token_len(self, len: usize) -> usize {
        PREFIX.len() + encoded_len(self.len() + self.overhead() + len)
    }

    /// Writes the token that has this header and the message `sealed`.
    #[inline]
    pub fn write_token(self, sealed: &[u8], mut out: Room<'_>) {
        out.push(PREFIX);
        encode_url(&self.bytes(), &mut out);
        encode_url(sealed, &mut out);
    }

    #[inline]
    pub fn has_expired(self) -> bool {
        matches!(self.kind, Kind::Expiring(expiry) if now() >= expiry)
    }
}

/// Milliseconds since 1970.
pub(super) fn now() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |time| time.as_millis() as u64)
}

/// A token whose header has been read.
#[derive(Clone, Copy)]
pub(super) struct Token<'a> {
    pub header: Header,
    /// The letters after the header's. There are enough for a nonce and a tag.
    letters: Source<'a>,
}

impl<'a> Token<'a> {
    #[inline]
    pub fn parse(text: Source<'a>) -> Result<Self> {
        if !has_token_prefix(text) {
            return Err(NO_PREFIX);
        }
        let mut letters = text;
        letters.take(PREFIX.len());
        let [kind, number, id @ ..] = take_six(&mut letters)?;
        let kind = match kind {
            1 => Kind::Random,
            2 => {
                let [a, b, c, d, e, f] = take_six(&mut letters)?;
                Kind::Expiring(u64::from_be_bytes([0, 0, a, b, c, d, e, f]))
            }
            3 => Kind::Deterministic,
            _ => return Err(UNKNOWN),
        };
        let Some(algorithm) = Algorithm::with_number(number) else { return Err(UNKNOWN) };
        let header = Header { kind, algorithm, id: u32::from_be_bytes(id) };
        let token = Self { header, letters };
        if token.sealed_len() < header.overhead() { Err(DAMAGED) } else { Ok(token) }
    }

    /// The length of `nonce || ciphertext || tag`.
    #[inline]
    pub fn sealed_len(self) -> usize {
        decoded_len(self.letters.len())
    }

    #[inline]
    pub fn data_len(self) -> usize {
        self.sealed_len() - self.header.overhead()
    }

    /// Fills `sealed`, which has [`Self::sealed_len`] bytes.
    #[inline]
    pub fn decode(self, sealed: &mut [u8]) -> Result<()> {
        decode(self.letters, sealed)
    }

    /// Checks every letter, in little memory.
    pub fn check_letters(mut self) -> Result<()> {
        let mut space = [0; 192];
        while !self.letters.is_empty() {
            let letters = self.letters.take(self.letters.len().min(encoded_len(space.len())));
            decode(letters, &mut space[..decoded_len(letters.len())])?;
        }
        Ok(())
    }
}

#[inline]
fn take_six(letters: &mut Source<'_>) -> Result<[u8; 6]> {
    let Some((head, rest)) = letters.split_at(8) else { return Err(DAMAGED) };
    let mut bytes = [0; 6];
    *letters = rest;
    decode(head, &mut bytes).map(|()| bytes)
}

#[inline]
fn decode(letters: Source<'_>, out: &mut [u8]) -> Result<()> {
    if decode_url(letters, out) { Ok(()) } else { Err(DAMAGED) }
}

#[inline]
pub(super) fn has_token_prefix(text: Source<'_>) -> bool {
    text.len() >= PREFIX.len() && text.read(0) == *PREFIX
}

/// Whether `text` has the form of a token. This needs no key, and so proves nothing about it.
pub fn is_token<'a>(text: impl Into<Source<'a>>) -> bool {
    Token::parse(text.into()).and_then(Token::check_letters).is_ok()
}
