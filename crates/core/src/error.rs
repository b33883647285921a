//! Every error and its wording. No message ever holds a key or data.

use core::fmt;

/// The result of any call in this crate.
pub type Result<T> = core::result::Result<T, Error>;

/// Why a call failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The message is not authentic under this key, nonce and associated data.
    #[error("decryption failed")]
    Decryption,

    /// An argument has the wrong length.
    #[error("{name} must be exactly {expected} bytes, got {actual}")]
    Length {
        /// The argument.
        name: &'static str,
        /// The length that it must have.
        expected: usize,
        /// The length that it has.
        actual: usize,
    },

    /// A key has the wrong length, and seems to be the text form of one with the right length.
    #[error(
        "key must be exactly {expected} bytes, got {actual}: it looks like {encoding} text, so decode it first"
    )]
    EncodedKey {
        /// The length that it must have.
        expected: usize,
        /// The length that it has.
        actual: usize,
        /// `"hex"` or `"Base64"`.
        encoding: &'static str,
    },

    /// A buffer has too little room.
    #[error("{name} must be at least {needed} bytes, got {actual}")]
    TooShort {
        /// The argument.
        name: &'static str,
        /// The least length that will do.
        needed: usize,
        /// The length that it has.
        actual: usize,
    },

    /// A number is out of range.
    #[error("{name} must be between {min} and {max}, got {actual}")]
    Range {
        /// The argument.
        name: &'static str,
        /// The least value allowed.
        min: u64,
        /// The greatest value allowed.
        max: u64,
        /// The value given.
        actual: u64,
    },

    /// `CHACHA20BLAKE3_BACKEND` names no backend that this CPU can run.
    #[error("CHACHA20BLAKE3_BACKEND must name a backend that this CPU can run: {}", Backends)]
    BackendVariable,

    /// `CHACHA20BLAKE3_THREADS` is not a usable number.
    #[cfg(feature = "std")]
    #[error("CHACHA20BLAKE3_THREADS must be a number between 1 and {}", crate::threads::MAX)]
    ThreadsVariable,

    /// A [`Stream`](crate::Stream) has used all its nonces.
    #[error("this stream has used all its nonces; start a new one with a new key")]
    StreamExhausted,

    /// The object was inherited through `fork`, so the parent may use the same nonces.
    #[error(
        "cannot encrypt with a stream inherited through fork, since the parent would use the same nonces; start a new one with a new key or nonce"
    )]
    Forked,

    /// The operating system gave no random bytes.
    #[cfg(feature = "std")]
    #[error("the operating system's random generator failed: {0}")]
    Random(#[from] getrandom::Error),
}

/// The broad cause of an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// The input is not authentic.
    Decryption,
    /// An argument or a setting is wrong.
    Argument,
    /// The object can no longer do this.
    State,
    /// The operating system failed.
    System,
}

impl Error {
    /// The broad cause.
    pub fn kind(&self) -> ErrorKind {
        match self {
            Self::Decryption => ErrorKind::Decryption,
            Self::StreamExhausted | Self::Forked => ErrorKind::State,
            #[cfg(feature = "std")]
            Self::Random(_) => ErrorKind::System,
            _ => ErrorKind::Argument,
        }
    }
}

struct Backends;

impl fmt::Display for Backends {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (i, backend) in crate::Backend::available().enumerate() {
            write!(f, "{}{}", if i == 0 { "" } else { ", " }, backend.name())?;
        }
        Ok(())
    }
}

#[inline]
pub(crate) fn check_len(name: &'static str, expected: usize, bytes: &[u8]) -> Result<()> {
    let actual = bytes.len();
    if actual == expected { Ok(()) } else { Err(Error::Length { name, expected, actual }) }
}

#[inline]
pub(crate) fn exactly<'a, const N: usize>(
    name: &'static str,
    bytes: &'a [u8],
) -> Result<&'a [u8; N]> {
    bytes.try_into().map_err(|_| Error::Length { name, expected: N, actual: bytes.len() })
}

/// The first `needed` bytes of `out`.
#[inline]
pub(crate) fn room(out: &mut [u8], needed: usize) -> Result<&mut [u8]> {
    let actual = out.len();
    out.get_mut(..needed).ok_or(Error::TooShort { name: "output", needed, actual })
}

#[cfg(feature = "std")]
pub(crate) fn check_range(name: &'static str, min: usize, max: usize, actual: usize) -> Result<()> {
    if (min..=max).contains(&actual) {
        return Ok(());
    }
    Err(Error::Range { name, min: min as u64, max: max as u64, actual: actual as u64 })
}
