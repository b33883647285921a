//! Encrypted files.

macro_rules! age_sample {
    ($name:literal) => {
        include_bytes!(concat!("../../samples/age/", $name)).as_slice()
    };
}

mod age;
mod armor;
mod damage;
mod errors;
mod ownership;
mod pacing;
mod paths;
mod pinned;
mod public_keys;
mod secrets;
mod streaming;

use std::io::{Read, Write};

use chacha20blake3::file::{Job, Lock, Reader, Task, Unlock, Writer};
use chacha20blake3::{Cipher, Error, Identity, Result, derive_key};
use fastrand::Rng;

const KEY: &[u8] = &[7; 32];
const CHUNK: usize = 4096;
const STRIDE: usize = CHUNK + 32;
/// With one key slot.
const HEADER: usize = 44 + 89 + 32;

fn lock() -> Lock {
    Lock::new().key(KEY).chunk_size(CHUNK)
}

fn unlock() -> Unlock {
    Unlock::new().key(KEY)
}

fn identity(text: &[u8]) -> Identity {
    str::from_utf8(text).unwrap().parse().unwrap()
}

fn x25519() -> Identity {
    identity(age_sample!("x25519.txt"))
}

fn post_quantum() -> Identity {
    identity(age_sample!("pq.txt"))
}

fn ssh() -> Identity {
    identity(age_sample!("ssh"))
}

fn text(len: usize) -> Vec<u8> {
    crate::random(&mut Rng::with_seed(len as u64), len)
}

fn write(lock: &Lock, plaintext: &[u8]) -> Vec<u8> {
    let mut writer = Writer::new(Vec::new(), lock).unwrap();
    writer.write_all(plaintext).unwrap();
    writer.finish().unwrap()
}

fn run(task: Task, input: &[u8]) -> Result<Vec<u8>> {
    Job::new(task, input, Vec::new())?.run()
}

/// What a `Reader` and a `Job` release, which must agree, and the error that stops them.
fn read(unlock: &Unlock, file: &[u8]) -> (Vec<u8>, Option<Error>) {
    let (mut by_reader, mut by_job) = (Vec::new(), Vec::new());
    let reader =
        Reader::new(file, unlock).and_then(|mut reader| Ok(reader.read_to_end(&mut by_reader)?));
    let job = Job::new(Task::Decrypt(unlock.clone()), file, &mut by_job).and_then(Job::run).err();
    assert_eq!(format!("{:?}", reader.err()), format!("{job:?}"));
    assert!(by_reader == by_job);
    (by_job, job)
}

/// The file key in the first slot, as `docs/reference/file-format.md` gives it.
fn file_key(file: &[u8]) -> Vec<u8> {
    let wrapper = Cipher::new(&derive_key("chacha20blake3 file v1 key slot", KEY, 32).unwrap());
    wrapper.unwrap().open(&file[45..133], &[&file[..43], &[1]].concat()).unwrap()
}

fn opens(unlock: &Unlock, file: &[u8]) -> Vec<u8> {
    let (plaintext, error) = read(unlock, file);
    assert!(error.is_none(), "{error:?}");
    plaintext
}

fn refusal(unlock: &Unlock, file: &[u8]) -> String {
    read(unlock, file).1.expect("it opened").to_string()
}
