//! Two more shapes of row, and the CPUs on which they win.
//!
//! Where a vector instruction takes two cycles, the ordinary rows leave the CPU waiting. One chain
//! of blocks is then quicker in plain integers, and many blocks need twice as many chains.

use super::choice::{Choice, named_by};
use crate::runtime::error::{Choices, Error, Result};

/// Which of the optional rows a backend uses. All give the same bytes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Shapes {
    /// One lane runs in plain integers.
    pub integers: bool,
    /// The widest row is two states that take turns.
    pub doubled: bool,
}

pub(super) const PLAIN: Shapes = Shapes { integers: false, doubled: false };
const INTEGERS: Shapes = Shapes { integers: true, doubled: false };
const DOUBLED: Shapes = Shapes { integers: false, doubled: true };
pub(super) const BOTH: Shapes = Shapes { integers: true, doubled: true };

const ALL: [(&str, Shapes); 4] =
    [("plain", PLAIN), ("integers", INTEGERS), ("doubled", DOUBLED), ("both", BOTH)];

/// A CPU, as it identifies itself.
#[derive(Clone, Copy)]
#[allow(dead_code, reason = "each target makes only its own")]
enum Model {
    Amd { family: u32 },
    Arm { part: u32 },
    Apple,
    Other,
}

impl Model {
    fn shapes(self) -> Shapes {
        match self {
            // Zen 5
            Self::Amd { family: 0x1a } => BOTH,
            // Neoverse V1, V2 and V3, which have four vector pipes as Apple's cores do
            Self::Arm { part: 0xd40 | 0xd4f | 0xd84 } | Self::Apple => BOTH,
            // Neoverse N1, N2 and N3: one state already fills their two pipes
            Self::Arm { part: 0xd0c | 0xd49 | 0xd8e } => INTEGERS,
            _ => PLAIN,
        }
    }

    #[cfg(all(target_arch = "x86_64", not(target_env = "sgx")))]
    fn detect() -> Self {
        use core::arch::x86_64::__cpuid;
        #[allow(unused_unsafe, reason = "later versions of Rust call it safe")]
        // SAFETY: every x86-64 CPU has these two leaves.
        let (vendor, signature) = unsafe { (__cpuid(0).ebx, __cpuid(1).eax) };
        match &vendor.to_le_bytes() {
            b"Auth" => Self::Amd { family: (signature >> 8 & 0xf) + (signature >> 20 & 0xff) },
            _ => Self::Other,
        }
    }

    #[cfg(all(target_arch = "aarch64", target_os = "linux"))]
    fn detect() -> Self {
        let mut id = 0_u64;
        // SAFETY: the flag says that the kernel lets us read this register.
        unsafe {
            if libc::getauxval(libc::AT_HWCAP) & libc::HWCAP_CPUID != 0 {
                core::arch::asm!("mrs {}, MIDR_EL1", out(reg) id, options(nomem, nostack));
            }
        }
        match (id >> 24) as u8 {
            b'A' => Self::Arm { part: (id >> 4 & 0xfff) as u32 },
            b'a' => Self::Apple,
            _ => Self::Other,
        }
    }

    #[cfg(not(any(
        all(target_arch = "x86_64", not(target_env = "sgx")),
        all(target_arch = "aarch64", target_os = "linux")
    )))]
    fn detect() -> Self {
        let is_apple = cfg!(all(target_arch = "aarch64", target_vendor = "apple"));
        if is_apple { Self::Apple } else { Self::Other }
    }
}

impl Shapes {
    /// The shapes that suit this CPU. The answer is cached, because asking for the CPU's model
    /// takes microseconds in a virtual machine.
    #[inline]
    pub(super) fn of_this_cpu() -> Self {
        static CHOICE: Choice = Choice::new();
        let find = || Ok(Model::detect().shapes().index());
        ALL[CHOICE.get_or(find).unwrap_or_default()].1
    }

    /// The shapes that `CHACHA20BLAKE3_SHAPES` names at the first call, if it is set.
    #[inline]
    pub(super) fn forced() -> Result<Option<Self>> {
        static CHOICE: Choice = Choice::new();
        const NAMES: Choices = Choices(|i| ALL.get(i).map(|&(name, _)| name));
        let index = CHOICE.get_or(|| {
            let index = named_by("CHACHA20BLAKE3_SHAPES", NAMES, Error::ShapesVariable)?;
            Ok(index.unwrap_or(ALL.len()))
        })?;
        Ok(ALL.get(index).map(|&(_, shapes)| shapes))
    }

    /// Whether a single chain of blocks is to run in plain integers.
    #[cfg(feature = "hash")]
    #[inline]
    pub fn chains_in_integers() -> Result<bool> {
        Ok(Self::forced()?.unwrap_or_else(Self::of_this_cpu).integers)
    }

    pub(super) fn name(self) -> &'static str {
        ALL[self.index()].0
    }

    fn index(self) -> usize {
        usize::from(self.integers) + 2 * usize::from(self.doubled)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_combination_has_its_own_name() {
        for (name, shapes) in ALL {
            assert_eq!(shapes.name(), name);
        }
    }

    /// Without this, a mistake in reading the model would only show as lost speed.
    #[test]
    #[cfg(all(target_arch = "x86_64", target_os = "linux"))]
    fn the_model_is_the_one_that_the_kernel_sees() {
        let info = std::fs::read_to_string("/proc/cpuinfo").unwrap();
        let field = |name| info.lines().find(|line| line.starts_with(name))?.split(": ").nth(1);
        let expected = field("cpu family").filter(|_| field("vendor_id") == Some("AuthenticAMD"));
        let family = if let Model::Amd { family } = Model::detect() { Some(family) } else { None };
        assert_eq!(family.map(|family| family.to_string()).as_deref(), expected);
    }
}
