//! Reading a header from a source.

use std::io::{ErrorKind, Read};

use crate::file::format::{Header, Intake};
use crate::runtime::error::Result;

impl Header {
    /// Reads a header in either format, armored or not, mostly in one call.
    ///
    /// It may read past the header. [`Reader::after_header`](crate::file::Reader::after_header) goes on from
    /// there, and [`bytes_read`](Self::bytes_read) says how far that is.
    pub fn read(mut source: impl Read) -> Result<Self> {
        resume(&mut source, &mut Intake::default())
    }
}

/// Like [`Header::read`], but can be called again after `WouldBlock`, with the same `intake`.
pub(super) fn resume(source: &mut impl Read, intake: &mut Intake) -> Result<Header> {
    loop {
        if let Some(header) = intake.header()? {
            return Ok(header);
        }
        match source.read(intake.space(intake.wanted())?) {
            Ok(len) => intake.received(len),
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            Err(error) => return Err(error.into()),
        }
    }
}
