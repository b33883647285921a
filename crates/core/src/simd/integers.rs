//! A row of one block in four plain integers.

use super::vector::{Kernel, Vector, picked};

#[inline(always)]
pub(super) fn run<K: Kernel>(kernel: K) -> K::Output {
    super::portable::enter::<K, Words, 1>(kernel)
}

#[derive(Clone, Copy)]
struct Words([u32; 4]);

impl Words {
    #[inline(always)]
    fn zip(self, other: Self, operation: impl Fn(u32, u32) -> u32) -> Self {
        let word = |i: usize| operation(self.0[i], other.0[i]);
        Self([word(0), word(1), word(2), word(3)])
    }
}

/// Also keeps the compiler from putting the four words back into a vector.
#[inline(always)]
fn opaque(#[allow(unused_mut, reason = "only some targets have `asm!`")] mut word: u32) -> u32 {
    #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
    #[allow(asm_sub_register, reason = "the register is not used")]
    // SAFETY: the template is only a comment.
    unsafe {
        core::arch::asm!("/* {} */", inout(reg) word, options(nomem, nostack, preserves_flags))
    };
    word
}

impl Vector for Words {
    type Cpu = ();
    type Wide = u64;
    const QUADS: usize = 1;

    #[inline(always)]
    fn from_quads((): (), quad: impl Fn(usize) -> [u32; 4]) -> Self {
        Self(quad(0))
    }

    #[inline(always)]
    fn quad(self, _index: usize) -> [u8; 16] {
        wide::bytemuck::cast(self.0.map(u32::to_le))
    }

    #[inline(always)]
    fn load((): (), bytes: &[u8]) -> Self {
        Self(wide::bytemuck::pod_read_unaligned::<[u32; 4]>(&bytes[..16]).map(u32::from_le))
    }

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        self.zip(other, u32::wrapping_add)
    }

    #[inline(always)]
    fn xor(self, other: Self) -> Self {
        self.zip(other, |a, b| a ^ b)
    }

    #[inline(always)]
    fn rotate_right(self, bits: u32) -> Self {
        self.zip(self, |word, _| word.rotate_right(bits))
    }

    #[inline(always)]
    fn shuffle<const PICK: i32>(self, other: Self) -> Self {
        let word = |from: Self, position| from.0[picked::<PICK>(position)];
        Self([word(self, 0), word(self, 1), word(other, 2), word(other, 3)])
    }

    #[inline(always)]
    fn barrier(self) -> Self {
        self.zip(self, |word, _| opaque(word))
    }
}
