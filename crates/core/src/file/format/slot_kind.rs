//! The ways to open a file, in either format.

use super::passphrase::PassphraseCost;

/// What opens a key slot, which age calls a stanza.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SlotKind {
    /// A symmetric key.
    Key,
    /// A passphrase, in our format.
    Passphrase {
        /// Argon2id's salt.
        salt: [u8; 16],
        /// Argon2id's parameters.
        cost: PassphraseCost,
    },
    /// A passphrase, in age's format.
    Scrypt {
        /// The base-2 logarithm of its cost, and so of its memory in KiB.
        log_n: u8,
    },
    /// An X25519 [`Identity`](crate::Identity) or, in our format, an SSH key.
    Recipient {
        /// The public key that the writer made for this slot. It does not reveal the recipient.
        ephemeral: [u8; 32],
    },
    /// A post-quantum [`Identity`](crate::Identity).
    PostQuantum,
    /// An `ssh-ed25519` key, in age's format.
    Ssh,
    /// Something that this version does not know, and skips.
    Unknown,
}

/// How a slot stands up to a quantum computer.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Strength {
    /// It has no public key to break.
    Symmetric,
    /// It has a public key that a quantum computer could break.
    Classical,
    PostQuantum,
    Unknown,
}

impl SlotKind {
    pub(super) fn is_passphrase(self) -> bool {
        matches!(self, Self::Passphrase { .. } | Self::Scrypt { .. })
    }

    /// `name` is the slot's type as the file has it. We cannot open a slot for an RSA or hardware key,
    /// but we know from age's names for them how strong they are.
    pub(super) fn strength(self, name: &str) -> Strength {
        match (self, name) {
            (Self::Key | Self::Passphrase { .. } | Self::Scrypt { .. }, _) => Strength::Symmetric,
            (Self::Recipient { .. } | Self::Ssh, _) | (_, "ssh-rsa" | "p256tag" | "piv-p256") => {
                Strength::Classical
            }
            (Self::PostQuantum, _) | (_, "mlkem768p256tag") => Strength::PostQuantum,
            (Self::Unknown, _) => Strength::Unknown,
        }
    }

    /// Whether an X25519 identity or an SSH key could open it.
    pub(super) fn is_classical(self) -> bool {
        matches!(self, Self::Recipient { .. } | Self::Ssh)
    }
}
