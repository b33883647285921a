//! What can be wrong with a key or its text.

use core::fmt;

/// What a line of key text holds. Each kind has its own prefix.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KeyKind {
    /// `ccb3-key1…`: a secret of 16 or 32 bytes.
    Symmetric,
    /// `ccb3-identity1…`: an X25519 secret key.
    Identity,
    /// `ccb3-recipient1…`: an X25519 public key.
    Recipient,
}

impl KeyKind {
    pub(crate) fn prefix(self) -> &'static str {
        match self {
            Self::Symmetric => "ccb3-key",
            Self::Identity => "ccb3-identity",
            Self::Recipient => "ccb3-recipient",
        }
    }
}

impl fmt::Display for KeyKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = match self {
            Self::Symmetric => "a symmetric key",
            Self::Identity => "a secret identity",
            Self::Recipient => "a public recipient",
        };
        write!(f, "{name} ({}1...)", self.prefix())
    }
}

/// Why a key or its text cannot be used. Lines count from 1.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages say what the fields are")]
pub enum KeyError {
    #[error("key must be 16 or 32 bytes, got {0}")]
    Length(usize),
    #[error("expected {0}, but found no key")]
    Missing(KeyKind),
    #[error("expected one key, but found {0}")]
    Several(usize),
    #[error("expected {expected}, but line {line} is something else")]
    Unrecognised { line: usize, expected: KeyKind },
    #[error("expected {expected}, but line {line} is {found}")]
    WrongKind { line: usize, expected: KeyKind, found: KeyKind },
    #[error("the key on line {line} fails its checksum: it is mistyped or cut short")]
    Mistyped { line: usize },
    #[error("the public key has low order, so the shared secret would be zero")]
    LowOrder,
    #[error("the public key is not in canonical form, so no identity could open the file")]
    NotCanonical,
    #[error("it is not UTF-8 text")]
    NotText,
    #[error("the file is longer than {0} bytes, so it is not a key or passphrase file")]
    TooLong(usize),
    #[error("passphrase must not be empty")]
    EmptyPassphrase,
    #[error("a passphrase file must have one line, but line {line} has more text")]
    PassphraseLines { line: usize },
    #[error("material must not be empty: anyone could derive the same key")]
    EmptyMaterial,
    #[error("expected the path of a file, but got what looks like a key itself")]
    KeyAsPath,
    #[error("expected keys like 1=ccb3-key1..., but found none")]
    EmptyKeyring,
    #[error(
        "entry {0} of the keyring must be ID=ccb3-key1... or ID=ALGORITHM:ccb3-key1..., with a number for ID and no quotation marks"
    )]
    KeyringEntry(usize),
    #[error("it fails its checksum: it is mistyped or cut short")]
    Checksum,
    #[error("expected {} without quotation marks, as encode_key gives", KeyKind::Symmetric)]
    NotSymmetric,
    #[error("derive needs at least one label")]
    NoLabels,
}
