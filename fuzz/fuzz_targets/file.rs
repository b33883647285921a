//! The header parser on any bytes, and the readers on a real file that the input damages.
#![no_main]

use std::io::{Cursor, Read, Seek, SeekFrom, Write};
use std::sync::LazyLock;

use chacha20blake3::file::{Header, Job, Lock, Reader, Task, Unlock, Writer};
use chacha20blake3::{Algorithm, Identity, decode_key};
use libfuzzer_sys::arbitrary::{Result, Unstructured};

const CHUNK: usize = 4096;

/// These open the pinned files. A passphrase would let a header ask for seconds of Argon2.
static UNLOCKS: LazyLock<[Unlock; 2]> = LazyLock::new(|| {
    let key = decode_key(include_str!("../../crates/core/tests/samples/v1/key.txt")).unwrap();
    let identity: Identity =
        include_str!("../../crates/core/tests/samples/v1/identity.txt").parse().unwrap();
    [Unlock::new().key(&key), Unlock::new().identity(&identity).aad(b"pinned")]
});

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    parse(input);
    _ = damage(&mut Unstructured::new(input));
});

/// What a `Reader` and a `Job` release, which must agree, and whether they reach the end.
fn read(unlock: &Unlock, file: &[u8]) -> (Vec<u8>, bool) {
    let (mut by_reader, mut by_job) = (Vec::new(), Vec::new());
    let reader =
        Reader::new(file, unlock).and_then(|mut reader| Ok(reader.read_to_end(&mut by_reader)?));
    let job = Job::new(Task::Decrypt(unlock.clone()), file, &mut by_job).and_then(Job::run).err();
    assert_eq!(format!("{:?}", reader.err()), format!("{job:?}"));
    assert!(by_reader == by_job);
    (by_job, job.is_none())
}

fn parse(file: &[u8]) {
    let mut rest = file;
    let Ok(header) = Header::read(&mut rest) else { return };
    assert_eq!(header.bytes_read(), file.len() - rest.len());
    let size = header.plaintext_size(file.len() as u64);
    for unlock in &*UNLOCKS {
        let (text, whole) = read(unlock, file);
        assert!(!whole || header.is_armored() || size == Some(text.len() as u64));
    }
}

fn damage(input: &mut Unstructured<'_>) -> Result<()> {
    let algorithm = *input.choose(Algorithm::ALL)?;
    let text: Vec<_> = (0..input.int_in_range(0..=4 * CHUNK)?).map(|i| (i % 251) as u8).collect();
    let lock = Lock::new().key(&[7; 32]).algorithm(algorithm).chunk_size(CHUNK);
    let mut writer = Writer::new(Vec::new(), &lock).unwrap();
    text.chunks(input.int_in_range(64..=3 * CHUNK)?)
        .for_each(|part| writer.write_all(part).unwrap());
    let original = writer.finish().unwrap();

    let (mut file, stride) = (original.clone(), CHUNK + algorithm.tag_size());
    let body = Header::read(&original[..]).unwrap().size();
    let chunks: Vec<_> = original[body..].chunks(stride).collect();
    for _ in 0..input.int_in_range(0..=3)? {
        let at = input.int_in_range(0..=file.len())?;
        let boundary = file.len().min(body + at / stride * stride);
        match input.int_in_range(0..=4)? {
            0 if at < file.len() => file[at] ^= input.arbitrary::<u8>()?,
            1 => file.truncate(at),
            2 => file.insert(at, input.arbitrary()?),
            3 => drop(file.drain(boundary..file.len().min(boundary + stride))),
            _ => drop(file.splice(boundary..boundary, input.choose(&chunks)?.iter().copied())),
        }
    }

    let unlock = Unlock::new().key(&[7; 32]);
    let (released, whole) = read(&unlock, &file);
    assert_eq!(whole, file == original);
    assert!(text.starts_with(&released) && (!whole || released == text));

    let Ok(mut reader) = Reader::new(Cursor::new(&file), &unlock) else { return Ok(()) };
    for _ in 0..4 {
        let (at, len) = (input.int_in_range(0..=5 * CHUNK)?, input.int_in_range(1..=2 * CHUNK)?);
        let mut out = vec![0; len];
        match reader.seek(SeekFrom::Start(at as u64)).and_then(|_| reader.read(&mut out)) {
            Ok(0) => assert!(at >= text.len()),
            Ok(len) => assert!(out[..len] == text[at..at + len]),
            Err(_) => assert!(!whole),
        }
    }
    assert!(reader.size().map_or(!whole, |size| size == text.len() as u64));
    Ok(())
}
