//! What `Cipher` and `Keyring` have in common.

use chacha20blake3::{Algorithm, Cipher, Decryption, Item, Keyring, Result, Room, Source};

/// A [`Cipher`] or a [`Keyring`], so that a binding has each of their calls once.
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
    /// The algorithm that seals.
    #[inline]
    pub fn algorithm(self) -> Algorithm {
        either!(self.algorithm())
    }

    /// The length of the sealed message for a plaintext of `len` bytes.
    #[inline]
    pub fn sealed_len(self, len: usize) -> usize {
        len + either!(self.overhead())
    }

    /// The length of the plaintext in a sealed message, or 0 if it cannot be one.
    #[inline]
    pub fn opened_len(self, sealed: Source<'_>) -> usize {
        match self {
            Self::Cipher(cipher) => sealed.len().saturating_sub(cipher.overhead()),
            Self::Keyring(ring) => ring.opened_len(sealed),
        }
    }

    /// See [`Cipher::seal_into`].
    #[inline]
    pub fn seal_into(self, plaintext: Source<'_>, aad: &[u8], out: Room<'_>) -> Result<usize> {
        either!(self.seal_into(plaintext, aad, out))
    }

    /// See [`Cipher::open_into`].
    #[inline]
    pub fn open_into(self, sealed: Source<'_>, aad: &[u8], out: Room<'_>) -> Result<usize> {
        either!(self.open_into(sealed, aad, out))
    }

    /// See [`Cipher::begin_open`].
    #[inline]
    pub fn begin_open(self, sealed: &'k [u8], aad: &[u8]) -> Result<Decryption<'k>> {
        either!(self.begin_open(sealed, aad))
    }

    pub(crate) fn seal_many_into(self, items: &mut [Item<'_>]) -> Result<()> {
        either!(self.seal_many_into(items))
    }

    pub(crate) fn open_many_into(self, items: &mut [Item<'_>]) -> Result<()> {
        either!(self.open_many_into(items))
    }
}
