//! A batch, sorted by length, grouped into lanes, and shared between threads.

use super::Item;
use crate::aead::chacha20_blake3_lanes::{Group, mac_blocks};
use crate::buffer::{Buffer, Source, copy_bytes};
use crate::error::{Error, Result, check_len};
use crate::{Cipher, KEY_SIZE, Key, NONCE_SIZE, TAG_SIZE, hazmat, threads};

/// A longer message fills the lanes by itself.
const MAX_LANE_BLOCKS: usize = 128;

/// What a message costs beyond its bytes, as a number of bytes.
const FIXED_COST: usize = 256;

/// About how many bytes' worth a thread takes at a time.
const SHARE_COST: usize = 16 << 10;

/// An item with its cipher, and without a keyring's prefix. A batch's ciphers share one backend.
pub(crate) struct Message<'a> {
    index: usize,
    /// Messages with the same number can share a group. 0 for one that goes alone.
    lane_blocks: usize,
    cipher: &'a Cipher,
    input: Source<'a>,
    aad: &'a [u8],
    output: &'a mut [u8],
}

impl<'a> Message<'a> {
    #[inline]
    pub fn new(cipher: &'a Cipher, input: Source<'a>, aad: &'a [u8], output: &'a mut [u8]) -> Self {
        let blocks = mac_blocks(input.len().min(output.len()), aad.len());
        let fits = blocks <= MAX_LANE_BLOCKS && cipher.as_blake3().is_some();
        Self { index: 0, lane_blocks: if fits { blocks } else { 0 }, cipher, input, aad, output }
    }

    fn cost(&self) -> usize {
        FIXED_COST + self.input.len() + self.aad.len()
    }

    fn key(&self) -> &'a [u32; 8] {
        self.cipher.as_blake3().expect("only ChaCha20-BLAKE3 goes in lanes").1
    }

    /// The ciphertext of a sealed message in a lane, as it lies in the input.
    fn ciphertext(&self) -> &'a [u8] {
        &self.input.bytes[NONCE_SIZE..][..self.output.len()]
    }

    fn tag(&self) -> &'a [u8; TAG_SIZE] {
        self.input.bytes.last_chunk().expect("the length has been checked")
    }
}

/// The index of a message that failed, and why.
type Failure = (usize, Error);

pub(crate) fn seal<'a, 'b>(
    items: &'a mut [Item<'b>],
    overhead: usize,
    mut prepare: impl FnMut(&'a mut Item<'b>) -> Result<Message<'a>>,
) -> Result<()> {
    // Stretching one seed is several times as fast as asking the system for every nonce.
    let mut nonces = vec![0; items.len() * NONCE_SIZE];
    hazmat::chacha20(&Key::random(KEY_SIZE)?, &[0; 8], 0, &mut nonces)?;
    let mut nonces = nonces.chunks_exact(NONCE_SIZE);
    run(items, seal_one, seal_group, |item| {
        check_len("output", item.input.len() + overhead, item.output)?;
        let message = prepare(item)?;
        let len = message.cipher.nonce_size();
        message.output[..len].copy_from_slice(&nonces.next().expect("one for each")[..len]);
        Ok(message)
    })
}

pub(crate) fn open<'a, 'b>(
    items: &'a mut [Item<'b>],
    overhead: usize,
    mut prepare: impl FnMut(&'a mut Item<'b>) -> Result<Message<'a>>,
) -> Result<()> {
    run(items, open_one, open_group, |item| {
        let Some(len) = item.input.len().checked_sub(overhead) else {
            return Err(Error::Decryption);
        };
        check_len("output", len, item.output)?;
        prepare(item)
    })
}

/// Does every message that comes before any that `prepare` refuses, and reports the first failure.
fn run<'a, 'b>(
    items: &'a mut [Item<'b>],
    one: fn(&mut Message<'_>) -> Result<()>,
    group: fn(&mut Group, &mut [Message<'_>]) -> Option<Failure>,
    mut prepare: impl FnMut(&'a mut Item<'b>) -> Result<Message<'a>>,
) -> Result<()> {
    let (mut messages, mut failures) = (Vec::with_capacity(items.len()), Vec::new());
    for (index, item) in items.iter_mut().enumerate() {
        match prepare(item) {
            Ok(message) => messages.push(Message { index, ..message }),
            Err(error) => {
                failures.push((index, error));
                break;
            }
        }
    }
    messages.sort_unstable_by_key(|message| message.lane_blocks);

    // A huge message invites the other threads itself, once they have run out of shares.
    let cost: usize = messages.iter().map(Message::cost).sum();
    let work = |share: &mut [Message<'_>]| match share[0].cipher.as_blake3() {
        Some((backend, _)) if share[0].lane_blocks != 0 && share.len() > 1 => {
            let mut space = Group::new(backend, share[0].lane_blocks);
            first(
                share
                    .chunks_mut(backend.lanes())
                    .filter_map(|messages| group(&mut space, messages)),
            )
        }
        _ => first(
            share
                .iter_mut()
                .filter_map(|message| one(message).err().map(|error| (message.index, error))),
        ),
    };
    let plan = threads::Plan::at_most(cost / threads::MIN_SHARE);
    failures.extend(plan.map(shares(&mut messages).into_iter(), work).drain().flatten());

    first(failures.into_iter())
        .map_or(Ok(()), |(index, cause)| Err(Error::Batch { index, cause: cause.into() }))
}

fn first(failures: impl Iterator<Item = Failure>) -> Option<Failure> {
    failures.min_by_key(|&(index, _)| index)
}

/// Cuts sorted messages into runs that agree in `lane_blocks`, and that fill whole groups.
fn shares<'a, 'b>(messages: &'a mut [Message<'b>]) -> Vec<&'a mut [Message<'b>]> {
    let mut shares = Vec::new();
    for mut run in messages.chunk_by_mut(|a, b| a.lane_blocks == b.lane_blocks) {
        while let Some(head) = run.first() {
            let unit = if head.lane_blocks == 0 { 1 } else { crate::simd::MAX_LANES };
            let mut cost = 0;
            let count = run.iter().position(|message| {
                cost += message.cost();
                cost >= SHARE_COST
            });
            let count =
                count.map_or(run.len(), |last| (last + 1).next_multiple_of(unit).min(run.len()));
            shares.extend(run.split_off_mut(..count));
        }
    }
    shares
}

/// The output already starts with its nonce.
fn seal_one(message: &mut Message<'_>) -> Result<()> {
    let (nonce, out) = message.output.split_at_mut(message.cipher.nonce_size());
    message.cipher.encrypt_into(nonce, message.input, message.aad, out).map(drop)
}

fn open_one(message: &mut Message<'_>) -> Result<()> {
    let (nonce, rest) =
        message.input.split_at(message.cipher.nonce_size()).ok_or(Error::Decryption)?;
    message.cipher.decrypt_into(&nonce, rest, message.aad, message.output).map(drop)
}

/// The tag covers the output, so an input that changes meanwhile still gives a genuine message.
fn seal_group(group: &mut Group, messages: &mut [Message<'_>]) -> Option<Failure> {
    group.derive(messages.iter().map(|message| (message.key(), &message.output[..NONCE_SIZE])));
    group.apply(
        messages
            .iter_mut()
            .map(|Message { input, output, .. }| Buffer::prefix(input, &mut output[NONCE_SIZE..])),
    );
    group.authenticate(
        messages
            .iter()
            .map(|message| (&message.output[NONCE_SIZE..][..message.input.len()], message.aad)),
    );
    for (lane, message) in messages.iter_mut().enumerate() {
        message.output[NONCE_SIZE + message.input.len()..].copy_from_slice(group.tag(lane));
    }
    None
}

/// A volatile ciphertext is copied to the output, and both checked and decrypted there.
fn open_group(group: &mut Group, messages: &mut [Message<'_>]) -> Option<Failure> {
    group.derive(messages.iter().map(|message| (message.key(), &message.input[..NONCE_SIZE])));
    group.authenticate(messages.iter_mut().map(|message| {
        if !message.input.volatile {
            return (message.ciphertext(), message.aad);
        }
        copy_bytes(message.ciphertext(), message.output);
        (&*message.output, message.aad)
    }));
    let forged = messages
        .iter()
        .enumerate()
        .filter(|(lane, message)| !group.is_authentic(*lane, message.tag()));
    if let Some(index) = forged.map(|(_, message)| message.index).min() {
        return Some((index, Error::Decryption));
    }
    group.apply(messages.iter_mut().map(|message| match message.input.volatile {
        true => message.output.into(),
        false => Buffer::prefix(message.ciphertext(), message.output),
    }));
    None
}
