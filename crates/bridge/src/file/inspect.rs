//! Reading a header from the start of a file that the language has fetched.

use std::io::{self, ErrorKind, Read};

use chacha20blake3::file::{FileError, Header};
use chacha20blake3::{Error, Result};

/// The header in `start`, or `None` if more bytes are needed. `is_all` says that `start` is the
/// whole file.
pub fn header_in(start: &[u8], is_all: bool) -> Result<Option<Header>> {
    match Header::read(start.chain(Rest { is_empty: is_all })) {
        Err(Error::File(FileError::Io { .. })) => Ok(None),
        header => header.map(Some),
    }
}

struct Rest {
    is_empty: bool,
}

impl Read for Rest {
    fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
        if self.is_empty { Ok(0) } else { Err(ErrorKind::WouldBlock.into()) }
    }
}
