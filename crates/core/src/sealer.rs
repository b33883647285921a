//! What `Cipher` and `Keyring` have in common.

use crate::batch::{Aads, Item};
use crate::error::{Error, Result};
use crate::{Cipher, Decryption, Keyring, Source};

/// A [`Cipher`] or a [`Keyring`], for code that seals and opens with either.
///
/// ```
/// use chacha20blake3::{Cipher, Keyring, Sealer};
///
/// let (cipher, ring) = (Cipher::new(&[7; 32])?, Keyring::new([(1, &[7; 32][..])], 1)?);
/// for sealer in [Sealer::Cipher(&cipher), Sealer::Keyring(&ring)] {
///     let sealed = sealer.seal_many(&["Ann"], b"")?;
///     assert_eq!(sealer.begin_open(&sealed[0], b"")?.finish()?, b"Ann");
/// }
/// # Ok::<(), chacha20blake3::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub enum Sealer<'k> {
    /// One key.
    Cipher(&'k Cipher),
    /// Several keys.
    Keyring(&'k Keyring),
}

macro_rules! either {
    ($sealer:ident.$($call:tt)*) => {
        match $sealer {
            Sealer::Cipher(keys) => keys.$($call)*,
            Sealer::Keyring(keys) => keys.$($call)*,
        }
    };
}

impl<'k> Sealer<'k> {
    /// The length of the sealed message for a plaintext of `len` bytes.
    #[inline]
    pub fn sealed_len(self, len: usize) -> usize {
        len + either!(self.overhead())
    }

    /// The length of the plaintext in a sealed message of `len` bytes, or 0 if it is too short.
    #[inline]
    pub fn opened_len(self, len: usize) -> usize {
        len.saturating_sub(either!(self.overhead()))
    }

    /// See [`Cipher::seal_into`].
    #[inline]
    pub fn seal_into<'a>(
        self,
        plaintext: impl Into<Source<'a>>,
        aad: &[u8],
        out: &mut [u8],
    ) -> Result<usize> {
        either!(self.seal_into(plaintext, aad, out))
    }

    /// See [`Cipher::begin_open`].
    #[inline]
    pub fn begin_open(self, sealed: impl Into<Source<'k>>, aad: &[u8]) -> Result<Decryption<'k>> {
        either!(self.begin_open(sealed, aad))
    }

    /// See [`Cipher::seal_many_into`].
    pub fn seal_many_into(self, items: &mut [Item<'_>]) -> Result<()> {
        either!(self.seal_many_into(items))
    }

    /// See [`Cipher::open_many_into`].
    pub fn open_many_into(self, items: &mut [Item<'_>]) -> Result<()> {
        either!(self.open_many_into(items))
    }

    /// See [`Cipher::seal_many`].
    pub fn seal_many<'a>(
        self,
        plaintexts: &[impl AsRef<[u8]>],
        aads: impl Into<Aads<'a>>,
    ) -> Result<Vec<Vec<u8>>> {
        self.collect(plaintexts, aads.into(), Self::sealed_len, Self::seal_many_into)
    }

    /// See [`Cipher::open_many`].
    pub fn open_many<'a>(
        self,
        sealed: &[impl AsRef<[u8]>],
        aads: impl Into<Aads<'a>>,
    ) -> Result<Vec<Vec<u8>>> {
        self.collect(sealed, aads.into(), Self::opened_len, Self::open_many_into)
    }

    /// Makes a `Vec` for each input's result, and has `fill` write them.
    fn collect(
        self,
        inputs: &[impl AsRef<[u8]>],
        aads: Aads<'_>,
        output_len: impl Fn(Self, usize) -> usize,
        fill: impl FnOnce(Self, &mut [Item<'_>]) -> Result<()>,
    ) -> Result<Vec<Vec<u8>>> {
        let aad = |index: usize| match aads {
            Aads::Same(aad) => aad,
            Aads::Each(aads) => aads[index],
        };
        if let Aads::Each(aads) = aads
            && aads.len() != inputs.len()
        {
            return Err(Error::AadCount { messages: inputs.len(), actual: aads.len() });
        }
        let mut outputs: Vec<_> =
            inputs.iter().map(|input| vec![0; output_len(self, input.as_ref().len())]).collect();
        let items = inputs.iter().zip(&mut outputs).enumerate().map(|(index, (input, output))| {
            crate::prepare_output(output);
            Item { input: input.into(), aad: aad(index), output }
        });
        fill(self, &mut items.collect::<Vec<_>>())?;
        Ok(outputs)
    }
}
