//! 64-bit ARM. This module is compiled only for little-endian targets that always have NEON.

use core::arch::{aarch64::*, asm};
use core::mem::transmute;

use super::doubled::Doubled;
use super::portable::{enter, run_quads};
use super::vector::{Kernel, Vector, Vector64};
use super::vector::{byte_rotation, picked};

pub(super) const LANES: usize = 4;

#[inline(always)]
pub(super) fn run<K: Kernel>(lanes: usize, kernel: K) -> K::Output {
    run_quads::<K, Quad>(lanes, kernel)
}

#[inline(always)]
pub(super) fn run_doubled<K: Kernel>(kernel: K) -> K::Output {
    enter::<K, Doubled<Quad>, 4>(kernel)
}

#[derive(Clone, Copy)]
struct Quad(uint32x4_t);

impl Quad {
    #[inline(always)]
    fn pair(self) -> uint64x2_t {
        // SAFETY: the target has NEON.
        unsafe { vreinterpretq_u64_u32(self.0) }
    }

    #[inline(always)]
    fn words(self) -> [u32; 4] {
        // SAFETY: both types are 16 plain bytes.
        unsafe { transmute::<uint32x4_t, [u32; 4]>(self.0) }
    }
}

impl Vector for Quad {
    type Cpu = ();
    type Wide = Self;
    const QUADS: usize = 1;

    #[inline(always)]
    fn from_quads((): (), quad: impl Fn(usize) -> [u32; 4]) -> Self {
        // SAFETY: both types are 16 plain bytes.
        Self(unsafe { transmute::<[u32; 4], uint32x4_t>(quad(0)) })
    }

    #[inline(always)]
    fn quad(self, _index: usize) -> [u8; 16] {
        // SAFETY: both types are 16 plain bytes.
        unsafe { transmute::<uint32x4_t, [u8; 16]>(self.0) }
    }

    #[inline(always)]
    fn load((): (), bytes: &[u8]) -> Self {
        // SAFETY: the target has NEON, and the slice is 16 bytes long.
        Self(unsafe { vreinterpretq_u32_u8(vld1q_u8(bytes[..16].as_ptr())) })
    }

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        // SAFETY: the target has NEON.
        Self(unsafe { vaddq_u32(self.0, other.0) })
    }

    #[inline(always)]
    fn xor(self, other: Self) -> Self {
        // SAFETY: the target has NEON.
        Self(unsafe { veorq_u32(self.0, other.0) })
    }

    #[inline(always)]
    fn rotate_right(self, bits: u32) -> Self {
        // SAFETY: the target has NEON.
        Self(unsafe {
            match bits {
                16 => vreinterpretq_u32_u16(vrev32q_u16(vreinterpretq_u16_u32(self.0))),
                8 | 24 => {
                    let order = Self::from_quads((), |_| byte_rotation(bits / 8));
                    let order = vreinterpretq_u8_u32(order.0);
                    vreinterpretq_u32_u8(vqtbl1q_u8(vreinterpretq_u8_u32(self.0), order))
                }
                // A negative count shifts right.
                _ => vorrq_u32(
                    vshlq_u32(self.0, vdupq_n_s32(-(bits as i32))),
                    vshlq_u32(self.0, vdupq_n_s32(32 - bits as i32)),
                ),
            }
        })
    }

    /// NEON has no general word shuffle, so LLVM chooses among `ext`, `uzp`, `zip` and `trn`.
    #[inline(always)]
    fn shuffle<const PICK: i32>(self, other: Self) -> Self {
        let word = |from: Self, position| from.words()[picked::<PICK>(position)];
        Self::from_quads((), |_| [word(self, 0), word(self, 1), word(other, 2), word(other, 3)])
    }

    /// It is not `pure`, so the two states of a doubled row stay in step.
    #[inline(always)]
    fn barrier(mut self) -> Self {
        // SAFETY: the template is only a comment.
        unsafe { asm!("/* {:v} */", inout(vreg) self.0, options(nomem, nostack, preserves_flags)) };
        self
    }
}

impl Vector64 for Quad {
    type Cpu = ();
    const LANES: usize = 2;

    #[inline(always)]
    fn from_lanes(_: (), lane: impl Fn(usize) -> u64) -> Self {
        // SAFETY: both types are 16 plain bytes.
        Self(unsafe { transmute::<[u64; 2], uint32x4_t>(core::array::from_fn(lane)) })
    }

    #[inline(always)]
    fn lane(self, index: usize) -> u64 {
        // SAFETY: both types are 16 plain bytes.
        unsafe { transmute::<uint32x4_t, [u64; 2]>(self.0)[index] }
    }

    #[inline(always)]
    fn load_halves(cpu: (), bytes: &[u8]) -> [Self; 2] {
        super::vector::load_halves(cpu, bytes)
    }

    #[inline(always)]
    fn add64(self, other: Self) -> Self {
        // SAFETY: the target has NEON.
        Self(unsafe { vreinterpretq_u32_u64(vaddq_u64(self.pair(), other.pair())) })
    }

    #[inline(always)]
    fn multiply(self, other: Self) -> Self {
        // SAFETY: the target has NEON.
        Self(unsafe {
            vreinterpretq_u32_u64(vmull_u32(vmovn_u64(self.pair()), vmovn_u64(other.pair())))
        })
    }

    #[inline(always)]
    fn and(self, other: Self) -> Self {
        // SAFETY: the target has NEON.
        Self(unsafe { vandq_u32(self.0, other.0) })
    }

    #[inline(always)]
    fn shift_left(self, bits: u32) -> Self {
        // SAFETY: the target has NEON.
        Self(unsafe { vreinterpretq_u32_u64(vshlq_u64(self.pair(), vdupq_n_s64(bits.into()))) })
    }

    #[inline(always)]
    fn shift_right(self, bits: u32) -> Self {
        // SAFETY: the target has NEON.
        Self(unsafe {
            vreinterpretq_u32_u64(vshlq_u64(self.pair(), vdupq_n_s64(-i64::from(bits))))
        })
    }
}
