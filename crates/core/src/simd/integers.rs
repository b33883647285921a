//! A row of one block in four plain integers.

use super::vector::{Kernel, Vector, picked};

#[inline(always)]
pub(super) fn run<K: Kernel>(kernel: K) -> K::Output {
    super::portable::enter::<K, Words, 1>(kernel)
}

/// Each word has 64 bits to itself. Side by side, the compiler would pack pairs of them into one register, and
/// spend time in each round on taking them apart.
#[derive(Clone, Copy)]
struct Words([u64; 4]);

impl Words {
    #[inline(always)]
    fn new(word: impl Fn(usize) -> u32) -> Self {
        Self([word(0).into(), word(1).into(), word(2).into(), word(3).into()])
    }

    #[inline(always)]
    fn word(self, index: usize) -> u32 {
        self.0[index] as u32
    }

    #[inline(always)]
    fn zip(self, other: Self, operation: impl Fn(u32, u32) -> u32) -> Self {
        Self::new(|i| operation(self.word(i), other.word(i)))
    }
}

/// Hides where `word` came from. The compiler would otherwise regroup the sums of a round, which makes
/// the chain longer, or put the four words back into a vector.
#[inline(always)]
fn opaque(#[allow(unused_mut, reason = "only some targets have `asm!`")] mut word: u32) -> u32 {
    #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
    #[allow(asm_sub_register, reason = "the register is not used")]
    // SAFETY: the template is only a comment.
    unsafe {
        core::arch::asm!("/* {} */", inout(reg) word, options(pure, nomem, nostack, preserves_flags))
    };
    word
}

impl Vector for Words {
    type Cpu = ();
    type Wide = u64;
    const QUADS: usize = 1;

    #[inline(always)]
    fn from_quads((): (), quad: impl Fn(usize) -> [u32; 4]) -> Self {
        let words = quad(0);
        Self::new(|i| words[i])
    }

    #[inline(always)]
    fn quad(self, _index: usize) -> [u8; 16] {
        wide::bytemuck::cast(self.0.map(|word| opaque(word as u32).to_le()))
    }

    #[inline(always)]
    fn load((): (), bytes: &[u8]) -> Self {
        let words = bytes[..16].as_chunks().0;
        Self::new(|i| u32::from_le_bytes(words[i]))
    }

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        self.zip(other, |a, b| opaque(a.wrapping_add(b)))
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
}
