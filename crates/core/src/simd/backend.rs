//! The choice between instruction sets.

use core::fmt;

#[cfg(all(target_arch = "aarch64", target_feature = "neon", target_endian = "little"))]
use super::neon;
use super::portable;
use super::vector::Kernel;
#[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
use super::{avx2, avx512};

/// An instruction set that this CPU can run. All of them give the same bytes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Backend(pub(super) Isa);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Isa {
    Portable,
    #[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
    Avx2(avx2::Avx2),
    #[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
    Avx512(avx512::Avx512),
    #[cfg(all(target_arch = "aarch64", target_feature = "neon", target_endian = "little"))]
    Neon,
}

impl Backend {
    /// The backends that this CPU can run, fastest first. The last is always `portable`.
    pub fn available() -> impl Iterator<Item = Self> + Clone {
        let candidates = [
            #[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
            avx512::Avx512::detect().map(Isa::Avx512),
            #[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
            avx2::Avx2::detect().map(Isa::Avx2),
            #[cfg(all(
                target_arch = "aarch64",
                target_feature = "neon",
                target_endian = "little"
            ))]
            Some(Isa::Neon),
            Some(Isa::Portable),
        ];
        candidates.into_iter().flatten().map(Self)
    }

    /// `"portable"`, `"avx2"`, `"avx512"` or `"neon"`.
    pub fn name(self) -> &'static str {
        self.describe().0
    }

    /// How many blocks the widest row holds.
    pub(crate) fn lanes(self) -> usize {
        self.describe().1
    }

    fn describe(self) -> (&'static str, usize) {
        match self.0 {
            Isa::Portable => ("portable", portable::LANES),
            #[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
            Isa::Avx2(_) => ("avx2", avx2::LANES),
            #[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
            Isa::Avx512(_) => ("avx512", avx512::LANES),
            #[cfg(all(target_arch = "aarch64", target_feature = "neon", target_endian = "little"))]
            Isa::Neon => ("neon", neon::LANES),
        }
    }

    /// Runs `kernel` on the narrowest row with at least `lanes` lanes, or else on the widest.
    #[inline(always)]
    pub(crate) fn run<K: Kernel>(self, lanes: usize, kernel: K) -> K::Output {
        match self.0 {
            Isa::Portable => portable::run(lanes, kernel),
            #[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
            Isa::Avx2(cpu) => cpu.run(lanes, kernel),
            #[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
            Isa::Avx512(cpu) => cpu.run(lanes, kernel),
            #[cfg(all(target_arch = "aarch64", target_feature = "neon", target_endian = "little"))]
            Isa::Neon => neon::run(lanes, kernel),
        }
    }
}

impl fmt::Debug for Backend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
