//! A batch, sorted by length, grouped into lanes, and shared between threads.

use super::item::{Item, Message};
use super::lanes;
use crate::aead::chacha20_blake3_lanes::Group;
use crate::aead::{Algorithm, KEY_SIZE, MAX_NONCE_SIZE};
use crate::keys::Key;
use crate::message::hazmat;
use crate::runtime::error::{Error, Result};
use crate::runtime::foreign::Room;
use crate::runtime::{threads, vec};

/// What a message costs beyond its bytes. Every cost is a number of bytes of ChaCha20-BLAKE3.
const FIXED_COST: usize = 256;

/// About how many bytes' worth a thread takes at a time.
const SHARE_COST: usize = 16 << 10;

/// The index of a message that failed, and why.
type Failure = (usize, Error);

/// `prepare` gives an item its cipher, and deals with anything in front of the nonce.
pub(crate) fn seal<'a, 'b>(
    items: &'a mut [Item<'b>],
    algorithm: Algorithm,
    overhead: usize,
    prepare: impl FnMut(&'a mut Item<'b>) -> Result<Message<'a>>,
) -> Result<()> {
    // Stretching one seed is several times as fast as asking the system for every nonce.
    let mut nonces = vec::zeroed(items.len() * algorithm.nonce_size())?;
    hazmat::chacha20(&Key::random(KEY_SIZE)?, &[0; 8], 0, &mut nonces)?;
    seal_with(&nonces, items, algorithm, overhead, prepare)
}

/// Like [`seal`], with the items' nonces, one after another.
pub(crate) fn seal_with<'a, 'b>(
    nonces: &[u8],
    items: &'a mut [Item<'b>],
    algorithm: Algorithm,
    overhead: usize,
    mut prepare: impl FnMut(&'a mut Item<'b>) -> Result<Message<'a>>,
) -> Result<()> {
    let mut nonces = nonces.chunks_exact(algorithm.nonce_size());
    run(items, algorithm, seal_one, lanes::seal, |item| {
        check_output(&item.output, item.input.len() + overhead)?;
        let mut message: Message<'_> = prepare(item)?;
        message.nonce = nonces.next().expect("one for each").into();
        message.output.push(message.nonce);
        Ok(message)
    })
}

/// `algorithm` serves only to estimate the work. `prepare` may give an item a cipher of another
/// algorithm.
pub(crate) fn open<'a, 'b>(
    items: &'a mut [Item<'b>],
    algorithm: Algorithm,
    mut prepare: impl FnMut(&'a mut Item<'b>) -> Result<Message<'a>>,
) -> Result<()> {
    run(items, algorithm, open_one, lanes::open, |item| {
        let mut message = prepare(item)?;
        let Some(len) = message.input.len().checked_sub(message.cipher.overhead()) else {
            return Err(Error::Decryption);
        };
        check_output(&message.output, len)?;
        message.nonce = message.input.take(message.cipher.nonce_size());
        Ok(message)
    })
}

pub(crate) fn wipe_outputs(items: &mut [Item<'_>]) {
    items.iter_mut().for_each(|item| item.output.reborrow().wipe());
}

#[inline]
pub(crate) fn check_output(output: &Room<'_>, expected: usize) -> Result<()> {
    let actual = output.len();
    if actual == expected {
        Ok(())
    } else {
        Err(Error::Length { name: "output", expected, actual })
    }
}

/// Does every message that comes before any that `prepare` refuses, and reports the first failure.
fn run<'a: 'm, 'b, 'm>(
    items: &'a mut [Item<'b>],
    algorithm: Algorithm,
    one: fn(&mut Message<'_>) -> Result<()>,
    group: fn(&mut Group, &mut [Message<'_>]) -> Option<usize>,
    mut prepare: impl FnMut(&'a mut Item<'b>) -> Result<Message<'m>>,
) -> Result<()> {
    let (mut messages, mut refused) = (vec::with_capacity(items.len())?, None);
    for (index, item) in items.iter_mut().enumerate() {
        match prepare(item) {
            Ok(message) => messages.push(Message { index, ..message }),
            Err(error) => {
                refused = Some((index, error));
                break;
            }
        }
    }
    messages.sort_unstable_by_key(|message| message.lane_blocks);

    // The cost is scaled by a shift, because a division for each message would be measurably slow.
    let shift = algorithm.relative_speed().ilog2();
    let cost =
        |message: &Message<'_>| FIXED_COST + ((message.input.len() + message.aad.len()) >> shift);
    let total: usize = messages.iter().map(cost).sum();
    let work = |share: &mut [Message<'_>]| match share[0].lane_blocks {
        blocks @ 1.. if share.len() > 1 => {
            let backend = share[0].cipher.key.backend;
            let mut space = Group::new(backend, blocks);
            let groups = share.chunks_mut(backend.lanes());
            let forged = groups.filter_map(|messages| group(&mut space, messages)).min();
            forged.map(|index| (index, Error::Decryption))
        }
        _ => first(
            share
                .iter_mut()
                .filter_map(|message| one(message).err().map(|error| (message.index, error))),
        ),
    };
    // A huge ChaCha20 message is one share, but it divides its own work again. The other threads
    // join in once they have run out of shares.
    let plan = threads::Plan::at_most(total / threads::MIN_SHARE);
    let mut failures = plan.map(shares(&mut messages, cost).into_iter(), work);

    first(failures.drain().flatten().chain(refused))
        .map_or(Ok(()), |(index, cause)| Err(Error::Batch { index, cause: cause.into() }))
}

fn first(failures: impl Iterator<Item = Failure>) -> Option<Failure> {
    failures.min_by_key(|&(index, _)| index)
}

/// Cuts sorted messages into runs that agree in `lane_blocks`, and that fill whole groups.
fn shares<'a, 'b>(
    messages: &'a mut [Message<'b>],
    cost: impl Fn(&Message<'_>) -> usize,
) -> Vec<&'a mut [Message<'b>]> {
    let mut shares = Vec::new();
    for mut run in messages.chunk_by_mut(|a, b| a.lane_blocks == b.lane_blocks) {
        while let Some(head) = run.first() {
            let unit = if head.lane_blocks == 0 { 1 } else { crate::simd::MAX_LANES };
            let mut sum = 0;
            let count = run.iter().position(|message| {
                sum += cost(message);
                sum >= SHARE_COST
            });
            let count =
                count.map_or(run.len(), |last| (last + 1).next_multiple_of(unit).min(run.len()));
            shares.extend(run.split_off_mut(..count));
        }
    }
    shares
}

fn seal_one(Message { cipher, nonce, input, aad, output, .. }: &mut Message<'_>) -> Result<()> {
    let space = &mut [0; MAX_NONCE_SIZE];
    cipher.encrypt_into(nonce.stable_in(space), *input, aad, output.reborrow()).map(drop)
}

fn open_one(Message { cipher, nonce, input, aad, output, .. }: &mut Message<'_>) -> Result<()> {
    let space = &mut [0; MAX_NONCE_SIZE];
    cipher.decrypt_into(nonce.stable_in(space), *input, aad, output.reborrow()).map(drop)
}
