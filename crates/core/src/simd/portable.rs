//! Plain Rust, for any CPU.
#![forbid(unsafe_code)]

use super::row::picked;
use super::{Block, Kernel, Vector};

pub(super) const LANES: usize = 4;

#[inline(always)]
pub(super) fn run<K: Kernel>(lanes: usize, kernel: K) -> K::Output {
    match lanes {
        ..=1 => enter::<K, 1>(kernel),
        2 => enter::<K, 2>(kernel),
        _ => enter::<K, 4>(kernel),
    }
}

#[inline(never)]
fn enter<K: Kernel, const N: usize>(kernel: K) -> K::Output {
    kernel.run::<Words, N>(())
}

#[derive(Clone, Copy)]
struct Words([u32; 4]);

impl Words {
    #[inline(always)]
    fn from_fn(word: impl Fn(usize) -> u32) -> Self {
        Self([word(0), word(1), word(2), word(3)])
    }
}

impl Vector for Words {
    type Cpu = ();
    const QUADS: usize = 1;

    #[inline(always)]
    fn from_quads((): (), quad: impl Fn(usize) -> [u32; 4]) -> Self {
        Self(quad(0))
    }

    #[inline(always)]
    fn quad(self, _index: usize) -> [u8; 16] {
        let mut bytes = [0; 16];
        self.store(&mut bytes);
        bytes
    }

    #[inline(always)]
    fn load((): (), bytes: &[u8]) -> Self {
        let words = bytes[..16].as_chunks().0;
        Self::from_fn(|i| u32::from_le_bytes(words[i]))
    }

    #[inline(always)]
    fn store(self, bytes: &mut [u8]) {
        for (bytes, word) in bytes[..16].as_chunks_mut().0.iter_mut().zip(self.0) {
            *bytes = word.to_le_bytes();
        }
    }

    #[inline(always)]
    fn load_rows<'a>((): (), block: impl Fn(usize) -> &'a Block) -> [Self; 4] {
        let row = |i: usize| Self::load((), &block(0)[16 * i..]);
        [row(0), row(1), row(2), row(3)]
    }

    #[inline(always)]
    fn join_rows(rows: [Self; 4]) -> [Self; 4] {
        rows
    }

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self::from_fn(|i| self.0[i].wrapping_add(other.0[i]))
    }

    #[inline(always)]
    fn xor(self, other: Self) -> Self {
        Self::from_fn(|i| self.0[i] ^ other.0[i])
    }

    #[inline(always)]
    fn rotate_right(self, bits: u32) -> Self {
        Self::from_fn(|i| self.0[i].rotate_right(bits))
    }

    #[inline(always)]
    fn shuffle<const PICK: i32>(self, other: Self) -> Self {
        Self::from_fn(|i| if i < 2 { self } else { other }.0[picked::<PICK>(i)])
    }
}
