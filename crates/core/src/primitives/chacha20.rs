//! The ChaCha20 stream cipher, in Bernstein's layout: a 64-bit block counter and a 64-bit nonce.

use zeroize::Zeroizing;

use super::words;
use crate::runtime::foreign::Buffer;
use crate::simd::{BLOCK_LEN, Backend, Kernel, MAX_BYTES, Row, Vector};

/// "expand 32-byte k"
pub(super) const CONSTANTS: [u32; 4] = [0x6170_7865, 0x3320_646e, 0x7962_2d32, 0x6b20_6574];

/// One keystream.
#[derive(Clone, Copy)]
pub(crate) struct ChaCha20<'a> {
    pub backend: Backend,
    pub key: &'a [u32; 8],
    pub nonce: [u32; 2],
    /// The counter of the block at position 0.
    pub counter: u64,
}

impl ChaCha20<'_> {
    /// XORs `data` with the start of the keystream, on several threads if it is large.
    #[inline]
    pub fn apply_all(&self, mut data: Buffer<'_>) {
        data.prepare();
        #[cfg(feature = "std")]
        let plan = crate::runtime::threads::Plan::new(data.len());
        #[cfg(feature = "std")]
        if let Some(piece_len) = plan.piece_len {
            plan.map(data.pieces(piece_len), |(at, mut piece)| {
                piece.populate();
                self.apply(at, &mut piece);
            });
            return;
        }
        data.populate();
        self.apply(0, &mut data);
    }

    /// XORs `data` with the keystream from byte `position` on.
    #[inline]
    pub fn apply(&self, position: usize, data: &mut Buffer<'_>) {
        let skip = position % BLOCK_LEN;
        if skip != 0 {
            let mut block = [0; BLOCK_LEN];
            self.apply_blocks(position / BLOCK_LEN, &mut (&mut block).into());
            data.xor(&block[skip..]);
        }
        self.apply_blocks(position.div_ceil(BLOCK_LEN), data);
    }

    /// The input of the block with this counter, and of the next ones in the other lanes.
    #[inline(always)]
    pub(super) fn state<V: Vector, const N: usize>(
        &self,
        cpu: V::Cpu,
        counter: u64,
    ) -> [Row<V, N>; 4] {
        let (key, nonce) = (self.key.as_chunks().0, self.nonce);
        let position =
            Row::splat(cpu, [counter as u32, (counter >> 32) as u32, nonce[0], nonce[1]]);
        [
            Row::splat(cpu, CONSTANTS),
            Row::splat(cpu, key[0]),
            Row::splat(cpu, key[1]),
            position.add(Row::lane_numbers(cpu)),
        ]
    }

    #[inline]
    fn apply_blocks(&self, first: usize, data: &mut Buffer<'_>) {
        let mut counter = self.counter.wrapping_add(first as u64);
        let widest = self.backend.width() * BLOCK_LEN;
        while !data.is_empty() {
            // A run stops where the counter's low word would carry, so kernels count in 32 bits.
            let before_carry = (u64::from(!(counter as u32)) + 1) * BLOCK_LEN as u64;
            let mut len = (data.len() as u64).min(before_carry) as usize;
            if len > widest && len % widest <= widest / 2 {
                // A narrower row is quicker for what remains.
                len -= len % widest;
            }
            let blocks = len.div_ceil(BLOCK_LEN);
            self.backend.run_shaped(blocks, &mut Run { cipher: self, counter, data, len });
            counter = counter.wrapping_add(blocks as u64);
        }
    }
}

/// A key and nonce as RFC 8439, XChaCha20 or the original cipher takes them.
pub(crate) struct Setup {
    backend: Backend,
    key: Zeroizing<[u32; 8]>,
    nonce: [u32; 2],
    /// The first word of a 12-byte nonce stands where the counter's high word would.
    counter: u64,
}

impl Setup {
    /// `nonce` has 8, 12 or 24 bytes.
    #[inline]
    pub fn new(backend: Backend, key: &[u32; 8], nonce: &[u8]) -> Self {
        let (prefix, nonce) = nonce.split_at(nonce.len() - 8);
        let mut setup =
            Self { backend, key: Zeroizing::new(*key), nonce: words(nonce), counter: 0 };
        match prefix.len() {
            0 => {}
            4 => setup.counter = u64::from(words::<1>(prefix)[0]) << 32,
            _ => hchacha20(backend, key, words(prefix), &mut setup.key),
        }
        setup
    }

    /// The keystream from block number `block` on.
    #[inline]
    pub fn starting_at(&self, block: u64) -> ChaCha20<'_> {
        let Self { backend, ref key, nonce, counter } = *self;
        ChaCha20 { backend, key, nonce, counter: counter + block }
    }
}

/// HChaCha20 is the first and last rows of a block before its input is added back.
fn hchacha20(backend: Backend, key: &[u32; 8], input: [u32; 4], subkey: &mut [u32; 8]) {
    let counter = u64::from(input[1]) << 32 | u64::from(input[0]);
    let mut block = [0; BLOCK_LEN];
    ChaCha20 { backend, key, nonce: [input[2], input[3]], counter }
        .apply(0, &mut (&mut block).into());
    for i in 0..4 {
        subkey[i] = words::<4>(&block)[i].wrapping_sub(CONSTANTS[i]);
        subkey[4 + i] = words::<4>(&block[48..])[i].wrapping_sub(input[i]);
    }
    zeroize::zeroize_bytes(&mut block);
}

/// The next `len` bytes of `data`, in blocks whose counters share their high word.
struct Run<'a, 'b> {
    cipher: &'a ChaCha20<'a>,
    counter: u64,
    data: &'a mut Buffer<'b>,
    len: usize,
}

impl Kernel for &mut Run<'_, '_> {
    type Output = ();

    #[inline(always)]
    fn run<V: Vector, const N: usize>(self, cpu: V::Cpu) {
        let lanes = Row::<V, N>::LANES;
        let mut state = self.cipher.state::<V, N>(cpu, self.counter);
        self.data.lend(
            self.len,
            #[inline(always)]
            |mut data| loop {
                let keystream = Row::join(block(state));
                let keystream = keystream.as_flattened();
                if data.len() < lanes * BLOCK_LEN {
                    xor(cpu, keystream, &mut data);
                    return data;
                }
                xor_whole(cpu, keystream, &mut data);
                if data.is_empty() {
                    return data;
                }
                state[3] = state[3].add(Row::splat(cpu, [lanes as u32, 0, 0, 0]));
            },
        );
    }
}

#[inline(always)]
pub(super) fn block<V: Vector, const N: usize>(input: [Row<V, N>; 4]) -> [Row<V, N>; 4] {
    block_beside(input, || {})
}

/// Like [`block`], and calls `other_work` with each of the ten double rounds.
#[inline(always)]
pub(super) fn block_beside<V: Vector, const N: usize>(
    input: [Row<V, N>; 4],
    mut other_work: impl FnMut(),
) -> [Row<V, N>; 4] {
    other_work();
    // The first double round stands outside the loop. Three of its columns do not depend on the
    // counter, so the compiler can then compute them once for a whole run of blocks.
    let mut state = double_round(input);
    for _ in 1..10 {
        other_work();
        state = double_round(state);
    }
    let [a, b, c, d] = state;
    [a.add(input[0]), b.add(input[1]), c.add(input[2]), d.add(input[3])]
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn double_round<V: Vector, const N: usize>(state: [Row<V, N>; 4]) -> [Row<V, N>; 4] {
    Row::to_columns(quarter_rounds(Row::to_diagonals(quarter_rounds(state))))
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn quarter_rounds<V: Vector, const N: usize>(state: [Row<V, N>; 4]) -> [Row<V, N>; 4] {
    let [mut a, mut b, mut c, mut d] = state;
    a = a.add(b);
    d = d.xor(a).rotate_left(16);
    c = c.add(d);
    b = b.xor(c).rotate_left(12);
    a = a.add(b);
    d = d.xor(a).rotate_left(8);
    c = c.add(d);
    b = b.xor(c).rotate_left(7);
    [a, b, c, d]
}

/// XORs the next bytes of `data` with `keystream`, until either ends.
#[inline(always)]
pub(super) fn xor<V: Vector>(cpu: V::Cpu, keystream: &[V], data: &mut Buffer<'_>) {
    for vector in keystream {
        if data.len() < V::BYTES {
            let mut bytes = [0; MAX_BYTES];
            vector.store(&mut bytes);
            return data.xor(&bytes[..V::BYTES]);
        }
        xor_vector(cpu, *vector, data);
    }
}

/// Like [`xor`], for `data` that is no shorter than `keystream`.
#[inline(always)]
pub(super) fn xor_whole<V: Vector>(cpu: V::Cpu, keystream: &[V], data: &mut Buffer<'_>) {
    data.lend(
        keystream.len() * V::BYTES,
        #[inline(always)]
        |mut row| {
            for vector in keystream {
                xor_vector(cpu, *vector, &mut row);
            }
            row
        },
    );
}

/// XORs one vector of `data` with `keystream`, and returns the result. The compiler removes the
/// copy in `bytes`, which leaves a load, an XOR and a store.
#[inline(always)]
pub(super) fn xor_vector<V: Vector>(cpu: V::Cpu, keystream: V, data: &mut Buffer<'_>) -> V {
    let bytes = &mut [0; MAX_BYTES][..V::BYTES];
    data.input().copy_to(bytes);
    let result = keystream.xor(V::load(cpu, bytes));
    result.store(bytes);
    data.push(bytes);
    result
}
