//! The BLAKE3 compression function in keyed mode, on several nodes of the tree at once.

use crate::simd::{BLOCK_LEN, Backend, Block, Kernel, MAX_WIDTH, Row, Vector, pick};

/// The length of the one input whose output is ever expanded: a ChaCha20-BLAKE3 nonce.
const EXPANDED_FROM: usize = 24;

pub(crate) const CHUNK_LEN: usize = 1024;

/// A node's chaining value; for the root, the hash.
pub(crate) type Cv = [u8; 32];

/// The start of a hash's output, as rows of four words.
pub(crate) type Expanded = [[u32; 4]; 5];

const IV: [u32; 4] = [0x6a09_e667, 0xbb67_ae85, 0x3c6e_f372, 0xa54f_f53a];

pub(super) const CHUNK_START: u32 = 1;
pub(super) const CHUNK_END: u32 = 2;
pub(super) const PARENT: u32 = 4;
pub(super) const ROOT: u32 = 8;
pub(super) const KEYED_HASH: u32 = 16;

/// BLAKE3 under one key.
#[derive(Clone, Copy)]
pub(crate) struct Keyed<'a> {
    pub backend: Backend,
    pub key: &'a [u32; 8],
}

impl Keyed<'_> {
    /// The first 80 bytes of output for a nonce.
    #[inline]
    pub fn expand(self, input: &[u8; EXPANDED_FROM]) -> Expanded {
        self.backend.run(2, Expand { key: self.key, input })
    }

    /// Hashes at most `backend.width()` consecutive chunks, from number `index` on. The last one
    /// has `last_len` bytes, and is zero-padded to the length of the longest. Their numbers share their
    /// high word, as those of one subtree do.
    #[inline(always)]
    pub fn chunks(self, chunks: &[&[u8]], last_len: usize, index: u64, root: bool, out: &mut [Cv]) {
        let nodes = &mut Nodes {
            key: self.key,
            inputs: Inputs::Chunks(chunks),
            len: if chunks.len() == 1 { last_len } else { CHUNK_LEN },
            last_len,
            counter: Some(index),
            start: CHUNK_START,
            end: CHUNK_END | if root { ROOT } else { 0 },
            out,
        };
        nodes.hash(self.backend, chunks.len());
    }

    /// Hashes each pair of `children` to one value of `out`.
    pub fn parents(self, children: &[[Cv; 2]], root: bool, out: &mut [Cv]) {
        let width = self.backend.width();
        for (pairs, out) in children.chunks(width).zip(out.chunks_mut(width)) {
            let nodes = &mut Nodes {
                key: self.key,
                inputs: Inputs::Pairs(pairs),
                len: BLOCK_LEN,
                last_len: BLOCK_LEN,
                counter: None,
                start: PARENT,
                end: if root { ROOT } else { 0 },
                out,
            };
            nodes.hash(self.backend, pairs.len());
        }
    }
}

/// Output blocks 0 and 1 of a one-block input, side by side.
struct Expand<'a> {
    key: &'a [u32; 8],
    input: &'a [u8; EXPANDED_FROM],
}

impl Kernel for Expand<'_> {
    type Output = Expanded;

    #[inline(always)]
    fn run<V: Vector, const N: usize>(self, cpu: V::Cpu) -> Expanded {
        const FLAGS: u32 = KEYED_HASH | CHUNK_START | CHUNK_END | ROOT;
        let key = key_rows::<V, N>(cpu, self.key);
        let position = Row::from_lanes(cpu, |lane| [lane as u32, 0, EXPANDED_FROM as u32, FLAGS]);
        let [m0, m1, m2, m3, m4, m5] = super::words(self.input);
        let zero = Row::splat(cpu, [0; 4]);
        let block =
            [Row::splat(cpu, [m0, m1, m2, m3]), Row::splat(cpu, [m4, m5, 0, 0]), zero, zero];
        let [a, b, c, d] = compress(cpu, key, position, block);
        let mut out = Expanded::default();
        let rows = [a.xor(c), b.xor(d), c.xor(key[0]), d.xor(key[1])];
        for (i, row) in rows.into_iter().enumerate() {
            row.for_each_lane(|lane, bytes| {
                if let Some(row) = out.get_mut(4 * lane + i) {
                    *row = super::words(&bytes);
                }
            });
        }
        out
    }
}

/// One node in each lane. All have `len` bytes but the last, which may be shorter.
struct Nodes<'a> {
    key: &'a [u32; 8],
    inputs: Inputs<'a>,
    len: usize,
    last_len: usize,
    /// The first node's chunk number. Parents have none.
    counter: Option<u64>,
    /// Flags for a node's first and final blocks.
    start: u32,
    end: u32,
    out: &'a mut [Cv],
}

#[derive(Clone, Copy)]
enum Inputs<'a> {
    Chunks(&'a [&'a [u8]]),
    Pairs(&'a [[Cv; 2]]),
}

impl Nodes<'_> {
    /// Never inlined, so that chunks and parents share one copy of each kernel. Two copies of the
    /// widest would not fit in the CPU's cache of decoded instructions.
    #[inline(never)]
    fn hash(&mut self, backend: Backend, lanes: usize) {
        backend.run_shaped(lanes, self);
    }
}

impl Kernel for &mut Nodes<'_> {
    type Output = ();

    #[inline(always)]
    fn run<V: Vector, const N: usize>(self, cpu: V::Cpu) {
        let lanes = Row::<V, N>::LANES;
        let blocks = self.len.div_ceil(BLOCK_LEN);
        let last_lane_blocks = self.last_len.div_ceil(BLOCK_LEN);

        // Spare lanes repeat the last node.
        let mut inputs: [&[Block]; MAX_WIDTH] = Default::default();
        let last_lane = match self.inputs {
            Inputs::Chunks(chunks) => chunks.len() - 1,
            Inputs::Pairs(pairs) => pairs.len() - 1,
        };
        for (lane, input) in inputs[..lanes].iter_mut().enumerate() {
            let bytes = match self.inputs {
                Inputs::Chunks(chunks) => chunks[lane.min(last_lane)],
                Inputs::Pairs(pairs) => pairs[lane.min(last_lane)].as_flattened(),
            };
            *input = &bytes.as_chunks().0[..blocks];
        }
        let first = self.counter.unwrap_or(0);
        let mut counters =
            Row::splat(cpu, [first as u32, (first >> 32) as u32, BLOCK_LEN as u32, KEYED_HASH]);
        if self.counter.is_some() {
            counters = counters.add(Row::lane_numbers(cpu));
        }

        let mut cv = key_rows::<V, N>(cpu, self.key);
        for block in 0..blocks {
            let (ends, last_lane_ends) = (block + 1 == blocks, block + 1 == last_lane_blocks);
            let start = if block == 0 { self.start } else { 0 };
            let end = if ends { self.end } else { 0 };
            let mut position = counters.xor(Row::splat(cpu, [0, 0, 0, start | end]));
            if last_lane_ends && (!ends || !self.last_len.is_multiple_of(BLOCK_LEN)) {
                let len = self.last_len - block * BLOCK_LEN;
                let change = [0, 0, (BLOCK_LEN ^ len) as u32, end ^ self.end];
                position = position.xor(Row::from_lanes(cpu, |lane| {
                    if lane == last_lane { change } else { [0; 4] }
                }));
            }
            if Row::<V, N>::SLICED && blocks > 1 {
                // Hardware prefetchers do not follow this many streams of only 1 KiB each.
                let next = inputs[0].as_ptr().wrapping_add(lanes * (CHUNK_LEN / BLOCK_LEN + block));
                for line in 0..lanes {
                    V::prefetch(next.wrapping_add(line).cast());
                }
            }

            let [a, b, c, d] =
                compress(cpu, cv, position, Row::load(cpu, |lane| &inputs[lane][block]));
            cv = [a.xor(c), b.xor(d)];

            if ends || last_lane_ends {
                let out = &mut self.out[..last_lane + usize::from(last_lane_ends)];
                for (half, row) in cv.into_iter().enumerate() {
                    row.for_each_lane(|lane, bytes| {
                        if let Some(cv) = out.get_mut(lane) {
                            cv.as_chunks_mut().0[half] = bytes;
                        }
                    });
                }
            }
        }
    }
}

#[inline(always)]
fn key_rows<V: Vector, const N: usize>(cpu: V::Cpu, key: &[u32; 8]) -> [Row<V, N>; 2] {
    let key = key.as_chunks().0;
    [Row::splat(cpu, key[0]), Row::splat(cpu, key[1])]
}

/// The state after seven rounds. `position` is the counter, the block's length and the flags.
#[inline(always)]
pub(super) fn compress<V: Vector, const N: usize>(
    cpu: V::Cpu,
    cv: [Row<V, N>; 2],
    position: Row<V, N>,
    block: [Row<V, N>; 4],
) -> [Row<V, N>; 4] {
    let mut state = [cv[0], cv[1], Row::splat(cpu, IV), position];
    let mut message = schedule(block);
    // Written out, so that the permutation of a sliced message costs nothing.
    round(&mut state, &mut message);
    round(&mut state, &mut message);
    round(&mut state, &mut message);
    round(&mut state, &mut message);
    round(&mut state, &mut message);
    round(&mut state, &mut message);
    round(&mut state, &mut message);
    state
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn round<V: Vector, const N: usize>(state: &mut [Row<V, N>; 4], message: &mut [Row<V, N>; 4]) {
    let columns = mix(*state, message[0], message[1]);
    *state = Row::to_columns(mix(Row::to_diagonals(columns), message[2], message[3]));
    *message = permute(*message);
}

/// The function G on all four columns.
#[cfg_attr(not(debug_assertions), inline(always))]
fn mix<V: Vector, const N: usize>(
    [mut a, mut b, mut c, mut d]: [Row<V, N>; 4],
    x: Row<V, N>,
    y: Row<V, N>,
) -> [Row<V, N>; 4] {
    // `b` is ready last. Without the barriers LLVM adds it first, which lengthens the chain.
    a = a.add(x).barrier().add(b);
    d = d.xor(a).rotate_right(16);
    c = c.add(d);
    b = b.xor(c).rotate_right(12);
    a = a.add(y).barrier().add(b);
    d = d.xor(a).rotate_right(8);
    c = c.add(d);
    b = b.xor(c).rotate_right(7);
    [a, b, c, d]
}

/// Puts a block's words in the order that a round takes them, given [`Row::to_diagonals`]:
/// `0 2 4 6`, `1 3 5 7`, `14 8 10 12`, `15 9 11 13`.
#[inline(always)]
fn schedule<V: Vector, const N: usize>([a, b, c, d]: [Row<V, N>; 4]) -> [Row<V, N>; 4] {
    [
        a.shuffle::<{ pick(0, 2, 0, 2) }>(b),
        a.shuffle::<{ pick(1, 3, 1, 3) }>(b),
        c.shuffle::<{ pick(0, 2, 0, 2) }>(d).permute::<{ pick(3, 0, 1, 2) }>(),
        c.shuffle::<{ pick(1, 3, 1, 3) }>(d).permute::<{ pick(3, 0, 1, 2) }>(),
    ]
}

/// BLAKE3's message permutation, on words in the order of [`schedule`]. Each comment lists the
/// words of the previous round that the value holds.
#[cfg_attr(not(debug_assertions), inline(always))]
fn permute<V: Vector, const N: usize>([a, b, c, d]: [Row<V, N>; 4]) -> [Row<V, N>; 4] {
    let ab = a.shuffle::<{ pick(1, 2, 1, 3) }>(b); // 2 4 3 7
    let cd = c.shuffle::<{ pick(2, 3, 3, 1) }>(d); // 10 12 13 9
    let acd = a.shuffle::<{ pick(3, 0, 0, 2) }>(cd); // 6 0 10 13
    let db = d.shuffle::<{ pick(0, 2, 0, 2) }>(b); // 15 11 1 5
    let cdb = c.shuffle::<{ pick(1, 0, 1, 3) }>(db); // 8 14 11 5
    [
        ab.permute::<{ pick(0, 2, 3, 1) }>(),   // 2 3 7 4
        acd.permute::<{ pick(0, 2, 1, 3) }>(),  // 6 10 0 13
        db.shuffle::<{ pick(0, 2, 1, 3) }>(cd), // 15 1 12 9
        cdb.permute::<{ pick(0, 2, 3, 1) }>(),  // 8 11 5 14
    ]
}
