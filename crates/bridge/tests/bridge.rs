//! What the bindings rely on, and cannot easily show themselves.

use std::path::Path;
use std::thread;

use bridge::batch::{Batch, MAX_MESSAGES};
use bridge::file::{Goal, Producer, Reader, Writer, line_len, parse_keys};
use bridge::{STACK_NEEDED, Sealer};
use chacha20blake3::file::{Existing, FileJob, Format, Lock, Task, Unlock, WriterState};
use chacha20blake3::hash::{Function, Hasher, Options};
use chacha20blake3::{Algorithm, Backend, Cipher, Identity, Item};

const KEY: &[u8] = &[7; 32];
const SAMPLE_PASSPHRASE: &str = "correct horse";

fn write(writer: &mut Writer, text: &[u8], file: &mut Vec<u8>) {
    writer.begin().unwrap();
    let mut done = 0;
    while done < text.len() {
        done = writer.write(text.into(), done).unwrap();
        file.extend(writer.output());
    }
    writer.end();
}

fn encrypted(text: &[u8]) -> Vec<u8> {
    let (mut writer, mut file) = (Writer::new(&Lock::new().key(KEY), None).unwrap(), Vec::new());
    write(&mut writer, text, &mut file);
    writer.begin().and_then(|()| writer.finish()).unwrap();
    file.extend(writer.output());
    assert_eq!(writer.state(), WriterState::Open);
    writer.end();
    assert_eq!(writer.state(), WriterState::Sealed);
    file
}

#[test]
fn a_write_that_never_ends_fails_the_file() {
    let mut writer = Writer::new(&Lock::new().key(KEY), None).unwrap();
    writer.begin().unwrap();
    assert!(!writer.try_write(b"x".into()).unwrap());
    assert!(writer.begin().is_err());
    assert_eq!(writer.state(), WriterState::Failed);
    assert!(writer.finish().is_err() && !writer.abort());
}

#[test]
fn a_reader_gives_the_same_bytes_however_it_is_fed_and_moved() {
    let rng = &mut fastrand::Rng::with_seed(1);
    for len in [0, 1, 65_536, 131_073, 1_500_000] {
        let text: Vec<_> = (0..len).map(|_| rng.u8(..)).collect();
        let (file, mut at) = ([b"prefix", &encrypted(&text)[..]].concat(), 6);
        let mut reader = Reader::new(Unlock::new().key(KEY), None, true).unwrap();
        let drive = |reader: &mut Reader, goal, at: &mut usize, most: usize| {
            while let Some(request) = reader.step(goal).unwrap() {
                *at = request.offset.map_or(*at, |offset| offset as usize);
                let bytes = &file[*at..file.len().min(*at + request.len.min(most))];
                reader.feed(bytes.into()).unwrap();
                *at += bytes.len();
            }
        };
        drive(&mut reader, Goal::Header, &mut at, 7);
        reader.measured(at as u64, file.len() as u64).unwrap();
        at = file.len();
        for _ in 0..60 {
            match rng.u8(..8) {
                0 => drive(&mut reader, Goal::Size, &mut at, usize::MAX),
                1..4 => _ = reader.seek(rng.i64(0..len as i64 + 2), 0).unwrap(),
                _ => {}
            }
            drive(
                &mut reader,
                Goal::Plaintext(rng.usize(..300_000)),
                &mut at,
                rng.usize(1000..200_000),
            );
            let (rest, got) = (&text[len.min(reader.position() as usize)..], reader.plaintext());
            assert!(rest.starts_with(got) && got.is_empty() == rest.is_empty());
            reader.consume(rng.usize(..=got.len()));
            assert!(reader.size().is_none_or(|size| size == len as u64));
        }
        reader.begin().unwrap();
        assert!(reader.at_hand().is_empty() && reader.begin().is_err());
    }
}

#[test]
fn a_producer_knows_how_much_each_update_gives() {
    let rng = &mut fastrand::Rng::with_seed(1);
    for armor in [false, true] {
        let lock = Lock::new().key(KEY).chunk_size(4096).armor(armor);
        let (mut producer, mut file) = (Producer::new(&lock, None).unwrap(), Vec::new());
        let mut total = 0;
        for _ in 0..300 {
            let text = vec![1; rng.choice([0, 1, 4095, 4096, 4097, 20_000]).unwrap()];
            let mut out = vec![0; producer.update_len(text.len())];
            producer.update_into((&text).into(), (&mut out).into()).unwrap();
            file.extend(out);
            total += text.len() as u64;
        }
        producer.feed(b"".into()).unwrap();
        file.extend(producer.output());
        assert_eq!(file.len() as u64, producer.layout().size_for(total).unwrap());
        producer.consume(producer.output().len());
        producer.update_into(b"".into(), (&mut Vec::new()).into()).unwrap_err();
    }
}

#[test]
fn a_separator_is_found_across_pieces() {
    let rng = &mut fastrand::Rng::with_seed(1);
    let mut word = |lens| -> Vec<u8> { (0..rng.usize(lens)).map(|_| rng.u8(..2)).collect() };
    for _ in 0..2000 {
        let (start, text, separator) = (word(0..4), word(0..9), word(1..4));
        let ends = |&len: &usize| [&start[..], &text[..len]].concat().ends_with(&separator);
        assert_eq!(line_len(&start, &text, &separator), (1..=text.len()).find(ends));
    }
}

#[test]
fn a_faster_algorithm_has_more_text_in_a_slice_but_no_more_aad() {
    for algorithm in [Algorithm::ChaCha20Blake3, Algorithm::Aegis256X4] {
        let cipher = Cipher::with_algorithm(algorithm, KEY).unwrap();
        let count = |len, aad_len| {
            let mut slice = Batch::Seal(Sealer::Cipher(&cipher)).slice();
            (0..).take_while(|_| slice.admits(len, aad_len)).count()
        };
        assert_eq!(count(0, 0), MAX_MESSAGES);
        assert_eq!(count(1 << 20, 0), 2 * algorithm.relative_speed() - 1);
        assert_eq!(count(0, 1 << 20), 1);
    }
}

#[test]
fn a_later_slice_reports_the_index_in_the_whole_batch() {
    let (cipher, mut out) = (Cipher::new(KEY).unwrap(), [1; 4]);
    let items = &mut [Item { input: (&[0; 60]).into(), aad: b"", output: (&mut out).into() }];
    let error = Batch::Open(Sealer::Cipher(&cipher)).run(5000, items).unwrap_err();
    assert_eq!((error.to_string().as_str(), out), ("message 5000: decryption failed", [0; 4]));
}

/// An overflow ends the test process. The margin is for Ruby's frames and for a signal handler.
#[test]
fn no_call_needs_more_stack_than_is_reserved() {
    let work = || {
        let (text, directory) = (vec![1; 3 << 20], tempfile::tempdir().unwrap());
        for (&algorithm, backend) in
            Algorithm::ALL.iter().flat_map(|a| Backend::in_every_shape().map(move |b| (a, b)))
        {
            let cipher = Cipher::with_algorithm(algorithm, &KEY[..algorithm.key_size()])
                .unwrap()
                .with_backend(backend);
            let nonce = algorithm.generate_nonce().unwrap();
            cipher.decrypt(&nonce, &cipher.encrypt(&nonce, &text, b"").unwrap(), b"").unwrap();
            let texts = [&text[..8000], &text[..8000], &text[..]];
            assert_eq!(cipher.seal_many(&texts, b"").is_ok(), algorithm.check_seals().is_ok());
        }
        for function in Function::ALL {
            Hasher::new(function, &Options::default()).unwrap().update(&text);
        }
        let lock = Lock::new().passphrase("x").recipient(Identity::generate().unwrap().recipient());
        let (path, mut writer) = (directory.path().join("a"), None);
        write(
            writer.insert(Writer::new(&lock, Some((&path, Existing::Keep))).unwrap()),
            &text,
            &mut Vec::new(),
        );
        std::fs::write(&path, &text).unwrap();
        FileJob::open(Task::Encrypt(lock), &path, &path).unwrap().run().unwrap();
    };
    within_the_reserve(work);
}

#[test]
fn no_kind_of_key_needs_more_stack_than_is_reserved() {
    within_the_reserve(|| {
        let samples = Path::new(env!("CARGO_MANIFEST_DIR")).join("../core/tests/samples/age");
        let load = |name| Identity::load_all(samples.join(name), Some(SAMPLE_PASSPHRASE)).unwrap();
        let generated = Identity::generate_post_quantum().unwrap();
        let identities = [vec![generated], load("pq.txt"), load("ssh-locked"), load("x25519.txt")];
        let mut secrets = vec![(Lock::new().passphrase("x"), Unlock::new().passphrase("x"))];
        for identity in identities.iter().flatten() {
            let recipient = identity.recipient().to_string().parse().unwrap();
            let parsed = parse_keys(identity.encode().as_bytes(), |file| file.identity(None));
            secrets
                .push((Lock::new().recipient(recipient), Unlock::new().identity(&parsed.unwrap())));
        }
        for (lock, unlock) in secrets {
            for format in [Format::Ccb3, Format::Age] {
                let lock = lock.clone().format(format).armor(true);
                let mut producer = Producer::new(&lock, None).unwrap();
                producer.feed(b"text".into()).and_then(|()| producer.feed(b"".into())).unwrap();
                let mut reader = Reader::new(unlock.clone(), None, false).unwrap();
                reader.push(producer.output().into(), 0).unwrap();
                reader.feed(b"".into()).and_then(|()| reader.step(Goal::Plaintext(0))).unwrap();
                assert_eq!(reader.plaintext(), b"text");
            }
        }
    });
}

fn within_the_reserve(work: impl FnOnce() + Send + 'static) {
    thread::Builder::new()
        .stack_size(STACK_NEEDED - (12 << 10))
        .spawn(work)
        .unwrap()
        .join()
        .unwrap();
}
