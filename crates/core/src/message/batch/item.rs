//! The messages of a batch.

use crate::aead::chacha20_blake3_lanes::mac_blocks;
use crate::message::cipher::Cipher;
use crate::runtime::error::{Error, Result};
use crate::runtime::foreign::{Room, Source};

/// A longer message fills the lanes by itself.
const MAX_LANE_BLOCKS: usize = 128;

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
    pub output: Room<'a>,
}

/// An item with its cipher and nonce. A batch's ciphers share one backend.
pub(crate) struct Message<'a> {
    pub(super) index: usize,
    /// Messages with the same number can share a group. 0 for one that goes alone.
    pub(super) lane_blocks: usize,
    pub(super) cipher: &'a Cipher,
    pub(super) nonce: Source<'a>,
    /// The input and the output both start after any keyring's prefix. Once `nonce` is set, they
    /// also start after the nonce.
    pub(super) input: Source<'a>,
    pub(super) aad: &'a [u8],
    pub(super) output: Room<'a>,
}

impl<'a> Message<'a> {
    #[inline]
    pub fn new(cipher: &'a Cipher, input: Source<'a>, aad: &'a [u8], output: Room<'a>) -> Self {
        let blocks = mac_blocks(input.len().min(output.len()), aad.len());
        let fits =
            blocks <= MAX_LANE_BLOCKS && cipher.key.as_blake3().is_some() && !output.is_shared();
        let lane_blocks = if fits { blocks } else { 0 };
        Self { index: 0, lane_blocks, cipher, nonce: Source::from(&[]), input, aad, output }
    }
}

/// Makes a `Vec` for each input's result, and has `fill` write them.
pub(crate) fn into_vecs(
    inputs: &[impl AsRef<[u8]>],
    aads: Aads<'_>,
    output_len: impl Fn(&[u8]) -> usize,
    fill: impl FnOnce(&mut [Item<'_>]) -> Result<()>,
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
        inputs.iter().map(|input| vec![0; output_len(input.as_ref())]).collect();
    let items = inputs.iter().zip(&mut outputs).enumerate().map(|(index, (input, output))| Item {
        input: input.into(),
        aad: aad(index),
        output: Room::fresh(output),
    });
    fill(&mut items.collect::<Vec<_>>())?;
    Ok(outputs)
}
