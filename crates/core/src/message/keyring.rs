//! Several keys under numbers, so that one can replace another without downtime.

use core::fmt;

use super::batch::{self, Aads, Item, Message};
use super::cipher::Cipher;
use super::decryption::Decryption;
use crate::aead::Algorithm;
use crate::runtime::error::{Error, Result};
use crate::runtime::foreign::{Room, Source};
use crate::runtime::vec;

const ID_SIZE: usize = 4;

/// Seals with its current key, and opens with any of its keys.
///
/// A message is `be32(key id) || sealed message`. Those four bytes also go in front of `aad`.
///
/// ```
/// use chacha20blake3::{Keyring, generate_key};
///
/// let (old, new) = (generate_key()?, generate_key()?);
/// let stored = Keyring::new([(1, &*old)], 1)?.seal(b"4111 1111", b"card")?;
///
/// let ring = Keyring::new([(1, &*old), (2, &*new)], 2)?;
/// assert!(ring.is_stale(&stored)?);
/// let stored = ring.seal(&ring.open(&stored, b"card")?, b"card")?;
/// assert!(!ring.is_stale(&stored)?);
/// # Ok::<(), chacha20blake3::Error>(())
/// ```
pub struct Keyring {
    /// Sorted by id. It never grows or moves its keys, which would leave copies behind.
    ciphers: Vec<(u32, Cipher)>,
    /// An index into `ciphers`.
    current: usize,
}

impl Keyring {
    /// ChaCha20-BLAKE3 keys by id, and the id of the one to seal with.
    pub fn new<'a>(keys: impl IntoIterator<Item = (u32, &'a [u8])>, current: u32) -> Result<Self> {
        Self::with_algorithm(Algorithm::default(), keys, current)
    }

    /// Like [`new`](Self::new), for any algorithm that can [`seal`](Cipher::seal).
    pub fn with_algorithm<'a>(
        algorithm: Algorithm,
        keys: impl IntoIterator<Item = (u32, &'a [u8])>,
        current: u32,
    ) -> Result<Self> {
        algorithm.check_seals()?;
        let mut keys: Vec<_> = keys.into_iter().collect();
        keys.sort_by_key(|&(id, _)| id);
        if let Some(pair) = keys.windows(2).find(|pair| pair[0].0 == pair[1].0) {
            return Err(Error::DuplicateKeyId(pair[0].0));
        }
        let mut ciphers = Vec::with_capacity(keys.len());
        for &(id, key) in &keys {
            ciphers.push((id, Cipher::with_algorithm(algorithm, key)?));
        }
        let index = keys.iter().position(|&(id, _)| id == current);
        Ok(Self { ciphers, current: index.ok_or(Error::CurrentKeyId(current))? })
    }

    /// The algorithm of all its keys.
    pub fn algorithm(&self) -> Algorithm {
        self.ciphers[self.current].1.algorithm()
    }

    /// The id of the key that seals.
    pub fn current(&self) -> u32 {
        self.ciphers[self.current].0
    }

    /// The ids of all its keys, in ascending order.
    pub fn ids(&self) -> impl Iterator<Item = u32> {
        self.ciphers.iter().map(|&(id, _)| id)
    }

    /// How much longer a sealed message is than its plaintext, in bytes.
    #[inline]
    pub fn overhead(&self) -> usize {
        ID_SIZE + self.ciphers[self.current].1.overhead()
    }

    /// Encrypts under the current key and a fresh random nonce.
    pub fn seal(&self, plaintext: &[u8], aad: &[u8]) -> Result<Vec<u8>> {
        vec::written_by(plaintext.len() + self.overhead(), |out| {
            self.seal_into(plaintext, aad, out)
        })
    }

    /// Like [`seal`](Self::seal), but writes to the start of `out` and returns the length.
    pub fn seal_into<'a>(
        &self,
        plaintext: impl Into<Source<'a>>,
        aad: &[u8],
        out: impl Into<Room<'a>>,
    ) -> Result<usize> {
        let plaintext = plaintext.into();
        let mut out = out.into().first(plaintext.len() + self.overhead())?;
        let (id, cipher) = &self.ciphers[self.current];
        out.push(&id.to_be_bytes());
        Ok(ID_SIZE + cipher.seal_into(plaintext, &bind(*id, aad)?, out)?)
    }

    /// Checks and decrypts a message sealed under any of the keys.
    pub fn open(&self, sealed: &[u8], aad: &[u8]) -> Result<Vec<u8>> {
        self.begin_open(sealed, aad)?.finish()
    }

    /// The first step of opening a message; see [`Decryption`].
    pub fn begin_open<'a>(
        &'a self,
        sealed: impl Into<Source<'a>>,
        aad: &[u8],
    ) -> Result<Decryption<'a>> {
        let (id, sealed) = self.split(sealed.into())?;
        self.cipher(id)?.begin_open(sealed, &bind(id, aad)?)
    }

    /// Like [`Cipher::open_into`], under whichever key sealed the message.
    pub fn open_into<'a>(
        &self,
        sealed: impl Into<Source<'a>>,
        aad: &[u8],
        out: impl Into<Room<'a>>,
    ) -> Result<usize> {
        let (id, sealed) = self.split(sealed.into())?;
        self.cipher(id)?.open_into(sealed, &bind(id, aad)?, out)
    }

    /// Seals each message, like [`Cipher::seal_many`].
    pub fn seal_many<'a>(
        &self,
        plaintexts: &[impl AsRef<[u8]>],
        aads: impl Into<Aads<'a>>,
    ) -> Result<Vec<Vec<u8>>> {
        batch::into_vecs(
            plaintexts,
            aads.into(),
            |len| len + self.overhead(),
            |items| self.seal_many_into(items),
        )
    }

    /// Opens each message under whichever key sealed it, like [`Cipher::open_many`].
    pub fn open_many<'a>(
        &self,
        sealed: &[impl AsRef<[u8]>],
        aads: impl Into<Aads<'a>>,
    ) -> Result<Vec<Vec<u8>>> {
        let opened_len = |len: usize| len.saturating_sub(self.overhead());
        batch::into_vecs(sealed, aads.into(), opened_len, |items| self.open_many_into(items))
    }

    /// Like [`Cipher::seal_many_into`].
    pub fn seal_many_into(&self, items: &mut [Item<'_>]) -> Result<()> {
        let (id, cipher) = &self.ciphers[self.current];
        let id = id.to_be_bytes();
        let aads = bind_all(items, |_| id)?;
        let mut aads = &aads[..];
        batch::seal(items, self.algorithm(), self.overhead(), |item| {
            let (aad, mut output) = (next_aad(&mut aads, item), item.output.reborrow());
            output.push(&id);
            Ok(Message::new(cipher, item.input, aad, output))
        })
    }

    /// Like [`Cipher::open_many_into`].
    pub fn open_many_into(&self, items: &mut [Item<'_>]) -> Result<()> {
        let id =
            |sealed: Source<'_>| if sealed.len() < ID_SIZE { [0; ID_SIZE] } else { sealed.read(0) };
        let aads = bind_all(items, id)?;
        let mut aads = &aads[..];
        batch::open(items, self.algorithm(), self.overhead(), |item| {
            let aad = next_aad(&mut aads, item);
            let cipher = self.cipher(u32::from_be_bytes(aad.as_chunks().0[0]))?;
            Ok(Message::new(cipher, self.split(item.input)?.1, aad, item.output.reborrow()))
        })
        .inspect_err(|_| batch::wipe_outputs(items))
    }

    /// Whether a message names a key other than the current one. It is not authenticated.
    pub fn is_stale<'a>(&self, sealed: impl Into<Source<'a>>) -> Result<bool> {
        Ok(self.split(sealed.into())?.0 != self.current())
    }

    fn cipher(&self, id: u32) -> Result<&Cipher> {
        let index = self.ciphers.binary_search_by_key(&id, |&(id, _)| id);
        Ok(&self.ciphers[index.map_err(|_| Error::UnknownKeyId(id))?].1)
    }

    fn split<'a>(&self, sealed: Source<'a>) -> Result<(u32, Source<'a>)> {
        let parts = sealed.split_at(ID_SIZE).filter(|_| sealed.len() >= self.overhead());
        let (id, rest) = parts.ok_or(Error::Decryption)?;
        Ok((u32::from_be_bytes(id.read(0)), rest))
    }
}

#[inline(always)]
fn bind(id: u32, aad: &[u8]) -> Result<vec::Joined> {
    vec::Joined::new([&id.to_be_bytes(), aad])
}

/// [`bind`] for each item, one after another.
fn bind_all(items: &[Item<'_>], id: impl Fn(Source<'_>) -> [u8; ID_SIZE]) -> Result<Vec<u8>> {
    let mut aads = vec::with_capacity(items.iter().map(|item| ID_SIZE + item.aad.len()).sum())?;
    for item in items {
        aads.extend(id(item.input));
        aads.extend_from_slice(item.aad);
    }
    Ok(aads)
}

fn next_aad<'a>(aads: &mut &'a [u8], item: &Item<'_>) -> &'a [u8] {
    aads.split_off(..ID_SIZE + item.aad.len()).expect("one for each item")
}

impl fmt::Debug for Keyring {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ids: Vec<_> = self.ids().collect();
        f.debug_struct("Keyring")
            .field("ids", &ids)
            .field("current", &self.current())
            .finish_non_exhaustive()
    }
}
