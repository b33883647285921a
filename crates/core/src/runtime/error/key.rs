//! What can be wrong with a key or its text.

use core::fmt;

/// What a line of key text holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KeyKind {
    /// A secret of 16 or 32 bytes.
    Symmetric,
    /// The secret half of a key pair.
    Identity,
    /// The public half of a key pair.
    Recipient,
}

impl fmt::Display for KeyKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Symmetric => "a symmetric key (ccb3-key1...)",
            Self::Identity => {
                "a secret identity (ccb3-identity1..., AGE-SECRET-KEY-... or an OpenSSH private key)"
            }
            Self::Recipient => "a public recipient (ccb3-recipient1..., age1... or ssh-ed25519 ...)",
        })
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
    #[error("line {line} has a key of type {name}, which is not supported")]
    Unsupported { line: usize, name: String },
    #[error("the key on line {line} is not a valid {kind} key")]
    Invalid { line: usize, kind: &'static str },
    #[error("line {line} has more than one key")]
    SharedLine { line: usize },
    #[error("an OpenSSH private key must be alone in its file")]
    SshKeyNotAlone,
    #[error("it is protected by a passphrase, and none was given")]
    NeedsPassphrase,
    #[error("wrong passphrase")]
    WrongPassphrase,
    #[error("it is an encrypted file, but no passphrase opens it; decrypt it first")]
    Encrypted,
    #[error("expected a plain X25519 key, but this is an SSH or post-quantum key")]
    NotX25519,
}

impl KeyError {
    pub(crate) fn unsupported(line: usize, prefix: &str, name: &[u8]) -> Self {
        Self::Unsupported { line, name: format!("{prefix}{}", inert(name).to_lowercase()) }
    }
}

/// The start of a name from a file, without anything that a terminal, a shell or JSON would act on.
pub(crate) fn inert(name: &[u8]) -> String {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-_.@/".contains(&byte);
    name.iter().take(48).map(|&byte| if is_plain(byte) { byte.into() } else { '_' }).collect()
}
