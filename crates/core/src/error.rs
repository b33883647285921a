//! Every error and its wording. No message ever holds a key or data.

use core::fmt;

use crate::{Algorithm, Backend};

/// The result of any call in this crate.
pub type Result<T, E = Error> = core::result::Result<T, E>;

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
        /// `"hex"`, `"Base64"` or `"encode_key"`.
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

    /// An input is longer than the algorithm allows.
    #[error("{name} must be at most {max} bytes, got {actual}")]
    TooLong {
        /// The argument.
        name: &'static str,
        /// The greatest length allowed.
        max: u64,
        /// The length that it has.
        actual: usize,
    },

    /// A name is not that of an [`Algorithm`].
    #[error("algorithm must be one of {}", List(Algorithm::ALL.iter().map(|algorithm| algorithm.name())))]
    UnknownAlgorithm,

    /// The algorithm's nonce is too short to be chosen at random without limit.
    #[error(
        "cannot seal with {0}: its random nonces are safe for only 2^32 messages; use chacha20-blake3, xchacha20-poly1305 or aes-256-gcm-siv"
    )]
    CannotSeal(Algorithm),

    /// A hash was given an option that it does not have.
    #[error("{hash} takes no {option}")]
    HashOption {
        /// The hash.
        hash: &'static str,
        /// The option.
        option: &'static str,
    },

    /// Raw ChaCha20 was given a nonce of another length.
    #[error("nonce must be 8, 12 or 24 bytes, got {0}")]
    RawNonce(usize),

    /// Raw ChaCha20 would need a block number that its counter cannot hold.
    #[error("the data runs past the end of the {0}-bit block counter")]
    CounterOverflow(u32),

    /// A message was sealed under a key that this keyring does not have.
    #[error("decryption failed: no key with id {0} in this keyring")]
    UnknownKeyId(u32),

    /// A message of a batch failed.
    #[cfg(feature = "std")]
    #[error("message {index}: {cause}")]
    Batch {
        /// The first message that failed, from 0.
        index: usize,
        /// Why it failed.
        cause: Box<Self>,
    },

    /// A batch was given the wrong number of AADs.
    #[error("aads must have one entry for each of the {messages} messages, got {actual}")]
    AadCount {
        /// The number of messages.
        messages: usize,
        /// The number of AADs.
        actual: usize,
    },

    /// A keyring's current id is not one of its keys.
    #[error("current must be the id of one of the keys, got {0}")]
    CurrentKeyId(u32),

    /// A keyring was given one id twice.
    #[error("key id {0} is given twice")]
    DuplicateKeyId(u32),

    /// A key, or its text, cannot be used.
    #[cfg(feature = "std")]
    #[error(transparent)]
    Key(#[from] crate::KeyError),

    /// An encrypted file cannot be read or written.
    #[cfg(feature = "file")]
    #[error(transparent)]
    File(#[from] crate::file::FileError),

    /// `CHACHA20BLAKE3_BACKEND` names no backend that this CPU can run.
    #[error("CHACHA20BLAKE3_BACKEND must name a backend that this CPU can run: {}", List(Backend::available().map(Backend::name)))]
    BackendVariable,

    /// `CHACHA20BLAKE3_THREADS` is not a usable number.
    #[cfg(feature = "std")]
    #[error("CHACHA20BLAKE3_THREADS must be a number between 1 and {}", crate::threads::MAX)]
    ThreadsVariable,

    /// A [`Stream`](crate::Stream) has used all its nonces.
    #[error("this stream has used all its nonces; start a new one with a new key")]
    StreamExhausted,

    /// The object was inherited through `fork`, so the parent may use the same nonces and files.
    #[error(
        "cannot go on with a stream, writer or job inherited through fork, since the parent would use the same nonces and files; start a new one"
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
            Self::Decryption | Self::UnknownKeyId(_) => ErrorKind::Decryption,
            Self::StreamExhausted | Self::Forked => ErrorKind::State,
            #[cfg(feature = "std")]
            Self::Random(_) => ErrorKind::System,
            #[cfg(feature = "std")]
            Self::Batch { cause, .. } => cause.kind(),
            #[cfg(feature = "file")]
            Self::File(error) => error.kind(),
            _ => ErrorKind::Argument,
        }
    }
}

struct List<I>(I);

impl<I: Iterator<Item = &'static str> + Clone> fmt::Display for List<I> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (i, name) in self.0.clone().enumerate() {
            write!(f, "{}{name}", if i == 0 { "" } else { ", " })?;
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

/// Checks a key's length, and recognises the usual mistake of passing it as text.
pub(crate) fn check_key(key: &[u8], expected: usize) -> Result<()> {
    let actual = key.len();
    if actual == expected {
        return Ok(());
    }
    // Only a key that is being refused gets here, so these branches see no key in use.
    let text = key.trim_ascii();
    let digits = text.strip_suffix(b"==").or(text.strip_suffix(b"=")).unwrap_or(text);
    let is_base64 = |byte: &u8| byte.is_ascii_alphanumeric() || b"+/-_".contains(byte);
    let encoding = if text.starts_with(b"ccb3-key1") {
        "encode_key"
    } else if text.len() == 2 * expected && text.iter().all(u8::is_ascii_hexdigit) {
        "hex"
    } else if digits.len() == (4 * expected).div_ceil(3) && digits.iter().all(is_base64) {
        "Base64"
    } else {
        return Err(Error::Length { name: "key", expected, actual });
    };
    Err(Error::EncodedKey { expected, actual, encoding })
}
