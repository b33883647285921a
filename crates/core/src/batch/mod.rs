//! Many messages in one call.

mod schedule;

use crate::buffer::Source;
use crate::error::Result;
use crate::{Cipher, Sealer};
pub(crate) use schedule::{Message, open, seal};

/// The associated data of a batch. A `&[u8]` or a byte string converts to [`Aads::Same`].
#[derive(Clone, Copy, Debug)]
pub enum Aads<'a> {
    /// One for all the messages.
    Same(&'a [u8]),
    /// One for each message.
    Each(&'a [&'a [u8]]),
}

impl<'a, T: AsRef<[u8]> + ?Sized> From<&'a T> for Aads<'a> {
    fn from(aad: &'a T) -> Self {
        Self::Same(aad.as_ref())
    }
}

/// One message of a batch, and where its result goes.
pub struct Item<'a> {
    /// The plaintext, or the sealed message.
    pub input: Source<'a>,
    /// Its associated data.
    pub aad: &'a [u8],
    /// Exactly as long as the result: the input's length plus or minus the `overhead`, or empty
    /// for a sealed message that is shorter than that.
    pub output: &'a mut [u8],
}

impl Cipher {
    /// [Seals](Self::seal) each message. With ChaCha20-BLAKE3 and short messages this is several
    /// times as fast as a loop, because each SIMD lane takes a different message.
    ///
    /// ```
    /// use chacha20blake3::{Aads, Cipher};
    ///
    /// let cipher = Cipher::new(&chacha20blake3::generate_key()?)?;
    /// let rows = Aads::Each(&[b"row 1", b"row 2"]);
    /// let sealed = cipher.seal_many(&["Ann", "Bo"], rows)?;
    /// assert_eq!(cipher.open_many(&sealed, rows)?, [&b"Ann"[..], b"Bo"]);
    /// assert_eq!(cipher.open(&sealed[1], b"row 2")?, b"Bo");
    /// # Ok::<(), chacha20blake3::Error>(())
    /// ```
    pub fn seal_many<'a>(
        &self,
        plaintexts: &[impl AsRef<[u8]>],
        aads: impl Into<Aads<'a>>,
    ) -> Result<Vec<Vec<u8>>> {
        Sealer::Cipher(self).seal_many(plaintexts, aads)
    }

    /// [Opens](Self::open) each message, or fails with [`Error::Batch`](crate::Error::Batch) for the first bad one.
    pub fn open_many<'a>(
        &self,
        sealed: &[impl AsRef<[u8]>],
        aads: impl Into<Aads<'a>>,
    ) -> Result<Vec<Vec<u8>>> {
        Sealer::Cipher(self).open_many(sealed, aads)
    }

    /// Like [`seal_many`](Self::seal_many), into the items' own outputs.
    pub fn seal_many_into(&self, items: &mut [Item<'_>]) -> Result<()> {
        self.algorithm().check_seals()?;
        seal(items, self.overhead(), |item| {
            Ok(Message::new(self, item.input, item.aad, item.output))
        })
    }

    /// Like [`open_many`](Self::open_many), into the items' own outputs. If any message is not
    /// authentic, every output is zeroed.
    pub fn open_many_into(&self, items: &mut [Item<'_>]) -> Result<()> {
        let result = open(items, self.overhead(), |item| {
            Ok(Message::new(self, item.input, item.aad, item.output))
        });
        all_or_nothing(result, items)
    }
}

/// Zeroes every output if `result` is a failure.
pub(crate) fn all_or_nothing(result: Result<()>, items: &mut [Item<'_>]) -> Result<()> {
    result.inspect_err(|_| items.iter_mut().for_each(|item| zeroize::zeroize_bytes(item.output)))
}
