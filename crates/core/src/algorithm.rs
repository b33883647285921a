//! The ciphers on offer, and their sizes.

use core::fmt;
use core::str::FromStr;

use crate::error::{Error, Result};
use crate::{KEY_SIZE, NONCE_SIZE, TAG_SIZE};

/// An authenticated cipher. It parses from, and displays as, its [name](Self::name).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Algorithm {
    /// `chacha20-blake3`
    #[default]
    ChaCha20Blake3,
    /// `chacha20-poly1305`, of RFC 8439
    ChaCha20Poly1305,
    /// `xchacha20-poly1305`, as in libsodium
    XChaCha20Poly1305,
    /// `aes-256-gcm`
    #[cfg(feature = "aes")]
    Aes256Gcm,
    /// `aes-128-gcm`
    #[cfg(feature = "aes")]
    Aes128Gcm,
    /// `aes-256-gcm-siv`, of RFC 8452
    #[cfg(feature = "aes")]
    Aes256GcmSiv,
}

struct Spec {
    name: &'static str,
    key: usize,
    nonce: usize,
    tag: usize,
    max_text: u64,
    max_aad: u64,
    /// Whether random nonces stay safe far beyond 2³² messages.
    seals: bool,
}

impl Algorithm {
    /// Every algorithm of this build, the default first.
    pub const ALL: &[Self] = &[
        Self::ChaCha20Blake3,
        Self::ChaCha20Poly1305,
        Self::XChaCha20Poly1305,
        #[cfg(feature = "aes")]
        Self::Aes256Gcm,
        #[cfg(feature = "aes")]
        Self::Aes128Gcm,
        #[cfg(feature = "aes")]
        Self::Aes256GcmSiv,
    ];

    #[inline]
    const fn spec(self) -> &'static Spec {
        const IETF: Spec = Spec {
            name: "chacha20-poly1305",
            key: 32,
            nonce: 12,
            tag: 16,
            max_text: (1 << 38) - 64,
            max_aad: u64::MAX,
            seals: false,
        };
        #[cfg(feature = "aes")]
        const GCM: Spec =
            Spec { name: "aes-256-gcm", max_text: (1 << 36) - 32, max_aad: (1 << 61) - 1, ..IETF };
        match self {
            Self::ChaCha20Blake3 => &Spec {
                name: "chacha20-blake3",
                key: KEY_SIZE,
                nonce: NONCE_SIZE,
                tag: TAG_SIZE,
                max_text: u64::MAX,
                max_aad: u64::MAX,
                seals: true,
            },
            Self::ChaCha20Poly1305 => &IETF,
            Self::XChaCha20Poly1305 => {
                &Spec { name: "xchacha20-poly1305", nonce: 24, seals: true, ..IETF }
            }
            #[cfg(feature = "aes")]
            Self::Aes256Gcm => &GCM,
            #[cfg(feature = "aes")]
            Self::Aes128Gcm => &Spec { name: "aes-128-gcm", key: 16, ..GCM },
            #[cfg(feature = "aes")]
            Self::Aes256GcmSiv => &Spec {
                name: "aes-256-gcm-siv",
                max_text: 1 << 36,
                max_aad: 1 << 36,
                seals: true,
                ..IETF
            },
        }
    }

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

    /// A key from the operating system's random generator.
    #[cfg(feature = "std")]
    pub fn generate_key(self) -> Result<crate::Key> {
        crate::Key::random(self.key_size())
    }

    /// A nonce from the operating system's random generator.
    #[cfg(feature = "std")]
    pub fn generate_nonce(self) -> Result<crate::Nonce> {
        let nonce = &mut [0; NONCE_SIZE][..self.nonce_size()];
        crate::os::random(nonce)?;
        Ok(crate::Nonce::new(nonce))
    }

    /// Fails for an algorithm whose nonces are too short to choose at random without limit.
    #[inline]
    pub fn check_seals(self) -> Result<()> {
        if self.spec().seals { Ok(()) } else { Err(Error::CannotSeal(self)) }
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

impl FromStr for Algorithm {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let named = |algorithm: &Self| algorithm.name().eq_ignore_ascii_case(name);
        Self::ALL.iter().copied().find(named).ok_or(Error::UnknownAlgorithm)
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
