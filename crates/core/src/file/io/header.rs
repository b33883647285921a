//! Reading a header from a source.

use std::io::{ErrorKind, Read};

use crate::file::format::{Header, Parsed};
use crate::runtime::error::Result;
use crate::runtime::scratch::Scratch;

impl Header {
    /// Reads a header, and nothing past it.
    pub fn read(mut source: impl Read) -> Result<Self> {
        resume(&mut source, &mut Scratch::default())
    }
}

/// Like [`Header::read`], but can be called again after `WouldBlock`, with the same `seen`.
pub(super) fn resume(source: &mut impl Read, seen: &mut Scratch) -> Result<Header> {
    let mut at_end = false;
    loop {
        match Header::parse(seen, at_end)? {
            Parsed::Whole(header) => return Ok(header),
            Parsed::Incomplete(len) => match source.read(seen.spare(len)?) {
                Ok(0) => at_end = true,
                Ok(len) => seen.advance(len),
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) => return Err(error.into()),
            },
        }
    }
}
