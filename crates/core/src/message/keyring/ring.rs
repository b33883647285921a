//! Several keys under numbers, so that one can replace another without downtime.

use core::fmt;

use zeroize::Zeroizing;

use crate::aead::Algorithm;
use crate::keys::{Key, derive_key};
use crate::message::cipher::Cipher;
use crate::primitives::words;
use crate::runtime::error::{Error, KeyError, Result};
use crate::runtime::vec::{self, WipedVec};

/// The contexts of the keys that are derived from each key. Stored data depends on them.
const TOKEN_KEY: &str = "chacha20blake3 2027-01-04 token key";
const TOKEN_NONCE_KEY: &str = "chacha20blake3 2027-01-04 token nonce key";
const DERIVED_KEY: &str = "chacha20blake3 2027-01-04 derived keyring";

/// Seals with its current key, and opens with any of its keys.
///
/// It makes binary [messages](Self::seal), and [tokens](Self::seal_token), which are text.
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
    /// Sorted by id.
    pub(super) members: WipedVec<Member>,
    /// An index into `members`.
    current: usize,
}

/// One key of a ring, in each form that it is used in.
pub(super) struct Member {
    pub id: u32,
    key: Key,
    pub messages: Cipher,
    /// Under a key of their own, so that no token is also a message.
    pub tokens: Cipher,
    pub token_nonce_key: Zeroizing<[u32; 8]>,
}

impl Member {
    fn new(id: u32, algorithm: Algorithm, key: &[u8]) -> Result<Self> {
        algorithm.check_seals()?;
        let messages = Cipher::with_algorithm(algorithm, key)?;
        let tokens = subkey(TOKEN_KEY, algorithm, key, &[], key.len())?;
        let nonces = subkey(TOKEN_NONCE_KEY, algorithm, key, &[], 32)?;
        Ok(Self {
            id,
            key: Key::new(key)?,
            messages,
            tokens: Cipher::with_algorithm(algorithm, &tokens)?,
            token_nonce_key: words(&nonces).into(),
        })
    }

    #[inline]
    pub fn algorithm(&self) -> Algorithm {
        self.messages.algorithm()
    }
}

/// The algorithm's number fixes the length of the key, so the parts cannot be confused.
fn subkey(context: &str, algorithm: Algorithm, key: &[u8], rest: &[u8], len: usize) -> Result<Key> {
    derive_key(context, &Zeroizing::new(vec::concat(&[&[algorithm.number()], key, rest])?), len)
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
        Self::with_algorithms(keys.into_iter().map(|(id, key)| (id, algorithm, key)), current)
    }

    /// Like [`with_algorithm`](Self::with_algorithm), with an algorithm for each key.
    pub fn with_algorithms<'a>(
        keys: impl IntoIterator<Item = (u32, Algorithm, &'a [u8])>,
        current: u32,
    ) -> Result<Self> {
        let mut keys: Vec<_> = keys.into_iter().collect();
        keys.sort_by_key(|&(id, ..)| id);
        if let Some(pair) = keys.windows(2).find(|pair| pair[0].0 == pair[1].0) {
            return Err(Error::DuplicateKeyId(pair[0].0));
        }
        let mut members = WipedVec::with_capacity(keys.len());
        for &(id, algorithm, key) in &keys {
            members.push(Member::new(id, algorithm, key).map_err(|error| error.of_key(id))?);
        }
        let index = keys.iter().position(|&(id, ..)| id == current);
        Ok(Self { members, current: index.ok_or(Error::CurrentKeyId(current))? })
    }

    /// A ring with the same ids and algorithms, whose keys are derived from these and from `labels`.
    ///
    /// Nothing sealed under one list of labels opens under another, or under this ring.
    ///
    /// ```
    /// # let ring = chacha20blake3::Keyring::new([(1, &[7; 32][..])], 1)?;
    /// let sealed = ring.derive(&["tenant", "42"])?.seal(b"note", b"")?;
    /// assert!(ring.derive(&["tenant", "42"])?.open(&sealed, b"").is_ok());
    /// assert!(ring.derive(&["tenant4", "2"])?.open(&sealed, b"").is_err());
    /// # Ok::<(), chacha20blake3::Error>(())
    /// ```
    pub fn derive(&self, labels: &[impl AsRef<[u8]>]) -> Result<Self> {
        if labels.is_empty() {
            return Err(KeyError::NoLabels.into());
        }
        let labels = labels.iter().map(AsRef::as_ref);
        let mut framed = vec::with_capacity(labels.clone().map(|label| 8 + label.len()).sum())?;
        for label in labels {
            framed.extend((label.len() as u64).to_le_bytes());
            framed.extend_from_slice(label);
        }
        let mut members = WipedVec::with_capacity(self.members.len());
        for member @ Member { id, key, .. } in self.members.iter() {
            let key = subkey(DERIVED_KEY, member.algorithm(), key, &framed, key.len())?;
            members.push(Member::new(*id, member.algorithm(), &key)?);
        }
        Ok(Self { members, current: self.current })
    }

    /// The algorithm of the key that seals.
    #[inline]
    pub fn algorithm(&self) -> Algorithm {
        self.sealing_member().algorithm()
    }

    /// The id of the key that seals.
    pub fn current(&self) -> u32 {
        self.sealing_member().id
    }

    /// The ids of all its keys, in ascending order.
    pub fn ids(&self) -> impl Iterator<Item = u32> {
        self.members.iter().map(|member| member.id)
    }

    /// The keys themselves, the current one first.
    #[cfg(feature = "file")]
    pub(crate) fn keys(&self) -> impl Iterator<Item = &[u8]> {
        let (before, rest) = self.members.split_at(self.current);
        rest.iter().chain(before).map(|member| &*member.key)
    }

    #[inline]
    pub(super) fn sealing_member(&self) -> &Member {
        &self.members[self.current]
    }

    #[inline]
    pub(super) fn member(&self, id: u32) -> Option<&Member> {
        let index = self.members.binary_search_by_key(&id, |member| member.id);
        Some(&self.members[index.ok()?])
    }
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
