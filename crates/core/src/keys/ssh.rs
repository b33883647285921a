//! OpenSSH's Ed25519 keys, used as X25519 keys.

use aws_lc_rs::digest::{SHA512, digest};
use base64::prelude::{BASE64_STANDARD, Engine};
use curve25519_dalek::edwards::CompressedEdwardsY;
use ssh_key::private::{Ed25519Keypair, Ed25519PrivateKey};
use ssh_key::public::Ed25519PublicKey;
use ssh_key::{LineEnding, PrivateKey};
use zeroize::Zeroizing;

use super::key::Key;
use super::text::lines;
use super::x25519::{Point, Scalar};
use crate::runtime::error::KeyError;

const TYPE: &str = "ssh-ed25519";

/// What stands before the key itself in SSH's binary form: the type, and two lengths.
const WIRE_PREFIX: &[u8] = b"\0\0\0\x0bssh-ed25519\0\0\0\x20";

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
        let mut words = rest.split_whitespace();
        let name = words.next().filter(|name| is_type(name))?;
        // An authority's key signs for users, and is not one of theirs.
        let is_authority = options.split(',').any(|x| x.eq_ignore_ascii_case("cert-authority"));
        if name != TYPE || is_authority {
            let prefix = if is_authority { "cert-authority " } else { "" };
            return Some(Err(KeyError::unsupported(number, prefix, name.as_bytes())));
        }
        let wire = BASE64_STANDARD.decode(words.next().unwrap_or_default()).unwrap_or_default();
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

/// Options end at the first space outside quotation marks.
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

/// The text of a private key as the library takes it, without the space, blank lines and comments that
/// editors and configuration files add. `None` if it does not start like one.
pub(super) fn tidy_private(text: &str) -> Option<Zeroizing<String>> {
    let mut lines =
        lines(text).filter(|line| !line.is_empty() && !line.starts_with('#')).peekable();
    lines.peek().filter(|line| line.starts_with("-----BEGIN "))?;
    // Never grown, which would leave a copy behind.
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
    passphrase: Option<&str>,
) -> Result<(Key, SshPublic), KeyError> {
    const INVALID: KeyError = KeyError::Invalid { line: 1, kind: "OpenSSH private" };
    let unsupported = |name: &str| KeyError::unsupported(1, "", name.as_bytes());
    let mut key = match PrivateKey::from_openssh(pem) {
        Ok(key) if key.algorithm().as_str() == TYPE => key,
        Ok(key) => return Err(unsupported(key.algorithm().as_str())),
        Err(ssh_key::Error::AlgorithmUnsupported { algorithm }) => {
            return Err(unsupported(algorithm.as_str()));
        }
        // The library is built without these two, and does not say which it found.
        Err(ssh_key::Error::AlgorithmUnknown) => return Err(unsupported("ecdsa-or-ml-dsa")),
        Err(_) => {
            let other = OTHER_FORMS.iter().find(|(start, _)| pem.starts_with(start));
            return Err(other.map_or(INVALID, |(_, name)| unsupported(name)));
        }
    };
    // The library would fail as it does for a wrong passphrase.
    if key.cipher().as_str() == "3des-cbc" {
        return Err(unsupported("ssh-ed25519-locked-with-3des"));
    }
    if key.is_encrypted() {
        let passphrase = passphrase.ok_or(KeyError::NeedsPassphrase)?;
        key = key.decrypt(passphrase).or(Err(KeyError::WrongPassphrase))?;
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
