//! The choice between instruction sets.

use core::fmt;

#[cfg(all(target_arch = "aarch64", target_feature = "neon", target_endian = "little"))]
use super::neon;
use super::shapes::{BOTH, PLAIN, Shapes};
use super::vector::Kernel;
#[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
use super::{avx2, avx512};
use super::{integers, portable};

/// An instruction set that this CPU can run. All of them give the same bytes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Backend(pub(super) Isa, pub(super) Shapes);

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

struct Description {
    name: &'static str,
    lanes: usize,
    registers: usize,
}

impl Isa {
    #[inline]
    fn describe(self) -> Description {
        let (name, lanes, registers) = match self {
            Self::Portable => ("portable", portable::LANES, 16),
            #[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
            Self::Avx2(_) => ("avx2", avx2::LANES, 16),
            #[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
            Self::Avx512(_) => ("avx512", avx512::LANES, 32),
            #[cfg(all(target_arch = "aarch64", target_feature = "neon", target_endian = "little"))]
            Self::Neon => ("neon", neon::LANES, 32),
        };
        Description { name, lanes, registers }
    }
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
        let Shapes { integers, doubled } = Shapes::of_this_cpu();
        candidates.into_iter().flatten().map(move |isa| {
            // Two states fill 32 registers.
            Self(isa, Shapes { integers, doubled: doubled && isa.describe().registers >= 32 })
        })
    }

    /// Each available backend without the optional rows and with them, whatever suits this CPU. For tests.
    #[doc(hidden)]
    pub fn in_every_shape() -> impl Iterator<Item = Self> + Clone {
        Self::available().flat_map(|Self(isa, _)| [Self(isa, PLAIN), Self(isa, BOTH)])
    }

    /// `"portable"`, `"avx2"`, `"avx512"` or `"neon"`.
    pub fn name(self) -> &'static str {
        self.0.describe().name
    }

    /// How many blocks the widest row of [`Self::run`] holds.
    #[inline]
    pub(crate) fn lanes(self) -> usize {
        self.0.describe().lanes
    }

    /// How many blocks the widest row of [`Self::run_shaped`] holds.
    #[inline]
    pub(crate) fn width(self) -> usize {
        self.lanes() << usize::from(self.1.doubled)
    }

    /// Whether one lane more than `lanes` would take [`Self::run_shaped`] to a slower row.
    #[inline]
    pub(crate) fn fills_a_row(self, lanes: usize) -> bool {
        matches!(lanes, 4 | 8 | 16) || (lanes == 1 && self.1.integers)
    }

    /// Like [`Self::run`], with the [`Shapes`] too. Only the busiest kernels repay the extra code.
    ///
    /// The kernel is lent, because the compiler would copy it on the way, and reading fields that were
    /// just written one by one stalls the CPU.
    #[inline(always)]
    pub(crate) fn run_shaped<K>(self, lanes: usize, kernel: &mut K)
    where
        for<'k> &'k mut K: Kernel<Output = ()>,
    {
        if self.1.integers && lanes == 1 {
            return integers::run(kernel);
        }
        if !self.1.doubled || lanes <= self.lanes() {
            return self.run(lanes, kernel);
        }
        match self.0 {
            Isa::Portable => portable::run_doubled(kernel),
            #[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
            Isa::Avx2(cpu) => cpu.run_doubled(kernel),
            #[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
            Isa::Avx512(cpu) => cpu.run_doubled(kernel),
            #[cfg(all(target_arch = "aarch64", target_feature = "neon", target_endian = "little"))]
            Isa::Neon => neon::run_doubled(kernel),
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
        write!(f, "{} ({})", self.name(), self.1.name())
    }
}
