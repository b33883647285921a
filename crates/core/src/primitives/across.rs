//! ChaCha20 and keyed BLAKE3 with a different message, under a different key, in each lane.
//!
//! Keys travel in blocks, which the lanes load and store whole: a ChaCha20 key is the first half
//! of a block, and a BLAKE3 key the second.

use super::blake3::{CHUNK_END, CHUNK_LEN, CHUNK_START, KEYED_HASH, PARENT, ROOT, compress};
use super::chacha20::{self, CONSTANTS};
use super::tree::Parts;
use super::words;
use crate::runtime::foreign::Buffer;
use crate::simd::{BLOCK_LEN, Backend, Block, Kernel, MAX_LANES, Row, Vector};

/// A block for each lane. Spare lanes compute on whatever is there, and are ignored.
pub(crate) type Blocks = [Block; MAX_LANES];

pub(crate) const EMPTY: Blocks = [[0; BLOCK_LEN]; MAX_LANES];

/// XORs each of `data` with its keystream. A nonce is the first 8 bytes of its block.
pub(crate) fn chacha20(backend: Backend, keys: &Blocks, nonces: &Blocks, data: &mut [Buffer<'_>]) {
    backend.run(MAX_LANES, Keystreams { keys, nonces, data });
}

/// Output block `counter` of the hash of `len` bytes, which are zero-padded to a block.
pub(crate) fn expand(
    backend: Backend,
    keys: &Blocks,
    inputs: &Blocks,
    len: usize,
    counter: u32,
    out: &mut Blocks,
) {
    let (start, end) = (CHUNK_START, CHUNK_END | ROOT);
    let (inputs, last_lens) = (inputs.each_ref().map(|block| &block[..]), [len as u32; MAX_LANES]);
    backend.run(MAX_LANES, Nodes { keys, inputs, blocks: 1, last_lens, counter, start, end, out });
}

/// The keyed hashes of inputs that all have the same number of blocks.
pub(crate) struct Hashes<'a, 'b> {
    pub backend: Backend,
    pub keys: &'a Blocks,
    pub inputs: &'a mut [Parts<'b>],
    /// The length of each input's final block.
    pub last_lens: [u32; MAX_LANES],
    /// Room for one chunk of each input, or all of it if it is shorter.
    pub staging: &'a mut [u8],
}

impl Hashes<'_, '_> {
    /// Each hash is the first half of its block of `out`.
    pub fn hash(&mut self, blocks: usize, out: &mut Blocks) {
        self.subtree(0, blocks, ROOT, true, out);
    }

    /// The inputs are equally long, so their trees have one shape and are climbed together.
    fn subtree(&mut self, index: u32, blocks: usize, root: u32, last: bool, out: &mut Blocks) {
        const CHUNK_BLOCKS: usize = CHUNK_LEN / BLOCK_LEN;
        let (keys, whole) = (self.keys, [BLOCK_LEN as u32; MAX_LANES]);
        if blocks > CHUNK_BLOCKS {
            let (left_blocks, mut children) = (1 << (blocks - 1).ilog2(), EMPTY);
            self.subtree(index, left_blocks, 0, false, &mut children);
            self.subtree(
                index + (left_blocks / CHUNK_BLOCKS) as u32,
                blocks - left_blocks,
                0,
                last,
                out,
            );
            for (children, right) in children.iter_mut().zip(&*out) {
                children[32..].copy_from_slice(&right[..32]);
            }
            let inputs = children.each_ref().map(|block| &block[..]);
            let nodes = Nodes {
                keys,
                inputs,
                blocks: 1,
                last_lens: whole,
                counter: 0,
                start: PARENT,
                end: root,
                out,
            };
            return self.backend.run(MAX_LANES, nodes);
        }

        let mut inputs: [&[u8]; MAX_LANES] = Default::default();
        let staging = self.staging.chunks_exact_mut(blocks * BLOCK_LEN);
        for ((input, parts), staged) in inputs.iter_mut().zip(&mut *self.inputs).zip(staging) {
            *input = parts.take_chunk().unwrap_or_else(|| {
                staged.as_chunks_mut().0[blocks - 1] = [0; BLOCK_LEN];
                parts.copy_to(staged);
                staged
            });
        }
        let first = inputs[0];
        inputs[self.inputs.len()..].fill(first);
        let last_lens = if last { self.last_lens } else { whole };
        let (start, end) = (CHUNK_START, CHUNK_END | root);
        self.backend.run(
            MAX_LANES,
            Nodes { keys, inputs, blocks, last_lens, counter: index, start, end, out },
        );
    }
}

/// One BLAKE3 node of `blocks` blocks in each lane. The whole output block is kept.
struct Nodes<'a> {
    keys: &'a Blocks,
    inputs: [&'a [u8]; MAX_LANES],
    blocks: usize,
    last_lens: [u32; MAX_LANES],
    counter: u32,
    /// Flags for a node's first and final blocks.
    start: u32,
    end: u32,
    out: &'a mut Blocks,
}

impl Kernel for Nodes<'_> {
    type Output = ();

    #[inline(always)]
    fn run<V: Vector, const N: usize>(self, cpu: V::Cpu) {
        let [_, _, low, high] = Row::<V, N>::load(cpu, |lane| &self.keys[lane]);
        let mut cv = [low, high];
        for block in 0..self.blocks {
            let ends = block + 1 == self.blocks;
            let flags = KEYED_HASH
                | if block == 0 { self.start } else { 0 }
                | if ends { self.end } else { 0 };
            let position = match ends {
                true => Row::from_lanes(cpu, |lane| [self.counter, 0, self.last_lens[lane], flags]),
                false => Row::splat(cpu, [self.counter, 0, BLOCK_LEN as u32, flags]),
            };
            let message = Row::load(cpu, |lane| &self.inputs[lane].as_chunks().0[block]);
            let [a, b, c, d] = compress(cpu, cv, position, message);
            if ends {
                let output = Row::join([a.xor(c), b.xor(d), c.xor(cv[0]), d.xor(cv[1])]);
                for (i, vector) in output.as_flattened().iter().enumerate() {
                    vector.store(&mut self.out.as_flattened_mut()[i * V::BYTES..]);
                }
            }
            cv = [a.xor(c), b.xor(d)];
        }
    }
}

struct Keystreams<'a, 'b> {
    keys: &'a Blocks,
    nonces: &'a Blocks,
    data: &'a mut [Buffer<'b>],
}

impl Kernel for Keystreams<'_, '_> {
    type Output = ();

    #[inline(always)]
    fn run<V: Vector, const N: usize>(self, cpu: V::Cpu) {
        let [low, high, ..] = Row::<V, N>::load(cpu, |lane| &self.keys[lane]);
        let nonces = Row::from_lanes(cpu, |lane| {
            let [first, second] = words(&self.nonces[lane]);
            [0, 0, first, second]
        });
        let mut state = [Row::splat(cpu, CONSTANTS), low, high, nonces];
        let longest = self.data.iter().map(Buffer::len).max().unwrap_or(0);
        for _ in 0..longest.div_ceil(BLOCK_LEN) {
            let keystream = Row::join(chacha20::block(state));
            let blocks = keystream.as_flattened().chunks_exact(BLOCK_LEN / V::BYTES);
            for (data, block) in self.data.iter_mut().zip(blocks) {
                if data.len() >= BLOCK_LEN {
                    chacha20::xor_whole(cpu, block, data);
                } else if !data.is_empty() {
                    chacha20::xor(cpu, block, data);
                }
            }
            state[3] = state[3].add(Row::splat(cpu, [1, 0, 0, 0]));
        }
    }
}
