//! A ring's binary messages: `be32(key id) || sealed message`. The id also goes in front of `aad`.

use super::ring::Keyring;
use super::token_form::{has_token_prefix, is_token};
use crate::message::batch::{self, Aads, Item, Message};
use crate::message::cipher::Cipher;
use crate::message::decryption::Decryption;
use crate::runtime::error::{Error, Result};
use crate::runtime::foreign::{Room, Source};
use crate::runtime::vec;

const ID_SIZE: usize = 4;

impl Keyring {
    /// How much longer a message under the current key is than its plaintext, in bytes.
    #[inline]
    pub fn overhead(&self) -> usize {
        ID_SIZE + self.sealing_member().messages.overhead()
    }

    /// The length of the plaintext in a message, or 0 if no key of this ring could open it.
    #[inline]
    pub fn opened_len<'a>(&self, sealed: impl Into<Source<'a>>) -> usize {
        self.split(sealed.into()).map_or(0, |(_, cipher, rest)| rest.len() - cipher.overhead())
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
        let (id, cipher) = (self.current().to_be_bytes(), &self.sealing_member().messages);
        out.push(&id);
        Ok(ID_SIZE + cipher.seal_into(plaintext, &bind(id, aad)?, out)?)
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
        let (id, cipher, sealed) = self.split(sealed.into())?;
        cipher.begin_open(sealed, &bind(id, aad)?)
    }

    /// Like [`Cipher::open_into`], under whichever key sealed the message.
    pub fn open_into<'a>(
        &self,
        sealed: impl Into<Source<'a>>,
        aad: &[u8],
        out: impl Into<Room<'a>>,
    ) -> Result<usize> {
        let (id, cipher, sealed) = self.split(sealed.into())?;
        cipher.open_into(sealed, &bind(id, aad)?, out)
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
            |plaintext| plaintext.len() + self.overhead(),
            |items| self.seal_many_into(items),
        )
    }

    /// Opens each message under whichever key sealed it, like [`Cipher::open_many`].
    pub fn open_many<'a>(
        &self,
        sealed: &[impl AsRef<[u8]>],
        aads: impl Into<Aads<'a>>,
    ) -> Result<Vec<Vec<u8>>> {
        let opened_len = |sealed: &[u8]| self.opened_len(sealed);
        batch::into_vecs(sealed, aads.into(), opened_len, |items| self.open_many_into(items))
    }

    /// Like [`Cipher::seal_many_into`].
    pub fn seal_many_into(&self, items: &mut [Item<'_>]) -> Result<()> {
        let (id, cipher) = (self.current().to_be_bytes(), &self.sealing_member().messages);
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
        batch::open(items, self.algorithm(), |item| {
            let aad = next_aad(&mut aads, item);
            let (_, cipher, sealed) = self.split(item.input)?;
            Ok(Message::new(cipher, sealed, aad, item.output.reborrow()))
        })
        .inspect_err(|_| batch::wipe_outputs(items))
    }

    /// Whether a message or a token names one of the ring's older keys. It is not authenticated.
    ///
    /// Anything that no key of this ring could have sealed is an error.
    pub fn is_stale<'a>(&self, sealed: impl Into<Source<'a>>) -> Result<bool> {
        let sealed = sealed.into();
        let id = match self.split(sealed) {
            Ok((id, ..)) => u32::from_be_bytes(id),
            Err(_) if has_token_prefix(sealed) => self.token_key_id(sealed)?,
            Err(error) => return Err(error),
        };
        Ok(id != self.current())
    }

    /// A message's key id, that key, and the rest, which is long enough for that key's algorithm.
    #[inline]
    fn split<'a>(&self, sealed: Source<'a>) -> Result<([u8; ID_SIZE], &Cipher, Source<'a>)> {
        let Some((id, rest)) = sealed.split_at(ID_SIZE) else { return Err(unknown_key(sealed)) };
        let id = id.read(0);
        match self.member(u32::from_be_bytes(id)) {
            Some(member) if rest.len() < member.messages.overhead() => Err(Error::Decryption),
            Some(member) => Ok((id, &member.messages, rest)),
            None => Err(unknown_key(sealed)),
        }
    }
}

/// The error for a message whose first bytes name no key of the ring. If the input is text, those
/// bytes are no id and may be private, so the error does not repeat them.
#[cold]
fn unknown_key(sealed: Source<'_>) -> Error {
    /// The id, the shortest nonce and the shortest tag.
    const SHORTEST: usize = ID_SIZE + 12 + 16;
    let start = &mut [0; SHORTEST][..sealed.len().min(SHORTEST)];
    sealed.copy_to(start);
    // A character may be cut at the end.
    let is_text = start.utf8_chunks().next().is_some_and(|chunk| {
        chunk.valid().len() + 3 >= start.len()
            && chunk.valid().chars().all(|c| !c.is_control() || c.is_whitespace())
    });
    if is_token(sealed) {
        Error::Malformed("this is a token, so open it with open_token")
    } else if is_text {
        Error::Malformed("this is text, not a sealed message; decode any Base64 or hex first")
    } else if start.len() < SHORTEST {
        Error::Decryption
    } else {
        Error::UnknownKeyId(u32::from_be_bytes(start.as_chunks().0[0]))
    }
}

#[inline(always)]
fn bind(id: [u8; ID_SIZE], aad: &[u8]) -> Result<vec::Joined> {
    vec::Joined::new([&id, aad])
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
