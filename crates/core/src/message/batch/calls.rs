//! A `Cipher`'s batch calls.

use super::item::{Aads, Item, Message, into_vecs};
use super::schedule::{open, seal, wipe_outputs};
use crate::message::cipher::Cipher;
use crate::runtime::error::Result;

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
        into_vecs(
            plaintexts,
            aads.into(),
            |plaintext| plaintext.len() + self.overhead(),
            |items| self.seal_many_into(items),
        )
    }

    /// [Opens](Self::open) each message, or fails with [`Error::Batch`](crate::Error::Batch) for the first bad one.
    pub fn open_many<'a>(
        &self,
        sealed: &[impl AsRef<[u8]>],
        aads: impl Into<Aads<'a>>,
    ) -> Result<Vec<Vec<u8>>> {
        let opened_len = |sealed: &[u8]| sealed.len().saturating_sub(self.overhead());
        into_vecs(sealed, aads.into(), opened_len, |items| self.open_many_into(items))
    }

    /// Like [`seal_many`](Self::seal_many), into the items' own outputs.
    pub fn seal_many_into(&self, items: &mut [Item<'_>]) -> Result<()> {
        self.algorithm().check_seals()?;
        seal(items, self.algorithm(), self.overhead(), |item| {
            Ok(Message::new(self, item.input, item.aad, item.output.reborrow()))
        })
    }

    /// Like [`open_many`](Self::open_many), into the items' own outputs. If any message is not
    /// authentic, every output is zeroed.
    pub fn open_many_into(&self, items: &mut [Item<'_>]) -> Result<()> {
        open(items, self.algorithm(), |item| {
            Ok(Message::new(self, item.input, item.aad, item.output.reborrow()))
        })
        .inspect_err(|_| wipe_outputs(items))
    }
}
