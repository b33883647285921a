//! No secret is left in a dropped object, or in any block of the heap that it or its calls freed.
//!
//! The test does not need to know what was derived, or how it is laid out. Secrets look random, so
//! it refuses any 16 random-looking bytes that are not public output, and that a run with other
//! secrets does not leave too. Objects are boxed, which makes their own memory a freed block.
#![cfg(all(target_os = "linux", target_env = "gnu", feature = "file", feature = "hash"))]

mod public_keys;
mod spy;

use std::collections::HashSet;
use std::hint::black_box;
use std::io::{Cursor, Read, Seek, SeekFrom, Write};

use chacha20blake3::file::{self, Job, Lock, Reader, Task, Unlock, Writer};
use chacha20blake3::hash::{Function, Hasher, Options};
use chacha20blake3::*;
use fastrand::Rng;
use zeroize::Zeroizing;

/// Enough for each algorithm to use threads.
const LARGE: usize = 600_000;
const SEEDS: [u64; 2] = [1, 2];
const NONCE: [u8; 32] = [1; 32];

/// The secrets of one run, and buffers that outlive it.
struct Scene {
    key: Vec<u8>,
    passphrase: String,
    text: Vec<u8>,
    opened: Vec<u8>,
    /// What an attacker sees anyway. It has room enough never to move.
    public: Vec<u8>,
}

impl Scene {
    fn new(seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        let [key, text] = [32, LARGE].map(|len| (0..len).map(|_| rng.u8(..)).collect());
        let passphrase = (0..40).map(|_| rng.alphanumeric()).collect();
        Self { key, passphrase, text, opened: vec![0; LARGE], public: Vec::with_capacity(4 << 20) }
    }
}

fn boxed<T>(object: T) -> Box<T> {
    black_box(Box::new(object))
}

/// The first secret that `scenario` leaves behind.
fn leftover(scenario: impl Fn(&mut Scene)) -> Option<String> {
    const KNOWN: usize = 6;
    let [mut other, mut scene] = SEEDS.map(Scene::new);
    let constants = spy::freed_by(|| scenario(&mut other));
    let mut freed = spy::freed_by(|| scenario(&mut scene));

    let original = freed.clone();
    let mut unknown: HashSet<_> = original.windows(KNOWN).collect();
    for known in constants.windows(KNOWN).chain(scene.public.windows(KNOWN)) {
        unknown.remove(known);
    }
    for (i, _) in original.windows(KNOWN).enumerate().filter(|pair| !unknown.contains(pair.1)) {
        freed[i..i + KNOWN].fill(0);
    }
    // Pointers and lengths have at least two zero bytes.
    let looks_random = |bytes: &&[u8]| {
        bytes.iter().filter(|&&byte| byte == 0).count() < 2
            && bytes.iter().collect::<HashSet<_>>().len() >= 12
    };
    freed.windows(16).find(looks_random).map(hex::encode)
}

fn cipher(scene: &mut Scene, algorithm: Algorithm) {
    let Scene { key, text, opened, .. } = scene;
    let cipher = boxed(Cipher::with_algorithm(algorithm, &key[..algorithm.key_size()]).unwrap());
    let nonce = &NONCE[..cipher.nonce_size()];
    for len in [100, LARGE] {
        let message = Zeroizing::new(cipher.encrypt(nonce, &text[..len], b"").unwrap());
        cipher.decrypt_into(nonce, &*message, b"other", &mut *opened).unwrap_err();
        cipher.decrypt_into(nonce, &*message, b"", &mut *opened).unwrap();
    }
}

fn decryption(scene: &mut Scene, algorithm: Algorithm) {
    let Scene { key, text, opened, public, .. } = scene;
    let cipher = Cipher::with_algorithm(algorithm, &key[..algorithm.key_size()]).unwrap();
    let nonce = &NONCE[..cipher.nonce_size()];
    public.extend(cipher.encrypt(nonce, &text[..100], b"").unwrap());
    boxed(cipher.begin_decrypt(nonce, &*public, b"").unwrap()).finish_into(opened).unwrap();
}

fn stream(Scene { key, text, opened, public, .. }: &mut Scene) {
    let [sender, receiver] = [(); 2].map(|()| boxed(Stream::new(key, &NONCE[..24]).unwrap()));
    public.extend(sender.encrypt(&text[..100], b"").unwrap());
    receiver.decrypt_into(&*public, b"", opened).unwrap();
}

fn keyring_and_batches(scene: &mut Scene, algorithm: Algorithm) {
    let Scene { key, text, public, .. } = scene;
    let keys = || (0..9).map(|id| (id, &key[..algorithm.key_size()]));
    Keyring::with_algorithm(algorithm, keys(), 99).unwrap_err();
    let ring = boxed(Keyring::with_algorithm(algorithm, keys(), 3).unwrap());
    let derived = boxed(ring.derive(&["label"]).unwrap());
    public.extend(derived.search_tokens(&text[..100], b"").unwrap().concat().bytes());
    let sealed = ring.seal_many(&text.chunks(300).take(500).collect::<Vec<_>>(), b"").unwrap();
    public.extend(sealed.iter().flatten());
    drop(Zeroizing::new(ring.open_many(&sealed, b"").unwrap()));
    ring.open_many(&[&sealed[..], &[sealed[0][..99].to_vec()]].concat(), b"").unwrap_err();
}

fn keys(Scene { key, .. }: &mut Scene) {
    boxed(generate_key().unwrap().clone());
    boxed(derive_key("test", key, 100).unwrap());
    let text = encode_key(key).unwrap();
    boxed(decode_key(&text).unwrap());
    decode_key(&text[..text.len() - 1]).unwrap_err();
}

fn identities(Scene { key, public, .. }: &mut Scene) {
    let (ours, theirs) = (boxed(Identity::from_bytes(key).unwrap()), Identity::generate().unwrap());
    public.extend([ours.recipient(), theirs.recipient()].iter().flat_map(Recipient::as_bytes));
    boxed(ours.encode().parse::<Identity>().unwrap());
    boxed(ours.clone().diffie_hellman(&theirs.recipient()).unwrap());
}

fn key_files(Scene { key, passphrase, public, .. }: &mut Scene) {
    let directory = tempfile::tempdir().unwrap();
    let path = |name| directory.path().join(name);
    file::save_key(path("key"), key).unwrap();
    file::load_key(path("key")).unwrap();
    Identity::from_bytes(key).unwrap().save(path("identity")).unwrap();
    public.extend(Identity::load(path("identity")).unwrap().recipient().as_bytes());
    std::fs::write(path("passphrase"), passphrase).unwrap();
    file::load_passphrase(path("passphrase")).unwrap();
    // Listing the directory would free a block with the file system's random hashes.
    for name in ["key", "identity", "passphrase"] {
        std::fs::remove_file(path(name)).unwrap();
    }
    std::fs::remove_dir(directory.keep()).unwrap();
}

fn hasher(Scene { key, text, opened, .. }: &mut Scene, function: Function) {
    let options = Options { key: Some(key), ..Options::default() };
    let mut hasher = boxed(Hasher::new(function, &options).unwrap());
    hasher.update(&text[..70_001]);
    let mut clone = hasher.clone();
    (0..4).for_each(|_| clone.update(text));
    clone.finalize_into(opened).unwrap();
}

fn locks(Scene { key, passphrase, public, .. }: &mut Scene) {
    let identity = Identity::from_bytes(key).unwrap();
    public.extend(identity.recipient().as_bytes());
    let lock = boxed(Lock::new().key(key).passphrase(passphrase).recipient(identity.recipient()));
    Writer::new(&mut *public, &lock.clone()).unwrap().finish().unwrap();
    let unlock = Unlock::new;
    for unlock in [unlock().key(key), unlock().passphrase(passphrase), unlock().identity(&identity)]
    {
        Reader::new(&public[32..], &boxed(unlock.clone())).unwrap();
        Reader::new(&public[32..], &unlock.aad(b"other")).unwrap_err();
    }
}

fn writer_and_reader(Scene { key, text, opened, public, .. }: &mut Scene, algorithm: Algorithm) {
    let lock = Lock::new().key(key).algorithm(algorithm).chunk_size(4096);
    let mut writer = boxed(Writer::new(&mut *public, &lock).unwrap());
    text[..20_000].chunks(1500).for_each(|piece| writer.write_all(piece).unwrap());
    writer.finish().unwrap();

    let mut reader = boxed(Reader::new(Cursor::new(&*public), &Unlock::new().key(key)).unwrap());
    reader.read_exact(&mut opened[..15_000]).unwrap();
    reader.seek(SeekFrom::End(-10)).unwrap();
    drop(reader);

    let mut abandoned = boxed(Writer::new(public, &lock).unwrap());
    abandoned.write_all(&text[..5000]).unwrap();
}

fn jobs(Scene { key, text, opened, public, .. }: &mut Scene) {
    fn run(task: Task, source: &[u8], sink: impl Write + Send) -> Result<()> {
        let mut job = boxed(Job::new(task, source, sink)?);
        while !job.advance()? {}
        Ok(())
    }
    let (lock, unlock) = (Lock::new().key(key), Unlock::new().key(key));
    run(Task::Encrypt(lock.clone()), text, &mut *public).unwrap();
    let file = public.clone();
    run(Task::Decrypt(unlock.clone()), &file, &mut opened[..]).unwrap();
    run(Task::Decrypt(unlock.clone()), &file[..LARGE], &mut opened[..]).unwrap_err();
    run(Task::Rekey(unlock, lock), &file, public).unwrap();
}

/// Poly1305 keeps `r` in 26-bit limbs, which do not look random.
fn leaves_poly1305_limbs() -> bool {
    let Scene { key, text, .. } = Scene::new(1);
    let r = u64::from_le_bytes(key.as_chunks().0[0]) & 0x0fff_fffc_0fff_ffff;
    let limbs = [r, r >> 26].map(|limb| (limb & 0x3ff_ffff).to_le_bytes());
    let freed = spy::freed_by(|| _ = hazmat::poly1305(&key, &text).unwrap());
    freed.windows(16).any(|bytes| bytes == limbs.as_flattened())
}

/// One test, since the spy sees every thread.
#[test]
#[ignore = "make assure-wiping"]
fn no_secret_is_left_in_freed_memory() {
    set_threads(2).unwrap();
    let unwiped = leftover(|scene| drop(black_box(scene.key[..16].to_vec())));
    let outgrown = leftover(|scene| Zeroizing::new(black_box(scene.key.clone())).reserve(999));
    assert!(unwiped.is_some() && outgrown.is_some(), "the spy is blind");

    let mut found = Vec::new();
    let mut check = |name: &str, scenario: &dyn Fn(&mut Scene)| {
        found.extend(leftover(scenario).map(|bytes| format!("{name}: {bytes}")));
    };
    for &algorithm in Algorithm::ALL {
        check(&format!("Cipher, {algorithm}"), &|scene| cipher(scene, algorithm));
        check(&format!("Decryption, {algorithm}"), &|scene| decryption(scene, algorithm));
        check(&format!("Writer, Reader, {algorithm}"), &|scene| {
            writer_and_reader(scene, algorithm)
        });
        if algorithm.check_seals().is_ok() {
            check(&format!("Keyring, {algorithm}"), &|scene| keyring_and_batches(scene, algorithm));
        }
    }
    for function in Function::ALL {
        check(function.name(), &|scene| hasher(scene, function));
    }
    check("Stream", &stream);
    check("Key", &keys);
    check("Identity", &identities);
    check("key files", &key_files);
    check("Lock, Unlock", &locks);
    check("Job", &jobs);
    check("post-quantum identity", &public_keys::identity(public_keys::post_quantum));
    check("SSH key", &public_keys::identity(public_keys::ssh));
    check("locked SSH key", &public_keys::identity(public_keys::locked_ssh));
    check("age's passphrase", &public_keys::age_passphrase);
    found.extend(leaves_poly1305_limbs().then(|| "Poly1305".into()));
    assert!(found.is_empty(), "{found:#?}");
}
