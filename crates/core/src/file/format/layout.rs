//! How long a file will be.

use super::armor::Armor;
use super::header::Header;
use crate::keys::Format;
use crate::runtime::error::{Error, Result};

/// All that a new file's length depends on, apart from the length of its plaintext.
#[derive(Clone, Copy, Debug)]
pub struct Layout {
    header_size: u64,
    chunk_size: u64,
    tag_size: u64,
    armor: Option<Format>,
}

impl Layout {
    pub(super) fn of(header: &Header) -> Self {
        Self {
            header_size: header.size() as u64,
            chunk_size: header.chunk_size() as u64,
            tag_size: header.algorithm().tag_size() as u64,
            armor: header.is_armored().then(|| header.format()),
        }
    }

    /// The length of an encryptor's output so far, once it has taken `len` bytes and before it is
    /// finished. An encryptor holds the last chunk back, and gives out the header with the first.
    #[doc(hidden)]
    pub fn made_after(self, len: u64) -> u64 {
        let chunks = len.saturating_sub(1) / self.chunk_size;
        let size = self.header_size + chunks * (self.chunk_size + self.tag_size);
        match self.armor {
            _ if chunks == 0 => 0,
            Some(format) => Armor::new(format).unfinished_len(size),
            None => size,
        }
    }

    /// The length of the whole file, were its plaintext `len` bytes long.
    pub fn size_for(self, len: u64) -> Result<u64> {
        let tags = len.div_ceil(self.chunk_size).max(1) * self.tag_size;
        let size = len.checked_add(self.header_size + tags);
        let size = match self.armor {
            Some(format) => size.and_then(|size| Armor::new(format).text_len(size)),
            None => size,
        };
        size.ok_or(Error::Range { name: "size", min: 0, max: u64::MAX / 2, actual: len })
    }
}
