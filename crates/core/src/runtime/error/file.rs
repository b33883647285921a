//! What can go wrong with a file.

use std::io;
use std::path::PathBuf;

use super::key::KeyError;

/// Why an encrypted file or a key file cannot be read or written.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages say what the variants and fields are")]
pub enum FileError {
    #[error("not a chacha20blake3 encrypted file")]
    NotEncrypted,
    #[error("the file has format version {0}, which needs a newer chacha20blake3")]
    NewerVersion(u8),
    #[error("no key fits this file, or its key slot is damaged; it opens with {opens_with}")]
    NoKeyFits { opens_with: String },
    #[error("wrong passphrase, or its key slot is damaged")]
    WrongPassphrase,
    #[error("wrong aad, or the header is damaged")]
    WrongAad,
    #[error("the header is damaged or past a limit: {0}")]
    BadHeader(&'static str),
    #[error("the armor is damaged: {0}")]
    BadArmor(&'static str),
    #[error("aad was given, but this is an age file, which has none to check")]
    AadWithAge,
    /// `at` counts bytes of the encrypted file, without any armor: where the bad chunk starts, or the header ends.
    #[error("the file is damaged or cut short at byte {at}")]
    Damaged { at: u64 },

    #[error("encrypting needs a key, a passphrase or a recipient")]
    NoLock,
    #[error("a file takes at most 64 keys and recipients, or 1024 in age's format, got {0}")]
    TooManySlots(usize),
    #[error("age's format has no {0}")]
    NotInAge(&'static str),
    #[error(
        "a post-quantum recipient protects nothing beside a classical public key, which opens the same file"
    )]
    MixedRecipients,
    #[error(
        "the file has a key slot of an unknown type, so adding this recipient could mix post-quantum and classical keys"
    )]
    UnknownBesideRecipient,
    #[error("the format and the chunk size cannot change while a file's key slots are kept")]
    KeptFormat,
    #[error("the file has a passphrase already, and takes only one")]
    SecondPassphrase,
    #[error("the algorithm cannot change while a file's key slots are kept")]
    KeptAlgorithm,
    #[error("decrypting needs exactly one kind of secret: key, passphrase or identity")]
    NotOneSecret,
    #[error("chunk size must be a power of two from 4096 to 1048576, got {0}")]
    ChunkSize(usize),
    #[error("the output would overwrite the input while it is being read")]
    OutputIsInput,
    #[error("{} is a key file, and is never overwritten", .0.display())]
    OutputIsKeyFile(PathBuf),
    #[error("{}: {error}", path.display())]
    KeyFile { path: PathBuf, error: KeyError },

    #[error("an earlier call failed, so this file cannot be continued")]
    Failed,
    #[error("I/O operation on closed file")]
    Closed,
    #[error("the job has not finished")]
    Unfinished,

    #[error("{}{error}", path.as_ref().map_or(String::new(), |path| format!("{}: ", path.display())))]
    Io { path: Option<PathBuf>, error: io::Error },
}
