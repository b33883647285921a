//! ChaCha20 on the vector units while the integer units run Poly1305 on the ciphertext so far.

use super::chacha20::{ChaCha20, block_beside, xor_whole};
use super::poly1305::{self, Poly1305};
use crate::runtime::foreign::Buffer;
use crate::simd::{BLOCK_LEN, Kernel, MAX_LANES, Row, Vector};

/// Wider rows make keystream faster than the integer units can authenticate it.
const MAX_WIDTH: usize = 8;

/// The first and last rows overlap with nothing.
const MIN_ROWS: usize = 3;

/// Encrypts and authenticates as much of `data` as suits, and returns that length. The output is
/// private.
///
/// `position` is a multiple of the block length. The counter's low word must not carry, which
/// RFC 8439's limit on a message ensures.
#[inline]
pub(crate) fn encrypt(
    cipher: &ChaCha20<'_>,
    position: usize,
    data: &mut Buffer<'_>,
    mac: &mut Poly1305,
) -> usize {
    let lanes = cipher.backend.lanes();
    let rows = data.len() / (lanes * BLOCK_LEN);
    if lanes > MAX_WIDTH || rows < MIN_ROWS {
        return 0;
    }
    let len = rows * lanes * BLOCK_LEN;
    let counter = cipher.counter + (position / BLOCK_LEN) as u64;
    assert!(u64::from(counter as u32) + (rows * lanes) as u64 <= 1 << 32);
    data.lend(len, |data| cipher.backend.run(MAX_LANES, Stitched { cipher, counter, data, mac }));
    len
}

/// Whole rows of blocks.
struct Stitched<'a, 'b> {
    cipher: &'a ChaCha20<'a>,
    counter: u64,
    data: Buffer<'b>,
    mac: &'a mut Poly1305,
}

impl<'b> Kernel for Stitched<'_, 'b> {
    type Output = Buffer<'b>;

    #[inline(always)]
    fn run<V: Vector, const N: usize>(self, cpu: V::Cpu) -> Buffer<'b> {
        let Self { cipher, counter, mut data, mac } = self;
        let lanes = Row::<V, N>::LANES;
        // A tenth of a row, rounded.
        let share = (lanes * BLOCK_LEN / poly1305::BLOCK_LEN + 5) / 10;
        let mut state = cipher.state::<V, N>(cpu, counter);
        let mut horner = mac.horner;
        let mut behind: &[[u8; poly1305::BLOCK_LEN]] = &[];
        while !data.is_empty() {
            let keystream = block_beside(
                state,
                #[inline(always)]
                || {
                    if let Some(blocks) = behind.split_off(..share) {
                        horner.update_blocks(blocks);
                    }
                },
            );
            horner.update_blocks(behind);
            xor_whole(cpu, Row::join(keystream).as_flattened(), &mut data);
            behind = data.last_private(lanes * BLOCK_LEN).as_chunks().0;
            state[3] = state[3].add(Row::splat(cpu, [lanes as u32, 0, 0, 0]));
        }
        mac.horner = horner;
        mac.update_padded(behind.as_flattened());
        data
    }
}
