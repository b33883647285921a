//! x86-64 with 256-bit registers.

use core::arch::{asm, x86_64::*};
use core::mem::transmute;

use super::doubled::Doubled;
use super::vector::byte_rotation;
use super::vector::{Block, Kernel, Vector, Vector64};

pub(super) const LANES: usize = 8;

cpufeatures::new!(cpuid, "avx2");

/// Proof that the CPU has AVX2.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Avx2(());

impl Avx2 {
    pub fn detect() -> Option<Self> {
        cpuid::get().then_some(Self(()))
    }

    #[inline(always)]
    pub fn run<K: Kernel>(self, lanes: usize, kernel: K) -> K::Output {
        // SAFETY: `self` proves AVX2.
        unsafe {
            match lanes {
                ..=2 => self.enter::<K, Ymm, 1>(kernel),
                3..=4 => self.enter::<K, Ymm, 2>(kernel),
                _ => self.enter::<K, Ymm, 4>(kernel),
            }
        }
    }

    #[inline(always)]
    pub fn run_doubled<K: Kernel>(self, kernel: K) -> K::Output {
        // SAFETY: `self` proves AVX2.
        unsafe { self.enter::<K, Doubled<Ymm>, 4>(kernel) }
    }

    #[target_feature(enable = "avx2")]
    fn enter<K: Kernel, V: Vector<Cpu = Self>, const N: usize>(self, kernel: K) -> K::Output {
        align_frame();
        kernel.run::<V, N>(self)
    }
}

/// Aligns the caller's stack frame to 64 bytes. Otherwise LLVM spills registers across cache lines,
/// and now and then across a page, which can make a kernel 40% slower.
#[inline(always)]
pub(super) fn align_frame() {
    #[repr(align(64))]
    struct Line(#[expect(dead_code, reason = "only its address matters")] u8);
    core::hint::black_box(&mut Line(0));
}

#[derive(Clone, Copy)]
pub(super) struct Ymm(__m256i);

#[inline]
#[target_feature(enable = "avx2")]
pub(super) fn opaque(mut value: __m256i) -> __m256i {
    // SAFETY: the template is only a comment.
    unsafe {
        asm!("/* {} */", inout(ymm_reg) value, options(pure, nomem, nostack, preserves_flags))
    };
    value
}

impl Vector for Ymm {
    type Cpu = Avx2;
    type Wide = Self;
    const QUADS: usize = 2;

    #[inline(always)]
    fn from_quads(_: Avx2, quad: impl Fn(usize) -> [u32; 4]) -> Self {
        // SAFETY: both types are 32 plain bytes.
        Self(unsafe { transmute::<[[u32; 4]; 2], __m256i>([quad(0), quad(1)]) })
    }

    #[inline(always)]
    fn quad(self, index: usize) -> [u8; 16] {
        // SAFETY: both types are 32 plain bytes.
        unsafe { transmute::<__m256i, [[u8; 16]; 2]>(self.0)[index] }
    }

    #[inline(always)]
    fn load(_: Avx2, bytes: &[u8]) -> Self {
        // SAFETY: the token proves AVX2, and the slice is 32 bytes long.
        Self(unsafe { _mm256_loadu_si256(bytes[..32].as_ptr().cast()) })
    }

    #[inline(always)]
    fn store(self, bytes: &mut [u8]) {
        // SAFETY: `self` proves AVX2, and the slice is 32 bytes long.
        unsafe { _mm256_storeu_si256(bytes[..32].as_mut_ptr().cast(), self.0) }
    }

    #[inline(always)]
    fn load_rows<'a>(_: Avx2, block: impl Fn(usize) -> &'a Block) -> [Self; 4] {
        let low = block(0).as_ptr().cast::<__m128i>();
        let high = block(1).as_ptr().cast::<__m128i>();
        // SAFETY: the token proves AVX2, and a block is four quads long.
        unsafe {
            [
                Self(_mm256_loadu2_m128i(high, low)),
                Self(_mm256_loadu2_m128i(high.add(1), low.add(1))),
                Self(_mm256_loadu2_m128i(high.add(2), low.add(2))),
                Self(_mm256_loadu2_m128i(high.add(3), low.add(3))),
            ]
        }
    }

    #[inline(always)]
    fn join_rows([a, b, c, d]: [Self; 4]) -> [Self; 4] {
        // SAFETY: the arguments prove AVX2.
        unsafe {
            [
                Self(_mm256_permute2x128_si256::<0x20>(a.0, b.0)),
                Self(_mm256_permute2x128_si256::<0x20>(c.0, d.0)),
                Self(_mm256_permute2x128_si256::<0x31>(a.0, b.0)),
                Self(_mm256_permute2x128_si256::<0x31>(c.0, d.0)),
            ]
        }
    }

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        // SAFETY: `self` proves AVX2.
        Self(unsafe { _mm256_add_epi32(self.0, other.0) })
    }

    #[inline(always)]
    fn xor(self, other: Self) -> Self {
        // SAFETY: `self` proves AVX2.
        Self(unsafe { _mm256_xor_si256(self.0, other.0) })
    }

    #[inline(always)]
    fn rotate_right(self, bits: u32) -> Self {
        // SAFETY: `self` proves AVX2.
        Self(unsafe {
            if bits.is_multiple_of(8) {
                // The byte order is hidden from LLVM, which would turn one that it can see into two
                // or more shuffles.
                let order = Self::from_quads(Avx2(()), |_| byte_rotation(bits / 8));
                _mm256_shuffle_epi8(self.0, opaque(order.0))
            } else {
                _mm256_or_si256(
                    _mm256_srl_epi32(self.0, _mm_cvtsi32_si128(bits as i32)),
                    _mm256_sll_epi32(self.0, _mm_cvtsi32_si128(32 - bits as i32)),
                )
            }
        })
    }

    #[inline(always)]
    fn shuffle<const PICK: i32>(self, other: Self) -> Self {
        // SAFETY: `self` proves AVX2.
        Self(unsafe {
            let (a, b) = (_mm256_castsi256_ps(self.0), _mm256_castsi256_ps(other.0));
            _mm256_castps_si256(_mm256_shuffle_ps::<PICK>(a, b))
        })
    }

    #[inline(always)]
    fn barrier(self) -> Self {
        // SAFETY: `self` proves AVX2.
        Self(unsafe { opaque(self.0) })
    }

    #[inline(always)]
    fn prefetch(address: *const u8) {
        // SAFETY: every x86-64 CPU has the instruction, and it never faults.
        unsafe { _mm_prefetch::<_MM_HINT_T0>(address.cast()) }
    }
}

impl Vector64 for Ymm {
    type Cpu = Avx2;
    const LANES: usize = 4;

    #[inline(always)]
    fn from_lanes(_: Avx2, lane: impl Fn(usize) -> u64) -> Self {
        // SAFETY: both types are 32 plain bytes.
        Self(unsafe { transmute::<[u64; 4], __m256i>(core::array::from_fn(lane)) })
    }

    #[inline(always)]
    fn lane(self, index: usize) -> u64 {
        // SAFETY: both types are 32 plain bytes.
        unsafe { transmute::<__m256i, [u64; 4]>(self.0)[index] }
    }

    #[inline(always)]
    fn load_halves(cpu: Avx2, bytes: &[u8]) -> [Self; 2] {
        super::vector::load_halves(cpu, bytes)
    }

    #[inline(always)]
    fn add64(self, other: Self) -> Self {
        // SAFETY: `self` proves AVX2.
        Self(unsafe { _mm256_add_epi64(self.0, other.0) })
    }

    #[inline(always)]
    fn multiply(self, other: Self) -> Self {
        // SAFETY: `self` proves AVX2.
        Self(unsafe { multiply(self.0, other.0) })
    }

    #[inline(always)]
    fn and(self, other: Self) -> Self {
        // SAFETY: `self` proves AVX2.
        Self(unsafe { _mm256_and_si256(self.0, other.0) })
    }

    #[inline(always)]
    fn shift_left(self, bits: u32) -> Self {
        // SAFETY: `self` proves AVX2.
        Self(unsafe { _mm256_sll_epi64(self.0, _mm_cvtsi32_si128(bits as i32)) })
    }

    #[inline(always)]
    fn shift_right(self, bits: u32) -> Self {
        // SAFETY: `self` proves AVX2.
        Self(unsafe { _mm256_srl_epi64(self.0, _mm_cvtsi32_si128(bits as i32)) })
    }
}

/// In a loop LLVM forgets that the intrinsic's operands are narrow, and multiplies three times.
#[inline]
#[target_feature(enable = "avx2")]
fn multiply(a: __m256i, b: __m256i) -> __m256i {
    let product;
    // SAFETY: the instruction touches only these registers.
    unsafe {
        asm!("vpmuludq {}, {}, {}", lateout(ymm_reg) product, in(ymm_reg) a, in(ymm_reg) b, options(pure, nomem, nostack, preserves_flags));
    }
    product
}
