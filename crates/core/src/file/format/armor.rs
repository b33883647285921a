//! Writing a file as text: PEM, as RFC 7468 has it.

use crate::keys::Format;
use crate::runtime::base64::encode_padded;
use crate::runtime::error::Result;
use crate::runtime::scratch::Scratch;

pub(super) const COLUMNS: usize = 64;
pub(super) const LINE_BYTES: usize = 48;

/// This many lines are encoded or decoded at a time, in a buffer on the stack.
pub(super) const LINES: usize = 64;

/// The first and the last line.
pub(super) fn boundaries(format: Format) -> [&'static [u8]; 2] {
    match format {
        Format::Ccb3 => {
            [b"-----BEGIN CCB3 ENCRYPTED FILE-----", b"-----END CCB3 ENCRYPTED FILE-----"]
        }
        Format::Age => [b"-----BEGIN AGE ENCRYPTED FILE-----", b"-----END AGE ENCRYPTED FILE-----"],
    }
}

pub(crate) struct Armor {
    format: Format,
    has_begun: bool,
    /// Bytes that do not yet fill a line.
    held: Vec<u8>,
}

impl Armor {
    pub fn new(format: Format) -> Self {
        Self { format, has_begun: false, held: Vec::new() }
    }

    /// The length of the text for a file of `len` bytes.
    pub fn text_len(&self, len: u64) -> Option<u64> {
        let frame: usize = boundaries(self.format).iter().map(|line| line.len() + 1).sum();
        len.div_ceil(3).checked_mul(4)?.checked_add(len.div_ceil(LINE_BYTES as u64) + frame as u64)
    }

    /// The length of the text that the first `len` bytes give, if more are to come.
    pub fn unfinished_len(&self, len: u64) -> u64 {
        let [begin, _] = boundaries(self.format);
        begin.len() as u64 + 1 + len / LINE_BYTES as u64 * (COLUMNS as u64 + 1)
    }

    /// Appends the text for the next `bytes` of the file to `out`. `last` ends the file.
    pub fn encode(&mut self, mut bytes: &[u8], last: bool, out: &mut Scratch) -> Result<()> {
        let [begin, end] = boundaries(self.format);
        out.spare((bytes.len() / LINE_BYTES + 4) * (COLUMNS + 1))?;
        if !std::mem::replace(&mut self.has_begun, true) {
            write_line(begin, out)?;
        }
        if !self.held.is_empty() {
            let len = bytes.len().min(LINE_BYTES - self.held.len());
            self.held.extend(bytes.split_off(..len).expect("it is no longer"));
        }
        if self.held.len() == LINE_BYTES {
            write_lines(&self.held, out)?;
            self.held.clear();
        }
        let (whole, rest) = bytes.split_at(bytes.len() - bytes.len() % LINE_BYTES);
        write_lines(whole, out)?;
        self.held.extend(rest);
        if last {
            write_lines(&self.held, out)?;
            write_line(end, out)?;
        }
        Ok(())
    }
}

fn write_lines(bytes: &[u8], out: &mut Scratch) -> Result<()> {
    let letters = &mut [0; LINES * COLUMNS];
    for piece in bytes.chunks(LINES * LINE_BYTES) {
        let len = encode_padded(piece, letters);
        let (lines, rest) = letters[..len].as_chunks::<COLUMNS>();
        lines.iter().try_for_each(|line| write_line(line, out))?;
        if !rest.is_empty() {
            write_line(rest, out)?;
        }
    }
    Ok(())
}

#[inline(always)]
fn write_line(line: &[u8], out: &mut Scratch) -> Result<()> {
    let room = out.spare(line.len() + 1)?;
    room[..line.len()].copy_from_slice(line);
    room[line.len()] = b'\n';
    out.advance(line.len() + 1);
    Ok(())
}
