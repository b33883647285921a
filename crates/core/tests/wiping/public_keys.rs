//! Post-quantum keys, SSH keys and age's format.

use aws_lc_rs::digest::{SHA3_256, digest};
use aws_lc_rs::signature::{Ed25519KeyPair, KeyPair};
use base64::prelude::{BASE64_STANDARD_NO_PAD, Engine};
use chacha20blake3::file::{Format, KeyFile, Lock, Reader, Unlock, Writer};
use curve25519_dalek::edwards::CompressedEdwardsY;
use ssh_key::private::{Ed25519Keypair, Ed25519PrivateKey};
use ssh_key::{Cipher, Kdf, LineEnding, PrivateKey};

use super::{SEEDS, Scene, boxed};

/// Makes the text of an identity from a scene's secrets. It also returns any bytes that go with the
/// text and are not secret.
pub type MakeFile = fn(&Scene) -> (String, Vec<u8>);

pub fn post_quantum(scene: &Scene) -> (String, Vec<u8>) {
    let prefix = bech32::Hrp::parse("ccb3-identity-pq").unwrap();
    (bech32::encode::<bech32::Bech32m>(prefix, &scene.key).unwrap(), Vec::new())
}

pub fn ssh(scene: &Scene) -> (String, Vec<u8>) {
    (ssh_key(scene).to_openssh(LineEnding::LF).unwrap().to_string(), Vec::new())
}

/// The encrypted key is not secret, and neither is the IV, which `ssh-key` does not wipe.
pub fn locked_ssh(scene: &Scene) -> (String, Vec<u8>) {
    let (cipher, kdf) = (Cipher::Aes256Ctr, Kdf::Bcrypt { salt: vec![1; 16], rounds: 1 });
    let (_, iv) = kdf.derive_key_and_iv(cipher, &scene.passphrase).unwrap();
    let key = ssh_key(scene).encrypt_with(cipher, kdf, 1, &scene.passphrase).unwrap();
    let text = key.to_openssh(LineEnding::LF).unwrap().to_string();
    (text, [&key.to_bytes().unwrap(), &iv[..]].concat())
}

fn ssh_key(Scene { key, .. }: &Scene) -> PrivateKey {
    let pair = Ed25519KeyPair::from_seed_unchecked(key).unwrap();
    PrivateKey::from(Ed25519Keypair {
        public: pair.public_key().as_ref().try_into().unwrap(),
        private: Ed25519PrivateKey::from_bytes(key[..].try_into().unwrap()),
    })
}

/// A scenario that loads an identity and uses it in both formats. The text is made beforehand, where
/// the spy does not see it.
pub fn identity(make: MakeFile) -> impl Fn(&mut Scene) {
    let files = SEEDS.map(Scene::new).map(|scene| (make(&scene), scene.key));
    move |Scene { key, passphrase, public, .. }| {
        let ((text, harmless), _) = files.iter().find(|(_, seed)| seed == key).unwrap();
        public.extend(harmless);
        let file = KeyFile::from_text(text.as_bytes(), "").unwrap();
        let identity = boxed(file.identity(Some(passphrase)).unwrap());
        drop(identity.encode());
        publish_recipient(identity.recipient().as_bytes(), public);
        for format in [Format::Ccb3, Format::Age] {
            let lock = Lock::new().recipient(identity.recipient()).format(format);
            round_trip(&lock, &Unlock::new().identity(&identity), public);
        }
    }
}

pub fn age_passphrase(Scene { passphrase, public, .. }: &mut Scene) {
    let lock = Lock::new().passphrase_for_many(passphrase).format(Format::Age);
    round_trip(&lock, &Unlock::new().passphrase_for_many(passphrase), public);
}

/// The file is public, and so are the bytes that the Base64 of its header stands for.
fn round_trip(lock: &Lock, unlock: &Unlock, public: &mut Vec<u8>) {
    let file = Writer::new(Vec::new(), lock).unwrap().finish().unwrap();
    boxed(Reader::new(&file[..], unlock).unwrap());
    public.extend(&file);
    for word in file.split(u8::is_ascii_whitespace) {
        public.extend(BASE64_STANDARD_NO_PAD.decode(word).unwrap_or_default());
    }
}

/// Adds a public key to what is public, also in the forms that it has in memory.
fn publish_recipient(key: &[u8], public: &mut Vec<u8>) {
    public.extend(key);
    if let Ok(edwards) = CompressedEdwardsY::from_slice(key) {
        public.extend(edwards.decompress().unwrap().to_montgomery().0);
        return;
    }
    // ML-KEM keeps a hash of its key, and unpacks each of the key's 12-bit numbers to 16 bits.
    let lattice = &key[..key.len() - 32];
    public.extend(digest(&SHA3_256, lattice).as_ref());
    for &[a, b, c] in lattice.as_chunks().0 {
        public.extend([a, b & 15, b >> 4 | c << 4, c >> 4]);
    }
}
