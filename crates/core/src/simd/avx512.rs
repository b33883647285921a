//! x86-64 with 512-bit registers and one-instruction rotates.

use core::arch::{asm, x86_64::*};
use core::mem::transmute;

use super::avx2::{Avx2, Ymm, align_frame};
use super::doubled::Doubled;
use super::vector::{Block, Kernel, Vector, Vector64, pick};

pub(super) const LANES: usize = 16;

cpufeatures::new!(cpuid, "avx512f", "avx512vl");

/// Proof that the CPU has AVX-512 F and VL.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Avx512(Avx2);

impl Avx512 {
    pub fn detect() -> Option<Self> {
        Avx2::detect().filter(|_| cpuid::get()).map(Self)
    }

    #[inline(always)]
    pub fn run<K: Kernel>(self, lanes: usize, kernel: K) -> K::Output {
        // SAFETY: `self` proves AVX-512 F and VL.
        unsafe {
            match lanes {
                // More of the CPU's execution ports can run 256-bit operations. Compiled here,
                // those operations also get AVX-512's rotate instruction.
                ..=2 => enter::<K, Ymm, 1>(self.0, kernel),
                3..=4 => enter::<K, Zmm, 1>(self, kernel),
                5..=8 => enter::<K, Ymm, 4>(self.0, kernel),
                _ => enter::<K, Zmm, 4>(self, kernel),
            }
        }
    }

    #[inline(always)]
    pub fn run_doubled<K: Kernel>(self, kernel: K) -> K::Output {
        // SAFETY: `self` proves AVX-512 F and VL.
        unsafe { enter::<K, Doubled<Zmm>, 4>(self, kernel) }
    }
}

#[target_feature(enable = "avx512f,avx512vl")]
fn enter<K: Kernel, V: Vector, const N: usize>(cpu: V::Cpu, kernel: K) -> K::Output {
    align_frame();
    kernel.run::<V, N>(cpu)
}

#[derive(Clone, Copy)]
struct Zmm(__m512i);

/// It is not `pure`, so the barriers stay in order. Otherwise LLVM runs one state of a doubled row
/// far ahead of the other, and they no longer take turns.
#[inline]
#[target_feature(enable = "avx512f")]
fn opaque(mut value: __m512i) -> __m512i {
    // SAFETY: the template is only a comment.
    unsafe { asm!("/* {} */", inout(zmm_reg) value, options(nomem, nostack, preserves_flags)) };
    value
}

impl Vector for Zmm {
    type Cpu = Avx512;
    type Wide = Self;
    const QUADS: usize = 4;

    #[inline(always)]
    fn from_quads(_: Avx512, quad: impl Fn(usize) -> [u32; 4]) -> Self {
        // SAFETY: both types are 64 plain bytes.
        Self(unsafe { transmute::<[[u32; 4]; 4], __m512i>([quad(0), quad(1), quad(2), quad(3)]) })
    }

    #[inline(always)]
    fn quad(self, index: usize) -> [u8; 16] {
        // SAFETY: both types are 64 plain bytes.
        unsafe { transmute::<__m512i, [[u8; 16]; 4]>(self.0)[index] }
    }

    #[inline(always)]
    fn load(_: Avx512, bytes: &[u8]) -> Self {
        // SAFETY: the token proves AVX-512, and the slice is 64 bytes long.
        Self(unsafe { _mm512_loadu_si512(bytes[..64].as_ptr().cast()) })
    }

    #[inline(always)]
    fn store(self, bytes: &mut [u8]) {
        // SAFETY: `self` proves AVX-512, and the slice is 64 bytes long.
        unsafe { _mm512_storeu_si512(bytes[..64].as_mut_ptr().cast(), self.0) }
    }

    #[inline(always)]
    fn load_rows<'a>(cpu: Avx512, block: impl Fn(usize) -> &'a Block) -> [Self; 4] {
        // With four quads to a vector, `join_rows` is a transposition and so its own inverse.
        Self::join_rows([
            Self::load(cpu, block(0)),
            Self::load(cpu, block(1)),
            Self::load(cpu, block(2)),
            Self::load(cpu, block(3)),
        ])
    }

    #[inline(always)]
    fn join_rows(mut rows: [Self; 4]) -> [Self; 4] {
        const EVEN: i32 = pick(0, 2, 0, 2);
        const ODD: i32 = pick(1, 3, 1, 3);
        for _ in 0..2 {
            let [a, b, c, d] = rows;
            // SAFETY: the arguments prove AVX-512.
            rows = unsafe {
                [
                    Self(_mm512_shuffle_i32x4::<EVEN>(a.0, b.0)),
                    Self(_mm512_shuffle_i32x4::<EVEN>(c.0, d.0)),
                    Self(_mm512_shuffle_i32x4::<ODD>(a.0, b.0)),
                    Self(_mm512_shuffle_i32x4::<ODD>(c.0, d.0)),
                ]
            };
        }
        rows
    }

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        // SAFETY: `self` proves AVX-512.
        Self(unsafe { _mm512_add_epi32(self.0, other.0) })
    }

    #[inline(always)]
    fn xor(self, other: Self) -> Self {
        // SAFETY: `self` proves AVX-512.
        Self(unsafe { _mm512_xor_si512(self.0, other.0) })
    }

    #[inline(always)]
    fn rotate_right(self, bits: u32) -> Self {
        // SAFETY: `self` proves AVX-512.
        Self(unsafe { _mm512_rorv_epi32(self.0, _mm512_set1_epi32(bits as i32)) })
    }

    #[inline(always)]
    fn shuffle<const PICK: i32>(self, other: Self) -> Self {
        // SAFETY: `self` proves AVX-512.
        Self(unsafe {
            let (a, b) = (_mm512_castsi512_ps(self.0), _mm512_castsi512_ps(other.0));
            _mm512_castps_si512(_mm512_shuffle_ps::<PICK>(a, b))
        })
    }

    #[inline(always)]
    fn barrier(self) -> Self {
        // SAFETY: `self` proves AVX-512.
        Self(unsafe { opaque(self.0) })
    }

    #[inline(always)]
    fn prefetch(address: *const u8) {
        Ymm::prefetch(address);
    }
}

impl Vector64 for Zmm {
    type Cpu = Avx512;
    const LANES: usize = 8;

    #[inline(always)]
    fn from_lanes(_: Avx512, lane: impl Fn(usize) -> u64) -> Self {
        // SAFETY: both types are 64 plain bytes.
        Self(unsafe { transmute::<[u64; 8], __m512i>(core::array::from_fn(lane)) })
    }

    #[inline(always)]
    fn lane(self, index: usize) -> u64 {
        // SAFETY: both types are 64 plain bytes.
        unsafe { transmute::<__m512i, [u64; 8]>(self.0)[index] }
    }

    #[inline(always)]
    fn load_halves(cpu: Avx512, bytes: &[u8]) -> [Self; 2] {
        super::vector::load_halves(cpu, bytes)
    }

    #[inline(always)]
    fn add64(self, other: Self) -> Self {
        // SAFETY: `self` proves AVX-512.
        Self(unsafe { _mm512_add_epi64(self.0, other.0) })
    }

    #[inline(always)]
    fn multiply(self, other: Self) -> Self {
        // SAFETY: `self` proves AVX-512.
        Self(unsafe { multiply(self.0, other.0) })
    }

    #[inline(always)]
    fn and(self, other: Self) -> Self {
        // SAFETY: `self` proves AVX-512.
        Self(unsafe { _mm512_and_si512(self.0, other.0) })
    }

    #[inline(always)]
    fn shift_left(self, bits: u32) -> Self {
        // SAFETY: `self` proves AVX-512.
        Self(unsafe { _mm512_sll_epi64(self.0, _mm_cvtsi32_si128(bits as i32)) })
    }

    #[inline(always)]
    fn shift_right(self, bits: u32) -> Self {
        // SAFETY: `self` proves AVX-512.
        Self(unsafe { _mm512_srl_epi64(self.0, _mm_cvtsi32_si128(bits as i32)) })
    }
}

/// In a loop LLVM forgets that the intrinsic's operands are narrow, and multiplies three times.
#[inline]
#[target_feature(enable = "avx512f")]
fn multiply(a: __m512i, b: __m512i) -> __m512i {
    let product;
    // SAFETY: the instruction touches only these registers.
    unsafe {
        asm!("vpmuludq {}, {}, {}", lateout(zmm_reg) product, in(zmm_reg) a, in(zmm_reg) b, options(pure, nomem, nostack, preserves_flags));
    }
    product
}
