//! ChaCha20 on the vector units while the integer units run Poly1305 on the ciphertext so far.

use super::chacha20::{ChaCha20, block_beside, xor_vector};
use super::poly1305::{self, Poly1305};
use crate::runtime::foreign::Buffer;
use crate::simd::{BLOCK_LEN, Kernel, MAX_LANES, Row, Vector};

/// Wider rows make keystream faster than the integer units can authenticate it.
const MAX_WIDTH: usize = 8;

/// Fewer rows gain too little: nothing runs beside the encryption of the first row, or beside the
/// authentication of the last.
const MIN_ROWS: usize = 3;

/// Encrypts and authenticates as much of `data` as suits, and returns that length.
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
        // Each of ChaCha20's ten double rounds authenticates about a tenth of a row's Poly1305
        // blocks.
        let share = (lanes * BLOCK_LEN / poly1305::BLOCK_LEN + 5) / 10;
        let mut state = cipher.state::<V, N>(cpu, counter);
        let mut horner = mac.horner;
        // The output may be shared, so what is authenticated is a copy of the row before.
        let (copy, mut copied) = (&mut [0; MAX_LANES * BLOCK_LEN][..lanes * BLOCK_LEN], 0);
        while !data.is_empty() {
            let mut behind: &[[u8; poly1305::BLOCK_LEN]] = copy[..copied].as_chunks().0;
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
            data.lend(
                copy.len(),
                #[inline(always)]
                |mut row| {
                    let keystream = Row::join(keystream);
                    for (i, vector) in keystream.as_flattened().iter().enumerate() {
                        xor_vector(cpu, *vector, &mut row).store(&mut copy[i * V::BYTES..]);
                    }
                    row
                },
            );
            copied = copy.len();
            state[3] = state[3].add(Row::splat(cpu, [lanes as u32, 0, 0, 0]));
        }
        mac.horner = horner;
        mac.update_padded(&copy[..copied]);
        data
    }
}
