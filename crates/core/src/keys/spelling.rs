//! The prefixes of key text, ours and age's.

use zeroize::Zeroizing;

use super::bech32::{self, Variant};
use super::format::Format::{self, Age, Ccb3};
use super::key::Key;
use crate::runtime::error::KeyError;
use crate::runtime::error::KeyKind::{self, Identity, Recipient, Symmetric};

/// The length of an ML-KEM-768 key and an X25519 key together.
const HYBRID_RECIPIENT_LEN: usize = 1216;

#[derive(Clone, Copy)]
pub(crate) struct Spelling {
    /// Bech32's human-readable part, which the separator `1` follows.
    prefix: &'static str,
    pub kind: KeyKind,
    pub format: Format,
    pub post_quantum: bool,
}

/// The first match wins, so `age1pq` must come before `age`.
const ALL: [Spelling; 9] = [
    Spelling::row("ccb3-key", Symmetric, Ccb3, false),
    Spelling::row("ccb3-identity", Identity, Ccb3, false),
    Spelling::row("ccb3-identity-pq", Identity, Ccb3, true),
    Spelling::row("ccb3-recipient", Recipient, Ccb3, false),
    Spelling::row("ccb3-recipient-pq", Recipient, Ccb3, true),
    Spelling::row("age-secret-key-", Identity, Age, false),
    Spelling::row("age-secret-key-pq-", Identity, Age, true),
    Spelling::row("age1pq", Recipient, Age, true),
    Spelling::row("age", Recipient, Age, false),
];

impl Spelling {
    pub const SYMMETRIC: Self = ALL[0];

    const fn row(prefix: &'static str, kind: KeyKind, format: Format, post_quantum: bool) -> Self {
        Self { prefix, kind, format, post_quantum }
    }

    #[cfg(feature = "file")]
    pub fn of(kind: KeyKind, format: Format, post_quantum: bool) -> Self {
        let wanted = (kind, format, post_quantum);
        let row = ALL.into_iter().find(|row| (row.kind, row.format, row.post_quantum) == wanted);
        row.expect("each kind of public key has all four")
    }

    /// The spelling that `text` starts with, and the letters after its separator.
    pub fn at_start_of(text: &[u8]) -> Option<(Self, &[u8])> {
        ALL.into_iter().find_map(|row| Some((row, after(after(text, row.prefix)?, "1")?)))
    }

    pub fn encode(self, key: &[u8]) -> Zeroizing<String> {
        let mut text = bech32::encode(self.variant(), self.prefix, key);
        if (self.format, self.kind) == (Age, Identity) {
            text.make_ascii_uppercase();
        }
        text
    }

    /// The key in `text`, which is line number `line` and should hold one of the `expected` kind.
    pub fn decode(expected: KeyKind, line: usize, text: &str) -> Result<(Self, Key), KeyError> {
        if let Some(name) = plugin(text.as_bytes()) {
            return Err(KeyError::unsupported(line, "age-plugin-", name));
        }
        let (spelling, letters) =
            Self::at_start_of(text.as_bytes()).ok_or(KeyError::Unrecognised { line, expected })?;
        if spelling.kind != expected {
            return Err(KeyError::WrongKind { line, expected, found: spelling.kind });
        }
        let key = (letters.len() <= 2 * HYBRID_RECIPIENT_LEN)
            .then(|| bech32::decode(spelling.variant(), spelling.prefix, letters));
        let key = key.flatten().filter(|key| spelling.allows(key.len()));
        Ok((spelling, key.ok_or(KeyError::Mistyped { line })?))
    }

    pub fn allows(self, len: usize) -> bool {
        match (self.kind, self.post_quantum) {
            (Symmetric, _) => len == 16 || len == 32,
            (Recipient, true) => len == HYBRID_RECIPIENT_LEN,
            _ => len == 32,
        }
    }

    fn variant(self) -> Variant {
        if self.format == Age { Variant::Bech32 } else { Variant::Bech32m }
    }
}

/// What follows `prefix`, in either case.
pub(super) fn after<'a>(text: &'a [u8], prefix: &str) -> Option<&'a [u8]> {
    let (start, rest) = text.split_at_checked(prefix.len())?;
    start.eq_ignore_ascii_case(prefix.as_bytes()).then_some(rest)
}

/// The plugin's name in `age1NAME1…` or `AGE-PLUGIN-NAME-1…`. Bech32's alphabet has no `1`, so an
/// ordinary `age1…` key has no second one.
fn plugin(text: &[u8]) -> Option<&[u8]> {
    let rest = after(text, "age-plugin-").or_else(|| after(text, "age1"))?;
    let name = &rest[..rest.iter().position(|&byte| byte == b'1')?];
    // Plugin names are short. A `1` further in is more likely a mistyped `l` in an ordinary key.
    (!name.eq_ignore_ascii_case(b"pq") && name.len() <= 16)
        .then(|| name.strip_suffix(b"-").unwrap_or(name))
}
