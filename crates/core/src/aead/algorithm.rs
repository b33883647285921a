//! The ciphers on offer, and their sizes.

use core::fmt;
use core::str::FromStr;

use crate::runtime::error::{Choices, Error, Result};

struct Spec {
    name: &'static str,
    /// Its number in the header of a file or a token.
    #[cfg_attr(not(feature = "std"), expect(dead_code, reason = "headers need `std`"))]
    number: u8,
    key: usize,
    nonce: usize,
    tag: usize,
    max_text: u64,
    max_aad: u64,
    /// Whether random nonces stay safe far beyond 2³² messages.
    seals: bool,
    /// Roughly how many times as fast as ChaCha20-BLAKE3 it is, on a CPU with AES instructions.
    speed: usize,
}

/// Makes the enum, `ALL` and `spec` from one table, so that they cannot disagree.
macro_rules! algorithms {
    ($($(#[doc = $doc:literal])+ $(#[cfg($feature:meta)])? $name:ident => $spec:expr,)+) => {
        /// An authenticated cipher. It parses from, and displays as, its [name](Self::name).
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Algorithm {
            $($(#[doc = $doc])+ $(#[cfg($feature)])? $name,)+
        }

        impl Algorithm {
            /// Every algorithm of this build, the default first.
            pub const ALL: &[Self] = &[$($(#[cfg($feature)])? Self::$name,)+];

            #[inline]
            const fn spec(self) -> &'static Spec {
                match self {
                    $($(#[cfg($feature)])? Self::$name => &$spec,)+
                }
            }
        }
    };
}

algorithms! {
    /// `chacha20-blake3`
    ChaCha20Blake3 => Spec {
        name: "chacha20-blake3", number: 1, key: 32, nonce: 24, tag: 32,
        max_text: u64::MAX, max_aad: u64::MAX, seals: true, speed: 1,
    },
    /// `chacha20-poly1305`, of RFC 8439
    ChaCha20Poly1305 => Spec {
        name: "chacha20-poly1305", number: 2, key: 32, nonce: 12, tag: 16,
        max_text: (1 << 38) - 64, max_aad: u64::MAX, seals: false, speed: 1,
    },
    /// `xchacha20-poly1305`, as in libsodium
    XChaCha20Poly1305 => Spec {
        name: "xchacha20-poly1305", number: 3, key: 32, nonce: 24, tag: 16,
        max_text: (1 << 38) - 64, max_aad: u64::MAX, seals: true, speed: 1,
    },
    /// `aes-256-gcm`
    #[cfg(feature = "aes")]
    Aes256Gcm => Spec {
        name: "aes-256-gcm", number: 4, key: 32, nonce: 12, tag: 16,
        max_text: (1 << 36) - 32, max_aad: (1 << 61) - 1, seals: false, speed: 2,
    },
    /// `aes-128-gcm`
    #[cfg(feature = "aes")]
    Aes128Gcm => Spec {
        name: "aes-128-gcm", number: 5, key: 16, nonce: 12, tag: 16,
        max_text: (1 << 36) - 32, max_aad: (1 << 61) - 1, seals: false, speed: 2,
    },
    /// `aes-256-gcm-siv`, of RFC 8452
    #[cfg(feature = "aes")]
    Aes256GcmSiv => Spec {
        name: "aes-256-gcm-siv", number: 6, key: 32, nonce: 12, tag: 16,
        max_text: 1 << 36, max_aad: 1 << 36, seals: true, speed: 1,
    },
    /// `aegis-256x4`, of RFC 10032
    #[cfg(feature = "aes")]
    Aegis256X4 => Spec {
        name: "aegis-256x4", number: 7, key: 32, nonce: 32, tag: 32,
        max_text: (1 << 61) - 1, max_aad: (1 << 61) - 1, seals: true, speed: 8,
    },
    /// `aegis-128x4`, of RFC 10032. One key may seal up to 2⁴⁸ messages.
    #[cfg(feature = "aes")]
    Aegis128X4 => Spec {
        name: "aegis-128x4", number: 8, key: 16, nonce: 16, tag: 32,
        max_text: (1 << 61) - 1, max_aad: (1 << 61) - 1, seals: true, speed: 8,
    },
    /// `aegis-256`, of RFC 10032, as in libsodium
    #[cfg(feature = "aes")]
    Aegis256 => Spec {
        name: "aegis-256", number: 9, key: 32, nonce: 32, tag: 32,
        max_text: (1 << 61) - 1, max_aad: (1 << 61) - 1, seals: true, speed: 4,
    },
}

/// The longest nonce and the longest tag in the table.
const LONGEST: (usize, usize) = {
    let (mut nonce, mut tag, mut rest) = (0, 0, Algorithm::ALL);
    while let [algorithm, others @ ..] = rest {
        let spec = algorithm.spec();
        nonce = if spec.nonce > nonce { spec.nonce } else { nonce };
        tag = if spec.tag > tag { spec.tag } else { tag };
        rest = others;
    }
    (nonce, tag)
};
pub(crate) const MAX_NONCE_SIZE: usize = LONGEST.0;
pub(crate) const MAX_TAG_SIZE: usize = LONGEST.1;

impl Default for Algorithm {
    fn default() -> Self {
        Self::ALL[0]
    }
}

impl Algorithm {
    /// The name that every language's API uses.
    pub const fn name(self) -> &'static str {
        self.spec().name
    }

    /// The length of a key, in bytes.
    #[inline]
    pub const fn key_size(self) -> usize {
        self.spec().key
    }

    /// The length of a nonce, in bytes.
    #[inline]
    pub const fn nonce_size(self) -> usize {
        self.spec().nonce
    }

    /// The length of a tag, in bytes.
    #[inline]
    pub const fn tag_size(self) -> usize {
        self.spec().tag
    }

    /// Roughly how many times as fast as ChaCha20-BLAKE3 this CPU runs it on a long message, and at
    /// least 1. It scales a threshold in bytes that stands for a time.
    #[doc(hidden)]
    #[inline]
    pub fn relative_speed(self) -> usize {
        match self.spec().speed {
            speed @ 2.. if has_aes_instructions() => speed,
            _ => 1,
        }
    }

    #[cfg(feature = "std")]
    #[inline]
    pub(crate) fn number(self) -> u8 {
        self.spec().number
    }

    #[cfg(feature = "std")]
    #[inline]
    pub(crate) fn with_number(number: u8) -> Option<Self> {
        Self::ALL.iter().copied().find(|algorithm| algorithm.number() == number)
    }

    /// Fails for an algorithm whose nonces are safe to choose at random only 2³² times.
    #[inline]
    pub fn check_seals(self) -> Result<()> {
        if self.spec().seals { Ok(()) } else { Err(Error::CannotSeal(self.name())) }
    }

    #[inline]
    pub(crate) fn check_limits(self, text_len: usize, aad_len: usize) -> Result<()> {
        let check = |name, max, actual| match actual as u64 <= max {
            true => Ok(()),
            false => Err(Error::TooLong { name, max, actual }),
        };
        check("message", self.spec().max_text, text_len)?;
        check("aad", self.spec().max_aad, aad_len)
    }
}

/// On x86-64, libaegis uses them only together with AVX.
#[inline]
fn has_aes_instructions() -> bool {
    #[cfg(all(feature = "aes", target_arch = "x86_64"))]
    return is_x86_feature_detected!("aes") && is_x86_feature_detected!("avx");
    #[cfg(all(feature = "aes", target_arch = "aarch64"))]
    return std::arch::is_aarch64_feature_detected!("aes");
    #[cfg(not(all(feature = "aes", any(target_arch = "x86_64", target_arch = "aarch64"))))]
    false
}

impl FromStr for Algorithm {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let named = |algorithm: &Self| algorithm.name().eq_ignore_ascii_case(name);
        let names = Choices(|i| Self::ALL.get(i).map(|algorithm| algorithm.name()));
        Self::ALL.iter().copied().find(named).ok_or(Error::UnknownAlgorithm(names))
    }
}

impl fmt::Display for Algorithm {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

#[cfg(all(test, target_pointer_width = "64"))]
mod tests {
    use super::*;

    #[test]
    fn a_message_may_not_outrun_the_block_counter() {
        let limit = 64 * u32::MAX as usize;
        for algorithm in [Algorithm::ChaCha20Poly1305, Algorithm::XChaCha20Poly1305] {
            assert!(algorithm.check_limits(limit, 0).is_ok());
            assert!(matches!(algorithm.check_limits(limit + 1, 0), Err(Error::TooLong { .. })));
        }
    }
}
