//! Any CPU. `wide` compiles to the 128-bit instructions that every CPU of the target has (SSE2,
//! NEON, WebAssembly's), and to plain integers where there are none.
#![forbid(unsafe_code)]

use wide::u32x4;

use super::doubled::Doubled;
use super::vector::picked;
use super::vector::{Kernel, Vector, Vector64};

pub(super) const LANES: usize = 4;

#[inline(always)]
pub(super) fn run<K: Kernel>(lanes: usize, kernel: K) -> K::Output {
    run_quads::<K, Quad>(lanes, kernel)
}

#[inline(always)]
pub(super) fn run_doubled<K: Kernel>(kernel: K) -> K::Output {
    enter::<K, Doubled<Quad>, 4>(kernel)
}

/// The choice of row for any 128-bit vector that needs no detection.
#[inline(always)]
pub(super) fn run_quads<K: Kernel, V: Vector<Cpu = ()>>(lanes: usize, kernel: K) -> K::Output {
    match lanes {
        ..=1 => enter::<K, V, 1>(kernel),
        2 => enter::<K, V, 2>(kernel),
        _ => enter::<K, V, 4>(kernel),
    }
}

#[inline(never)]
pub(super) fn enter<K: Kernel, V: Vector<Cpu = ()>, const N: usize>(kernel: K) -> K::Output {
    kernel.run::<V, N>(())
}

#[derive(Clone, Copy)]
struct Quad(u32x4);

impl Vector for Quad {
    type Cpu = ();
    type Wide = u64;
    const QUADS: usize = 1;

    #[inline(always)]
    fn from_quads((): (), quad: impl Fn(usize) -> [u32; 4]) -> Self {
        Self(quad(0).into())
    }

    #[inline(always)]
    fn quad(self, _index: usize) -> [u8; 16] {
        wide::bytemuck::cast(self.0.to_array().map(u32::to_le))
    }

    #[inline(always)]
    fn load((): (), bytes: &[u8]) -> Self {
        Self(wide::bytemuck::pod_read_unaligned::<[u32; 4]>(&bytes[..16]).map(u32::from_le).into())
    }

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self(self.0 + other.0)
    }

    #[inline(always)]
    fn xor(self, other: Self) -> Self {
        Self(self.0 ^ other.0)
    }

    #[inline(always)]
    fn rotate_right(self, bits: u32) -> Self {
        Self(self.0 >> bits | self.0 << (32 - bits))
    }

    /// LLVM recognises this and chooses among the target's shuffles.
    #[inline(always)]
    fn shuffle<const PICK: i32>(self, other: Self) -> Self {
        let word = |from: Self, position| from.0.to_array()[picked::<PICK>(position)];
        Self([word(self, 0), word(self, 1), word(other, 2), word(other, 3)].into())
    }
}

impl Vector64 for u64 {
    type Cpu = ();
    const LANES: usize = 1;

    #[inline(always)]
    fn from_lanes((): (), lane: impl Fn(usize) -> u64) -> Self {
        lane(0)
    }

    #[inline(always)]
    fn lane(self, _index: usize) -> u64 {
        self
    }

    #[inline(always)]
    fn load_halves((): (), bytes: &[u8]) -> [Self; 2] {
        let halves = bytes[..16].as_chunks().0;
        [Self::from_le_bytes(halves[0]), Self::from_le_bytes(halves[1])]
    }

    #[inline(always)]
    fn add64(self, other: Self) -> Self {
        self.wrapping_add(other)
    }

    #[inline(always)]
    fn multiply(self, other: Self) -> Self {
        Self::from(self as u32) * Self::from(other as u32)
    }

    #[inline(always)]
    fn and(self, other: Self) -> Self {
        self & other
    }

    #[inline(always)]
    fn shift_left(self, bits: u32) -> Self {
        self << bits
    }

    #[inline(always)]
    fn shift_right(self, bits: u32) -> Self {
        self >> bits
    }
}
