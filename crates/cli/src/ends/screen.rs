//! Writing plaintext or armor to a terminal. Only text gets through, and no control codes.

use std::fs::File;
use std::io::{self, BufWriter, ErrorKind, Write};

use zeroize::Zeroizing;

use crate::failure::{Failure, Result};

/// Up to this much armor is held back, which is more than anyone would copy from a screen.
const HELD_ARMOR: usize = 1 << 20;

pub struct Screen {
    /// For plaintext its capacity is zero, because a `BufWriter` does not wipe its buffer.
    file: BufWriter<File>,
    /// The start of a character that the last write cut in two.
    partial: Zeroizing<Vec<u8>>,
}

impl Screen {
    pub fn new(file: File) -> Self {
        Self { file: BufWriter::with_capacity(0, file), partial: Vec::new().into() }
    }

    /// Holds the text until the end. Plaintext that is being typed would otherwise stand between its
    /// lines, and be copied with them.
    pub fn for_armor(file: File) -> Self {
        Self { file: BufWriter::with_capacity(HELD_ARMOR, file), partial: Vec::new().into() }
    }

    /// Runs `work`, and explains a refusal.
    pub fn show(mut self, work: impl FnOnce(&mut Self) -> Result) -> Result {
        let result = work(&mut self).and_then(|()| match self.partial.is_empty() {
            true => Ok(()),
            false => Err(not_text().into()),
        });
        result.map_err(|failure| match failure.io_kind() {
            Some(ErrorKind::InvalidData) => Failure::usage(
                "the plaintext is binary, or not UTF-8, and is not written to a terminal",
                "name a file with -o, or add `| cat` to see it as it is",
            ),
            _ => failure,
        })
    }
}

impl Write for Screen {
    fn write(&mut self, data: &[u8]) -> io::Result<usize> {
        let bytes = Zeroizing::new([&self.partial, data].concat());
        let whole = match str::from_utf8(&bytes) {
            Ok(_) => bytes.len(),
            Err(error) if error.error_len().is_none() => error.valid_up_to(),
            Err(_) => return Err(not_text()),
        };
        let text = str::from_utf8(&bytes[..whole]).map_err(|_| not_text())?;
        if text.contains(|c: char| c.is_control() && !c.is_ascii_whitespace()) {
            return Err(not_text());
        }
        self.file.write_all(text.as_bytes())?;
        self.partial = bytes[whole..].to_vec().into();
        Ok(data.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

fn not_text() -> io::Error {
    ErrorKind::InvalidData.into()
}
