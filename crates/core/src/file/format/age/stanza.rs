//! The text of a stanza, which is age's key slot.

use base64::prelude::{BASE64_STANDARD_NO_PAD as BASE64, Engine};

use crate::file::format::slot_kind::SlotKind;
use crate::keys::hybrid::CIPHERTEXT_LEN;
use crate::runtime::error::{FileError, Result};

const COLUMNS: usize = 64;
const MAX_ARGUMENTS: usize = 128;

/// At this cost scrypt takes 4 GiB.
const MAX_LOG_N: u8 = 22;

/// The body of each kind of stanza that we know is an encrypted file key and its tag.
const BODY_LEN: usize = 32;

#[derive(Clone, Debug)]
pub(crate) struct Stanza {
    pub kind: SlotKind,
    /// The stanza's lines, exactly as they are in the file.
    pub(super) text: Vec<u8>,
    /// The decoded Base64 arguments, and then the decoded body. It is empty for an unknown kind.
    pub(super) fields: Vec<Vec<u8>>,
}

impl Stanza {
    /// Makes a stanza. The first of the `arguments` is its type, and `body` must fit on one line.
    pub(super) fn new(arguments: &[&str], body: &[u8]) -> Result<Self> {
        let text = format!("-> {}\n{}\n", arguments.join(" "), encode(body));
        Self::parse(&mut text.as_bytes())
    }

    /// Takes a stanza from the start of `rest`.
    pub(super) fn parse(rest: &mut &[u8]) -> Result<Self> {
        let start = *rest;
        let Some(line) = next_line(rest)?.strip_prefix(b"-> ") else {
            return bad("expected a stanza or the MAC");
        };
        let arguments: Vec<_> = line.split(|&byte| byte == b' ').take(MAX_ARGUMENTS + 2).collect();
        if arguments.len() > MAX_ARGUMENTS + 1 {
            return bad("a stanza may have at most 128 arguments");
        }
        if !arguments.iter().all(|word| !word.is_empty() && word.iter().all(u8::is_ascii_graphic)) {
            return bad("a stanza's arguments must be printable, with one space between them");
        }
        let body = parse_body(rest)?;
        let (kind, mut fields) = known(&arguments)?;
        if kind != SlotKind::Unknown {
            if body.len() != BODY_LEN {
                return bad("a stanza's body has the wrong length");
            }
            fields.push(body);
        }
        Ok(Self { kind, text: start[..start.len() - rest.len()].into(), fields })
    }

    /// Its type, such as `X25519`.
    pub fn name(&self) -> &[u8] {
        self.text[3..].split(u8::is_ascii_whitespace).next().unwrap_or_default()
    }
}

/// Finds a stanza's kind from its arguments, and decodes those of them that are Base64.
fn known(arguments: &[&[u8]]) -> Result<(SlotKind, Vec<Vec<u8>>)> {
    Ok(match *arguments {
        [b"X25519", share] => {
            let ephemeral = decode::<32>(share)?;
            (SlotKind::Recipient { ephemeral }, vec![ephemeral.into()])
        }
        [b"mlkem768x25519", ciphertext] => {
            (SlotKind::PostQuantum, vec![decode::<CIPHERTEXT_LEN>(ciphertext)?.into()])
        }
        [b"ssh-ed25519", tag, share] => {
            (SlotKind::Ssh, vec![decode::<4>(tag)?.into(), decode::<32>(share)?.into()])
        }
        [b"scrypt", salt, cost] => {
            let Some(log_n) = (1..=MAX_LOG_N).find(|n| n.to_string().as_bytes() == cost) else {
                return bad("scrypt's cost must be a number from 1 to 22");
            };
            (SlotKind::Scrypt { log_n }, vec![decode::<16>(salt)?.into()])
        }
        [b"X25519" | b"mlkem768x25519" | b"ssh-ed25519" | b"scrypt", ..] => {
            return bad("a stanza has the wrong number of arguments");
        }
        _ => (SlotKind::Unknown, Vec::new()),
    })
}

/// A body ends with its first line that is not full.
fn parse_body(rest: &mut &[u8]) -> Result<Vec<u8>> {
    let mut body = Vec::new();
    loop {
        let line = next_line(rest)?;
        if line.len() > COLUMNS || BASE64.decode_vec(line, &mut body).is_err() {
            return bad("a stanza's body must be canonical Base64 in lines of 64 letters");
        }
        if line.len() < COLUMNS {
            return Ok(body);
        }
    }
}

fn next_line<'a>(rest: &mut &'a [u8]) -> Result<&'a [u8]> {
    let Some(end) = rest.iter().position(|&byte| byte == b'\n') else {
        return bad("a stanza has no end");
    };
    let line = &rest[..end];
    *rest = &rest[end + 1..];
    Ok(line)
}

pub(super) fn encode(bytes: &[u8]) -> String {
    BASE64.encode(bytes)
}

pub(super) fn decode<const N: usize>(letters: &[u8]) -> Result<[u8; N]> {
    let mut bytes = [0; N];
    match BASE64.decode_slice(letters, &mut bytes) {
        Ok(len) if len == N => Ok(bytes),
        _ => bad("a value is not canonical Base64 of the right length"),
    }
}

pub(super) fn bad<T>(why: &'static str) -> Result<T> {
    Err(FileError::BadHeader(why).into())
}
