//! The error of any call.

use core::fmt;
#[cfg(feature = "file")]
use std::io;

#[cfg(feature = "file")]
use super::file::FileError;
#[cfg(feature = "std")]
use super::key::KeyError;

/// The result of any call in this crate.
pub type Result<T, E = Error> = core::result::Result<T, E>;

/// Why a call failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The message is not authentic under this key, nonce and associated data.
    #[error("decryption failed")]
    Decryption,

    /// Like [`Decryption`](Self::Decryption), for a message that was being decrypted in place with
    /// AES or AEGIS and is now lost.
    #[error(
        "decryption failed, and the ciphertext is now zeros: AES and AEGIS overwrite it before they can check"
    )]
    Overwritten,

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

    /// A name is not that of an [`Algorithm`](crate::Algorithm).
    #[error("algorithm must be one of {0}")]
    UnknownAlgorithm(Choices),

    /// A name is not that of a file format.
    #[error("format must be ccb3 or age")]
    UnknownFormat,

    /// The algorithm's nonce is too short to be chosen at random more than 2³² times.
    #[error(
        "cannot seal with {0}: its random nonces are safe for only 2^32 messages; use chacha20-blake3, xchacha20-poly1305, aes-256-gcm-siv, aegis-256x4, aegis-128x4 or aegis-256"
    )]
    CannotSeal(&'static str),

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

    /// A token names one algorithm, and the key with its id has another.
    #[error(
        "decryption failed: the token is for {token}, but key {id} of this keyring is for {key}"
    )]
    KeyAlgorithm {
        /// The key's id.
        id: u32,
        /// The token's algorithm.
        token: &'static str,
        /// The key's algorithm.
        key: &'static str,
    },

    /// The input does not have the form of a token, or of a keyring's message.
    #[error("decryption failed: {0}")]
    Malformed(&'static str),

    /// A token is authentic, but its time is over.
    #[error("the token has expired")]
    Expired,

    /// A token's lifetime is negative, or ends after the year 10889.
    #[error("expires_in must be a number of seconds, from 0 to several thousand years")]
    ExpiresIn,

    /// A key of a keyring cannot be used.
    #[cfg(feature = "std")]
    #[error("key {id}: {cause}")]
    InKeyring {
        /// The key's id.
        id: u32,
        /// What is wrong with it.
        cause: Cause,
    },

    /// A message of a batch failed.
    #[cfg(feature = "std")]
    #[error("message {index}: {cause}")]
    Batch {
        /// The first message that failed, from 0.
        index: usize,
        /// Why it failed.
        cause: Cause,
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
    Key(#[from] KeyError),

    /// An encrypted file cannot be read or written.
    #[cfg(feature = "file")]
    #[error(transparent)]
    File(#[from] FileError),

    /// `CHACHA20BLAKE3_BACKEND` names no backend that this CPU can run.
    #[error("CHACHA20BLAKE3_BACKEND must name a backend that this CPU can run: {0}")]
    BackendVariable(Choices),

    /// `CHACHA20BLAKE3_SHAPES` has an unknown value.
    #[error("CHACHA20BLAKE3_SHAPES must be one of: {0}")]
    ShapesVariable(Choices),

    /// `CHACHA20BLAKE3_THREADS` is not a usable number.
    #[cfg(feature = "std")]
    #[error("CHACHA20BLAKE3_THREADS must be a number between 1 and {0}")]
    ThreadsVariable(usize),

    /// A [`Stream`](crate::Stream) has used all its nonces.
    #[error("this stream has used all its nonces; start a new one with a new key")]
    StreamExhausted,

    /// The object was inherited through `fork`, so the parent may use the same nonces and files.
    #[error(
        "cannot go on with a stream, writer or job inherited through fork, since the parent would use the same nonces and files; start a new one"
    )]
    Forked,

    /// There is too little memory for a result, or for a copy of an argument.
    #[error("out of memory")]
    OutOfMemory,

    /// The operating system gave no random bytes.
    #[cfg(feature = "std")]
    #[error("the operating system's random generator failed: {0}")]
    Random(#[from] getrandom::Error),
}

/// An error inside another. It is a `Box<Error>`, except that its memory is wiped: the bytes that
/// a variant does not use are copied from the stack, where a key may just have been.
#[cfg(feature = "std")]
#[derive(Debug, thiserror::Error)]
#[error("{}", **self)]
pub struct Cause(Vec<Error>);

#[cfg(feature = "std")]
impl From<Error> for Cause {
    fn from(error: Error) -> Self {
        Self(vec![error])
    }
}

#[cfg(feature = "std")]
impl core::ops::Deref for Cause {
    type Target = Error;

    fn deref(&self) -> &Error {
        &self.0[0]
    }
}

#[cfg(feature = "std")]
impl Drop for Cause {
    fn drop(&mut self) {
        self.0.clear();
        zeroize::Zeroize::zeroize(self.0.spare_capacity_mut());
    }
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
    /// Memory ran out.
    Memory,
}

impl Error {
    /// The broad cause.
    pub fn kind(&self) -> ErrorKind {
        match self {
            Self::Decryption
            | Self::Overwritten
            | Self::UnknownKeyId(_)
            | Self::KeyAlgorithm { .. }
            | Self::Malformed(_)
            | Self::Expired => ErrorKind::Decryption,
            Self::OutOfMemory => ErrorKind::Memory,
            Self::StreamExhausted | Self::Forked => ErrorKind::State,
            #[cfg(feature = "std")]
            Self::Random(_) => ErrorKind::System,
            #[cfg(feature = "std")]
            Self::Batch { cause, .. } | Self::InKeyring { cause, .. } => cause.kind(),
            #[cfg(feature = "file")]
            Self::File(error) => match error {
                FileError::NotEncrypted
                | FileError::NewerVersion(_)
                | FileError::NoKeyFits { .. }
                | FileError::WrongPassphrase
                | FileError::WrongAad
                | FileError::AadWithAge
                | FileError::BadHeader(_)
                | FileError::BadArmor(_)
                | FileError::Damaged { .. } => ErrorKind::Decryption,
                FileError::Failed | FileError::Closed | FileError::Unfinished => ErrorKind::State,
                FileError::Io { .. } => ErrorKind::System,
                _ => ErrorKind::Argument,
            },
            _ => ErrorKind::Argument,
        }
    }

    /// Whether it is [`Expired`](Self::Expired), alone or in a batch.
    pub fn is_expired(&self) -> bool {
        match self {
            #[cfg(feature = "std")]
            Self::Batch { cause, .. } => cause.is_expired(),
            _ => matches!(self, Self::Expired),
        }
    }

    /// Says which key of a keyring it is about.
    #[cfg(feature = "std")]
    pub(crate) fn of_key(self, id: u32) -> Self {
        Self::InKeyring { id, cause: self.into() }
    }
}

/// The names that would have been right. It displays as a list.
#[derive(Clone, Copy)]
pub struct Choices(pub(crate) fn(usize) -> Option<&'static str>);

impl fmt::Display for Choices {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (i, name) in (0..).map_while(self.0).enumerate() {
            write!(f, "{}{name}", if i == 0 { "" } else { ", " })?;
        }
        Ok(())
    }
}

impl fmt::Debug for Choices {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "[{self}]")
    }
}

#[cfg(feature = "std")]
impl From<std::collections::TryReserveError> for Error {
    fn from(_: std::collections::TryReserveError) -> Self {
        Self::OutOfMemory
    }
}

/// `Read` and `Write` carry an [`Error`] inside an `io::Error`, and this takes it out again.
#[cfg(feature = "file")]
impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        error.downcast().unwrap_or_else(|error| FileError::Io { path: None, error }.into())
    }
}

#[cfg(feature = "file")]
impl From<Error> for io::Error {
    fn from(error: Error) -> Self {
        let kind = match error {
            Error::File(FileError::Io { path: None, error }) => return error,
            Error::File(FileError::Io { ref error, .. }) => error.kind(),
            Error::OutOfMemory => io::ErrorKind::OutOfMemory,
            _ if error.kind() == ErrorKind::Decryption => io::ErrorKind::InvalidData,
            _ => io::ErrorKind::Other,
        };
        Self::new(kind, error)
    }
}
