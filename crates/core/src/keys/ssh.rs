//! OpenSSH's Ed25519 keys, used as X25519 keys.

use aws_lc_rs::digest::{SHA512, digest};
use base64::prelude::{BASE64_STANDARD, Engine};
use curve25519_dalek::edwards::CompressedEdwardsY;
use ssh_key::private::{Ed25519Keypair, Ed25519PrivateKey};
use ssh_key::public::Ed25519PublicKey;
use ssh_key::{LineEnding, PrivateKey};
use zeroize::Zeroizing;

use super::key::Key;
use super::text::{OPENSSH_BEGIN, lines, without_comment};
use super::unicode::Form;
use super::x25519::{Point, Scalar};
use crate::runtime::error::KeyError;

const TYPE: &str = "ssh-ed25519";

/// What stands before the key itself in SSH's binary form: the type, and two lengths.
const WIRE_PREFIX: &[u8] = b"\0\0\0\x0bssh-ed25519\0\0\0\x20";

/// The Base64 of every SSH public key starts like this, because its first field is a small length.
const BASE64_START: &str = "AAAA";

/// How private keys in forms other than OpenSSH's start, and their names for an error.
const OTHER_FORMS: [(&str, &str); 4] = [
    ("-----BEGIN RSA ", "ssh-rsa"),
    ("-----BEGIN EC ", "ecdsa"),
    ("-----BEGIN PRIVATE KEY", "pkcs8"),
    ("-----BEGIN ENCRYPTED PRIVATE KEY", "pkcs8"),
];

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct SshPublic {
    pub edwards: [u8; 32],
    pub point: Point,
}

impl SshPublic {
    fn new(edwards: [u8; 32]) -> Option<Self> {
        let point = CompressedEdwardsY(edwards).decompress()?.to_montgomery().0;
        Some(Self { edwards, point })
    }

    /// Reads a line of `authorized_keys` or of a `.pub` file. `None` if it is not one.
    pub(super) fn parse(number: usize, line: &str) -> Option<Result<Self, KeyError>> {
        let is_type = |text: &str| ["ssh-", "ecdsa-", "sk-"].iter().any(|p| text.starts_with(p));
        let (options, rest) = if is_type(line) { ("", line) } else { split_options(line) };
        let mut words = without_comment(rest).split_whitespace();
        let name = words.next().filter(|name| is_type(name))?;
        let letters = words.next().unwrap_or_default();
        // The error for an unsupported type repeats its name. Unless a key follows, the word may be a
        // secret from the wrong file, such as an API token that starts with `sk-`.
        if name != TYPE && !letters.starts_with(BASE64_START) {
            return None;
        }
        // The key of a certificate authority signs the keys of users, and does not belong to a user.
        let is_authority = options.split(',').any(|x| x.eq_ignore_ascii_case("cert-authority"));
        if name != TYPE || is_authority {
            let prefix = if is_authority { "cert-authority " } else { "" };
            return Some(Err(KeyError::unsupported(number, prefix, name.as_bytes())));
        }
        // Joining files that lack a final line feed turns the second key into the first one's comment.
        if words.any(holds_public_key) {
            return Some(Err(KeyError::SharedLine { line: number }));
        }
        let wire = BASE64_STANDARD.decode(letters).unwrap_or_default();
        let key = wire.strip_prefix(WIRE_PREFIX).and_then(|key| Self::new(key.try_into().ok()?));
        Some(key.ok_or(KeyError::Invalid { line: number, kind: TYPE }))
    }

    pub fn wire(&self) -> Vec<u8> {
        [WIRE_PREFIX, &self.edwards].concat()
    }

    pub(super) fn encode(&self) -> String {
        format!("{TYPE} {}", BASE64_STANDARD.encode(self.wire()))
    }
}

/// Whether a word of a comment ends in a public key of any kind. The shortest has 62 letters.
fn holds_public_key(word: &str) -> bool {
    let has_key = |start: &str| word.find(start).is_some_and(|at| word.len() - at >= 62);
    [BASE64_START, "age1", "ccb3-recipient"].into_iter().any(has_key)
}

/// Splits a line of `authorized_keys` after its options, which end at the first space outside quotation marks.
fn split_options(line: &str) -> (&str, &str) {
    let (mut quoted, mut previous) = (false, ' ');
    let ends = |c: char| {
        quoted ^= c == '"' && previous != '\\';
        previous = c;
        c.is_whitespace() && !quoted
    };
    line.split_once(ends).unwrap_or((line, ""))
}

/// The X25519 key of an Ed25519 seed.
pub(super) fn scalar(seed: &[u8]) -> Scalar {
    Scalar::new(&digest(&SHA512, seed).as_ref()[..32])
}

/// The lines of a key file that are neither blank nor comments.
fn key_lines(text: &str) -> impl Iterator<Item = &str> {
    lines(text).filter(|line| !line.is_empty() && !line.starts_with('#'))
}

/// Fails if `text` has anything before or after an OpenSSH private key, such as a second key.
pub(super) fn check_private_is_alone(text: &str) -> Result<(), KeyError> {
    let is_later = key_lines(text).skip(1).any(|line| line.starts_with(OPENSSH_BEGIN));
    let mut after =
        key_lines(text).skip_while(|line| !line.starts_with("-----END OPENSSH")).skip(1);
    if is_later || after.next().is_some() { Err(KeyError::SshKeyNotAlone) } else { Ok(()) }
}

/// Removes the space, blank lines and comments that editors and configuration files add to a private
/// key, since `ssh-key` refuses them. Returns `None` if the text does not start like a private key.
pub(super) fn tidy_private(text: &str) -> Option<Zeroizing<String>> {
    let mut lines = key_lines(text).peekable();
    lines.peek().filter(|line| line.starts_with("-----BEGIN "))?;
    // The string is allocated once, because growing it would leave an unwiped copy behind.
    let mut pem = Zeroizing::new(String::with_capacity(text.len() + 1));
    pem.extend(lines.flat_map(|line| [line, "\n"]));
    Some(pem)
}

/// The public key in the text of a private key that has a passphrase. `None` for any other text.
pub(crate) fn locked_public(text: &str) -> Option<SshPublic> {
    let key =
        PrivateKey::from_openssh(&*tidy_private(text)?).ok().filter(PrivateKey::is_encrypted)?;
    SshPublic::new(key.public_key().key_data().ed25519()?.0)
}

/// Reads a private key, and returns its seed and its public key.
pub(super) fn decode_private(
    pem: &str,
    passphrases: &[Form],
) -> Result<(Key, SshPublic), KeyError> {
    const INVALID: KeyError = KeyError::Invalid { line: 1, kind: "OpenSSH private" };
    let unsupported = |name: &str| KeyError::unsupported(1, "", name.as_bytes());
    let mut key = match PrivateKey::from_openssh(pem) {
        Ok(key) if key.algorithm().as_str() == TYPE => key,
        Ok(key) => return Err(unsupported(key.algorithm().as_str())),
        Err(ssh_key::Error::AlgorithmUnsupported { algorithm }) => {
            return Err(unsupported(algorithm.as_str()));
        }
        // `ssh-key` is built without ECDSA and ML-DSA, and does not say which of them it found.
        Err(ssh_key::Error::AlgorithmUnknown) => return Err(unsupported("ecdsa-or-ml-dsa")),
        Err(_) => {
            let other = OTHER_FORMS.iter().find(|(start, _)| pem.starts_with(start));
            return Err(other.map_or(INVALID, |(_, name)| unsupported(name)));
        }
    };
    // `ssh-key` is built without 3DES, and its error would look like a wrong passphrase.
    if key.cipher().as_str() == "3des-cbc" {
        return Err(unsupported("ssh-ed25519-locked-with-3des"));
    }
    if key.is_encrypted() {
        if passphrases.is_empty() {
            return Err(KeyError::NeedsPassphrase);
        }
        let unlocked = passphrases.iter().find_map(|form| key.decrypt(form.as_bytes()).ok());
        key = unlocked.ok_or(KeyError::WrongPassphrase)?;
    }
    let pair = key.key_data().ed25519().ok_or(INVALID)?;
    let seed = Key::copy_of(&[pair.private.as_ref()]);
    let public = SshPublic::new(pair.public.0).filter(|key| key.point == scalar(&seed).public());
    Ok((seed, public.ok_or(INVALID)?))
}

/// The key as `ssh-keygen` writes it without a passphrase.
pub(super) fn encode_private(seed: &[u8], public: &SshPublic) -> Zeroizing<String> {
    let private = Ed25519PrivateKey::from_bytes(seed.try_into().expect("a seed has 32 bytes"));
    let pair = Ed25519Keypair { public: Ed25519PublicKey(public.edwards), private };
    let mut text = PrivateKey::from(pair).to_openssh(LineEnding::LF).expect("any key encodes");
    text.pop();
    text
}
