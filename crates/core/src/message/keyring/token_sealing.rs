//! Making tokens.

use core::fmt;
use std::time::Duration;

use super::ring::{Keyring, Member};
use super::token_form::{Header, Kind, MAX_EXPIRY, now};
use crate::aead::Nonce;
use crate::message::batch::{self, Aads, Item, Message};
use crate::primitives::blake3::Keyed;
use crate::primitives::tree::{self, Parts};
use crate::runtime::error::{Error, Result};
use crate::runtime::foreign::{Room, Source};
use crate::runtime::vec::{self, Joined};

/// Which kind of token to make.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum TokenMode {
    /// It has a random nonce, so no two are alike.
    #[default]
    Random,
    /// Like `Random`, and it opens only for this long.
    ExpiresIn(Duration),
    /// The same key, `aad` and data give the same token, so a database can search for it. Anyone who
    /// sees two such tokens can tell whether their data is equal.
    Deterministic,
}

impl Keyring {
    /// Encrypts `data` under the current key, as text that is safe in a URL, a cookie or a column.
    ///
    /// ```
    /// use chacha20blake3::TokenMode;
    /// # let ring = chacha20blake3::Keyring::new([(1, &[7; 32][..])], 1)?;
    ///
    /// let token = ring.seal_token(b"ann@example.com", b"users.email", TokenMode::Deterministic)?;
    /// assert_eq!(ring.open_token(&token, b"users.email")?, b"ann@example.com");
    /// assert!(ring.search_tokens(b"ann@example.com", b"users.email")?.contains(&token));
    /// # Ok::<(), chacha20blake3::Error>(())
    /// ```
    pub fn seal_token(&self, data: &[u8], aad: &[u8], mode: TokenMode) -> Result<String> {
        self.token_sealer(mode)?.seal(data, aad)
    }

    /// [Seals](Self::seal_token) each value, as fast as [`seal_many`](Self::seal_many) does.
    pub fn seal_token_many<'a>(
        &self,
        values: &[impl AsRef<[u8]>],
        aads: impl Into<Aads<'a>>,
        mode: TokenMode,
    ) -> Result<Vec<String>> {
        self.token_sealer(mode)?.seal_many(values, aads.into())
    }

    /// The deterministic token of `data` under each key, in the order of [`ids`](Self::ids). A search
    /// for any of them finds a row whichever key sealed it.
    pub fn search_tokens(&self, data: &[u8], aad: &[u8]) -> Result<Vec<String>> {
        self.search_sealers().map(|sealer| sealer.seal(data, aad)).collect()
    }

    /// The [`search_tokens`](Self::search_tokens) of each value.
    pub fn search_tokens_many<'a>(
        &self,
        values: &[impl AsRef<[u8]>],
        aads: impl Into<Aads<'a>>,
    ) -> Result<Vec<Vec<String>>> {
        let (aads, mut lists) = (aads.into(), vec![Vec::new(); values.len()]);
        for sealer in self.search_sealers() {
            for (list, token) in lists.iter_mut().zip(sealer.seal_many(values, aads)?) {
                list.push(token);
            }
        }
        Ok(lists)
    }

    /// An expiry counts from this call.
    #[doc(hidden)]
    #[inline]
    pub fn token_sealer(&self, mode: TokenMode) -> Result<TokenSealer<'_>> {
        let kind = match mode {
            TokenMode::Random => Kind::Random,
            TokenMode::Deterministic => Kind::Deterministic,
            TokenMode::ExpiresIn(time) => match u128::from(now()) + time.as_millis() {
                expiry if expiry <= MAX_EXPIRY.into() => Kind::Expiring(expiry as u64),
                _ => return Err(Error::ExpiresIn),
            },
        };
        Ok(TokenSealer::new(self.sealing_member(), kind))
    }

    #[doc(hidden)]
    pub fn search_sealers(&self) -> impl ExactSizeIterator<Item = TokenSealer<'_>> {
        self.members.iter().map(|member| TokenSealer::new(member, Kind::Deterministic))
    }
}

/// One key and one kind of token.
#[derive(Clone, Copy)]
pub struct TokenSealer<'k> {
    member: &'k Member,
    header: Header,
}

impl<'k> TokenSealer<'k> {
    #[inline]
    fn new(member: &'k Member, kind: Kind) -> Self {
        Self { member, header: Header { kind, algorithm: member.algorithm(), id: member.id } }
    }

    /// The length of the token for `len` bytes of data.
    #[inline]
    pub fn token_len(&self, len: usize) -> usize {
        self.header.token_len(len)
    }

    /// Writes a token to the start of `out`, and returns its length.
    pub fn seal_into(&self, data: Source<'_>, aad: &[u8], out: Room<'_>) -> Result<usize> {
        let (cipher, len) = (&self.member.tokens, self.token_len(data.len()));
        let (out, bound) = (out.first(len)?, Joined::new([&self.header.bytes(), aad])?);
        vec::with_space(data.len() + cipher.overhead(), |sealed| {
            // The nonce and the ciphertext come from one copy. Data that changed between two readings
            // would put two texts under one nonce.
            let (nonce, message) = sealed.split_at_mut(cipher.nonce_size());
            data.copy_to(&mut message[..data.len()]);
            nonce.copy_from_slice(&match self.header.kind {
                Kind::Deterministic => self.nonce_for(&bound, &message[..data.len()]),
                _ => cipher.algorithm().generate_nonce()?,
            });
            cipher.encrypt_in_place(nonce, message, data.len(), &bound)?;
            self.header.write_token(sealed, out);
            Ok(len)
        })
    }

    /// Writes each item's token to its output, which has exactly that length.
    pub fn seal_many_into(&self, items: &mut [Item<'_>]) -> Result<()> {
        for item in &*items {
            batch::check_output(&item.output, self.token_len(item.input.len()))?;
        }
        let texts: Option<Vec<_>> = items.iter().map(|item| item.input.stable()).collect();
        let Some(texts) = texts else {
            return items.iter_mut().try_for_each(|Item { input, aad, output }| {
                self.seal_into(*input, aad, output.reborrow()).map(drop)
            });
        };

        let (cipher, header) = (&self.member.tokens, self.header.bytes());
        let lens =
            |item: &Item<'_>| (header.len() + item.aad.len(), item.input.len() + cipher.overhead());
        let mut space =
            vec::zeroed(items.iter().map(lens).map(|(aad, sealed)| aad + sealed).sum())?;
        let (mut rest, mut messages) = (&mut space[..], vec::with_capacity(items.len())?);
        for item in &*items {
            let (bound, sealed) = vec::carve(&mut rest, [&header, item.aad], lens(item).1);
            messages.push(Item { input: item.input, aad: bound, output: sealed.into() });
        }
        if self.header.kind == Kind::Deterministic {
            let mut nonces = vec::with_capacity(items.len() * cipher.nonce_size())?;
            for (message, text) in messages.iter().zip(texts) {
                nonces.extend_from_slice(&self.nonce_for(message.aad, text));
            }
            batch::seal_with(
                &nonces,
                &mut messages,
                cipher.algorithm(),
                cipher.overhead(),
                |item| Ok(Message::new(cipher, item.input, item.aad, item.output.reborrow())),
            )?;
        } else {
            cipher.seal_many_into(&mut messages)?;
        }

        let mut rest = &space[..];
        for item in items {
            let (bound_len, sealed_len) = lens(item);
            let sealed;
            (sealed, rest) = rest[bound_len..].split_at(sealed_len);
            self.header.write_token(sealed, item.output.reborrow());
        }
        Ok(())
    }

    /// `bound` is `header || aad`. It is all that the tag covers beside the data, so two messages share
    /// a nonce only if they are the same message.
    fn nonce_for(&self, bound: &[u8], data: &[u8]) -> Nonce {
        let Member { tokens, token_nonce_key: key, .. } = self.member;
        let bound_len = (bound.len() as u64).to_le_bytes();
        let input = &mut Parts([&bound_len, bound, data, b""]);
        let hash = tree::hash(Keyed { backend: tokens.key.backend, key }, input);
        Nonce::new(&hash[..tokens.nonce_size()])
    }

    fn seal(&self, data: &[u8], aad: &[u8]) -> Result<String> {
        let len = self.token_len(data.len());
        vec::written_by(len, |out| self.seal_into(data.into(), aad, out)).map(text)
    }

    fn seal_many(&self, values: &[impl AsRef<[u8]>], aads: Aads<'_>) -> Result<Vec<String>> {
        let len = |data: &[u8]| self.token_len(data.len());
        let tokens = batch::into_vecs(values, aads, len, |items| self.seal_many_into(items))?;
        Ok(tokens.into_iter().map(text).collect())
    }
}

fn text(token: Vec<u8>) -> String {
    String::from_utf8(token).expect("a token is ASCII")
}

impl fmt::Debug for TokenSealer<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("TokenSealer").field("id", &self.header.id).finish_non_exhaustive()
    }
}
