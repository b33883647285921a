//! Opening tokens.

use super::ring::Keyring;
use super::token_form::{LONG_HEADER, Token};
use crate::message::batch::{self, Aads, Item, Message};
use crate::message::cipher::Cipher;
use crate::runtime::base64::decoded_len;
use crate::runtime::error::{Error, Result};
use crate::runtime::foreign::{Room, Source};
use crate::runtime::vec::{self, Joined};

impl Keyring {
    /// Checks and decrypts a result of [`seal_token`](Self::seal_token), under any of the keys.
    ///
    /// The error is [`Error::Expired`] only for a token that is authentic.
    pub fn open_token(&self, token: impl AsRef<[u8]>, aad: &[u8]) -> Result<Vec<u8>> {
        let token = token.as_ref().into();
        vec::written_by(Self::token_data_len(token), |out| self.open_token_into(token, aad, out))
    }

    /// [Opens](Self::open_token) each token, or fails with [`Error::Batch`] for the first bad one.
    pub fn open_token_many<'a>(
        &self,
        tokens: &[impl AsRef<[u8]>],
        aads: impl Into<Aads<'a>>,
    ) -> Result<Vec<Vec<u8>>> {
        let len = |token: &[u8]| Self::token_data_len(token.into());
        batch::into_vecs(tokens, aads.into(), len, |items| self.open_token_many_into(items))
    }

    /// The length of the data in a token, or 0 if it is none.
    #[doc(hidden)]
    #[inline]
    pub fn token_data_len(token: Source<'_>) -> usize {
        Token::parse(token).map_or(0, Token::data_len)
    }

    /// `out` has [`Self::token_data_len`] bytes, and holds no data after a failure.
    #[doc(hidden)]
    pub fn open_token_into(
        &self,
        token: Source<'_>,
        aad: &[u8],
        mut out: Room<'_>,
    ) -> Result<usize> {
        let (token, cipher) = self.token_and_cipher(token)?;
        batch::check_output(&out, token.data_len())?;
        let bound = Joined::new([&token.header.bytes(), aad])?;
        let len = vec::with_space(token.sealed_len(), |sealed| {
            token.decode(sealed)?;
            cipher.open_into(&*sealed, &bound, out.reborrow())
        })?;
        if token.header.has_expired() {
            out.wipe();
            return Err(Error::Expired);
        }
        Ok(len)
    }

    /// Each output has [`Self::token_data_len`] bytes. If any token fails, all are zeroed.
    #[doc(hidden)]
    pub fn open_token_many_into(&self, items: &mut [Item<'_>]) -> Result<()> {
        let most = |item: &Item<'_>| LONG_HEADER + item.aad.len() + decoded_len(item.input.len());
        let mut space = vec::zeroed(items.iter().map(most).sum())?;
        let (mut rest, mut index, mut expired) = (&mut space[..], 0, None);
        let opened = batch::open(items, self.algorithm(), |item| {
            let (token, cipher) = self.token_and_cipher(item.input)?;
            let header = token.header.bytes();
            let (bound, sealed) = vec::carve(&mut rest, [&header, item.aad], token.sealed_len());
            token.decode(sealed)?;
            if expired.is_none() && token.header.has_expired() {
                expired = Some(index);
            }
            index += 1;
            Ok(Message::new(cipher, (&*sealed).into(), bound, item.output.reborrow()))
        });
        // Every token before the first failure is authentic.
        let authentic = match &opened {
            Ok(()) => items.len(),
            Err(Error::Batch { index, .. }) => *index,
            Err(_) => 0,
        };
        match expired.filter(|&index| index < authentic) {
            Some(index) => Err(Error::Batch { index, cause: Error::Expired.into() }),
            None => opened,
        }
        .inspect_err(|_| batch::wipe_outputs(items))
    }

    /// The id in a token that one of the keys could have sealed.
    pub(super) fn token_key_id(&self, token: Source<'_>) -> Result<u32> {
        let (token, _) = self.token_and_cipher(token)?;
        token.check_letters().map(|()| token.header.id)
    }

    #[inline]
    fn token_and_cipher<'a>(&self, token: Source<'a>) -> Result<(Token<'a>, &Cipher)> {
        let token = Token::parse(token)?;
        let (id, algorithm) = (token.header.id, token.header.algorithm);
        match self.member(id) {
            Some(member) if member.algorithm() == algorithm => Ok((token, &member.tokens)),
            Some(member) => Err(Error::KeyAlgorithm {
                id,
                token: algorithm.name(),
                key: member.algorithm().name(),
            }),
            None => Err(Error::UnknownKeyId(id)),
        }
    }
}
