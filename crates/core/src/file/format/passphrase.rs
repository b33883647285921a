//! A passphrase, and the keys that Argon2 and scrypt make of it.

use std::collections::BTreeMap;
use std::sync::Mutex;

use argon2::{Argon2, Block, Params, Version};
use zeroize::Zeroizing;

use crate::aead::KEY_SIZE;
use crate::keys::Key;
use crate::keys::unicode::{self, Form};
use crate::runtime::error::{Error, Result};
use crate::runtime::foreign::aws_lc;
use crate::runtime::threads::lock;
use crate::runtime::{os, vec};

pub(crate) type Salt = [u8; 16];

/// The work that each guess at a passphrase takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct PassphraseCost {
    /// Argon2id's memory, in KiB.
    pub memory_kib: u32,
    /// Its passes over that memory.
    pub passes: u8,
    /// Its degree of parallelism.
    pub lanes: u8,
}

impl PassphraseCost {
    /// The second recommendation of RFC 9106.
    pub(crate) const DEFAULT: Self = Self { memory_kib: 64 << 10, passes: 3, lanes: 4 };

    pub(crate) fn is_allowed(self) -> bool {
        (1 << 10..=1 << 20).contains(&self.memory_kib)
            && (1..=10).contains(&self.passes)
            && (1..=16).contains(&self.lanes)
    }
}

pub(crate) struct Passphrase {
    /// The bytes as they were given, which are what age's format hashes.
    raw: Key,
    /// The text in NFC, which is what our format hashes.
    text: Form,
    /// Earlier results, kept so that many files pay for one hash. It is `None` if each file is to
    /// have a salt of its own.
    remembered: Option<Mutex<Remembered>>,
}

#[derive(Default)]
struct Remembered {
    new_salt: Option<Salt>,
    hashes: BTreeMap<(Salt, PassphraseCost), Key>,
    /// The salt and the cost that scrypt was last run with.
    scrypt_input: (Vec<u8>, u8),
    /// Its results for that input, by the position of the passphrase's form in [`unicode::forms`].
    scrypt_keys: BTreeMap<usize, Key>,
}

impl Passphrase {
    pub fn new(passphrase: &str, remember: bool) -> Result<Self> {
        Ok(Self {
            raw: Key::new(passphrase.as_bytes())?,
            text: unicode::composed(passphrase)?,
            remembered: remember.then(Mutex::default),
        })
    }

    pub fn is_empty(&self) -> bool {
        self.text.is_empty()
    }

    /// The salt for a new slot.
    pub fn new_salt(&self) -> Result<Salt> {
        let mut salt = Salt::default();
        os::random(&mut salt)?;
        Ok(self.remembered.as_ref().map_or(salt, |known| *lock(known).new_salt.get_or_insert(salt)))
    }

    pub fn hash(&self, salt: Salt, cost: PassphraseCost) -> Result<Key> {
        let Some(remembered) = &self.remembered else { return self.stretch(salt, cost) };
        // Threads take turns, so they need the memory of one hash and never repeat it.
        let hashes = &mut lock(remembered).hashes;
        if let Some(hash) = hashes.get(&(salt, cost)) {
            return Key::new(hash);
        }
        let hash = self.stretch(salt, cost)?;
        Key::new(hashes.entry((salt, cost)).or_insert(hash))
    }

    /// The key for a new age file. It comes from the bytes as they were given, as it does in age.
    pub fn scrypt(&self, salt: &[u8], log_n: u8) -> Result<Key> {
        self.scrypt_form(0, &self.raw, salt, log_n)
    }

    /// Gives `open` the key of each Unicode form of the passphrase in turn, until it returns something.
    pub fn try_scrypt<T>(
        &self,
        salt: &[u8],
        log_n: u8,
        open: impl Fn(Key) -> Result<Option<T>>,
    ) -> Result<Option<T>> {
        let given = str::from_utf8(&self.raw).expect("it was given as text");
        for (index, form) in unicode::forms(given)?.iter().enumerate() {
            if let Some(opened) = open(self.scrypt_form(index, form.as_bytes(), salt, log_n)?)? {
                return Ok(Some(opened));
            }
        }
        Ok(None)
    }

    /// Each age file has its own salt, so only the results for the latest salt are remembered. They
    /// save a second run for a caller who checks a header and then opens the file.
    fn scrypt_form(&self, index: usize, form: &[u8], salt: &[u8], log_n: u8) -> Result<Key> {
        let compute = || {
            let mut key = Key::zeroed(KEY_SIZE);
            aws_lc::scrypt(form, salt, log_n, key.bytes_mut()).map(|()| key)
        };
        let Some(remembered) = &self.remembered else { return compute() };
        let (mut known, input) = (lock(remembered), (salt.to_vec(), log_n));
        if known.scrypt_input != input {
            (known.scrypt_input, known.scrypt_keys) = (input, BTreeMap::new());
        }
        if let Some(key) = known.scrypt_keys.get(&index) {
            return Key::new(key);
        }
        Key::new(known.scrypt_keys.entry(index).or_insert(compute()?))
    }

    fn stretch(&self, salt: Salt, cost: PassphraseCost) -> Result<Key> {
        let params = Params::new(cost.memory_kib, cost.passes.into(), cost.lanes.into(), None);
        let params = params.expect("the cost is within our limits");
        // We allocate the memory, since the `argon2` crate would not wipe it, and would abort if there
        // were too little.
        let mut memory = Zeroizing::new(vec::with_capacity(params.block_count())?);
        memory.resize(params.block_count(), Block::new());
        let (text, mut hash) = (self.text.as_bytes(), Key::zeroed(KEY_SIZE));
        Argon2::new(argon2::Algorithm::Argon2id, Version::V0x13, params)
            .hash_password_into_with_memory(text, &salt, hash.bytes_mut(), &mut *memory)
            .map_err(|_| Error::TooLong {
                name: "passphrase",
                max: u32::MAX.into(),
                actual: text.len(),
            })?;
        Ok(hash)
    }
}
