//! age's format. The samples were written by age 1.4.0 and `ssh-keygen`, and `make test-interop` has
//! the real program open ours.

use std::io::{Cursor, Seek, SeekFrom};

use chacha20blake3::file::{Format, Header, SlotKind};
use chacha20blake3::{Algorithm, ErrorKind, Identity};

use super::*;

const AGE_CHUNK: usize = 64 << 10;

fn to(identity: &Identity) -> Lock {
    Lock::new().recipient(identity.recipient()).format(Format::Age)
}

fn by(identity: &Identity) -> Unlock {
    Unlock::new().identity(identity)
}

#[test]
fn the_files_of_age_open() {
    let (classical, armored) = (age_sample!("classical.age"), age_sample!("pq.age"));
    for (file, identity) in [(classical, x25519()), (classical, ssh()), (armored, post_quantum())] {
        assert!(opens(&by(&identity), file) == pinned::plaintext());
    }
    let unlock = Unlock::new().passphrase("correct horse");
    assert_eq!(opens(&unlock, age_sample!("x25519.txt.age")), age_sample!("x25519.txt"));
}

#[test]
fn each_kind_of_key_opens_what_we_write_in_either_format() {
    let identities = [x25519(), ssh(), post_quantum()];
    for (format, identity) in
        [Format::Ccb3, Format::Age].iter().flat_map(|f| identities.iter().map(move |i| (*f, i)))
    {
        for len in [0, 1, AGE_CHUNK - 1, AGE_CHUNK, AGE_CHUNK + 1, 2 * AGE_CHUNK] {
            let file = write(&to(identity).format(format), &text(len));
            assert!(
                opens(&identities.iter().fold(Unlock::new(), Unlock::identity), &file) == text(len)
            );
            let header = Header::read(&file[..]).unwrap();
            assert_eq!(
                (header.format(), header.plaintext_size(file.len() as u64)),
                (format, Some(len as u64))
            );
            assert_eq!(header.is_post_quantum(), Some(identity.recipient().is_post_quantum()));
        }
        let file = write(&to(identity).format(format), b"");
        for other in [Identity::generate(), Identity::generate_post_quantum()] {
            assert!(refusal(&by(&other.unwrap()), &file).starts_with("no key fits"));
        }
    }
}

#[test]
fn it_seeks() {
    let plaintext = text(3 * AGE_CHUNK + 5);
    let file = Cursor::new(write(&to(&x25519()), &plaintext));
    let (mut reader, mut tail) = (Reader::new(file, &by(&x25519())).unwrap(), Vec::new());
    reader.seek(SeekFrom::End(-10)).and_then(|_| reader.read_to_end(&mut tail)).unwrap();
    assert_eq!(tail, plaintext[plaintext.len() - 10..]);
}

#[test]
fn every_cut_and_every_changed_byte_of_a_file_for_a_public_key_is_refused() {
    for (format, identity, step) in [
        (Format::Age, x25519(), 1),
        (Format::Age, ssh(), 1),
        (Format::Age, post_quantum(), 13),
        (Format::Ccb3, post_quantum(), 13),
    ] {
        let file = write(&to(&identity).format(format), b"text");
        for at in (0..file.len()).filter(|at| *at < 60 || at % step == 0) {
            let mut changed = file.clone();
            changed[at] ^= 1 << (at % 8);
            for damaged in [&changed, &file[..at]] {
                let (released, error) = read(&by(&identity), damaged);
                assert!(
                    released.is_empty() && error.unwrap().kind() == ErrorKind::Decryption,
                    "{at}"
                );
            }
        }
    }
}

#[test]
fn a_header_is_parsed_strictly() {
    let (key, salt, mac) = ("A".repeat(43), "A".repeat(22), format!("--- {}\n", "A".repeat(43)));
    let cause = |stanzas: &str| {
        let file = format!("age-encryption.org/v1\n{stanzas}{mac}{}", "n".repeat(32));
        refusal(&by(&x25519()), file.as_bytes())
    };
    let scrypt = |cost| format!("-> scrypt {salt} {cost}\n{key}\n");
    for (stanzas, expected) in [
        (String::new(), "there is no stanza"),
        ("text\n".into(), "expected a stanza"),
        ("-> a\n".into(), "no end"),
        (format!("-> a\n{}\n", "A".repeat(64)), "no end"),
        (format!("-> a\n{}\n", "A".repeat(68)), "lines of 64"),
        ("-> a\nAA==\n".into(), "canonical"),
        ("-> a\nAB\n".into(), "canonical"),
        ("-> a  b\n\n".into(), "one space"),
        ("-> \n\n".into(), "one space"),
        ("-> é\n\n".into(), "printable"),
        (format!("-> a{}\n\n", " b".repeat(129)), "128 arguments"),
        ("-> a\n\n".repeat(1025), "1024 stanzas"),
        (format!("-> {}\n\n", "a".repeat(2 << 20)), "2 MiB"),
        (format!("-> X25519 {key} more\n{key}\n"), "number of arguments"),
        (format!("-> X25519 {salt}\n{key}\n"), "right length"),
        (format!("-> X25519 {key}\n{salt}\n"), "wrong length"),
        (format!("-> X25519 {key}\n{key}\n"), "low order"),
        (scrypt("23"), "1 to 22"),
        (scrypt("010"), "1 to 22"),
        (scrypt("+9"), "1 to 22"),
        (scrypt("10") + "-> a\n\n", "only way"),
        (scrypt("22"), "opens with a passphrase"),
        ("-> ssh-rsa a\n\n-> $(x)\n\n".into(), "type __x_ or the unsupported type ssh-rsa"),
        ("-> a\n\n".repeat(1024), "no key fits"),
    ] {
        assert!(cause(&stanzas).contains(expected), "{expected}: {}", cause(&stanzas));
    }
    assert!(refusal(&unlock(), b"age-encryption.org/v1\r\n").contains("line ends"));
    assert!(refusal(&unlock(), b"age-encryption.org/v2\n").contains("version 1"));
}

#[test]
fn what_age_lacks_is_refused_in_both_directions() {
    let (lock, hybrid) = (to(&x25519()), post_quantum().recipient());
    for (lock, cause) in [
        (lock.clone().aad(b"aad"), "has no aad"),
        (lock.clone().key(KEY), "has no symmetric keys"),
        (lock.clone().algorithm(Algorithm::default()), "has no algorithm"),
        (lock.clone().chunk_size(CHUNK), "has no chunk size"),
        (lock.clone().passphrase("x"), "has no passphrase beside"),
        (lock.clone().recipient(hybrid.clone()), "protects nothing"),
        (to(&ssh()).recipient(hybrid.clone()).format(Format::Ccb3), "protects nothing"),
    ] {
        let error = lock.check().unwrap_err();
        assert!(
            error.to_string().contains(cause) && error.kind() == ErrorKind::Argument,
            "{error}"
        );
    }
    Lock::new().recipient(hybrid).key(KEY).passphrase("x").check().unwrap();
    let file = write(&lock.algorithm(Algorithm::ChaCha20Poly1305).chunk_size(AGE_CHUNK), b"");
    assert!(refusal(&by(&x25519()).aad(b"aad"), &file).contains("none to check"));
    let rekey = run(Task::Rekey(by(&x25519()), Lock::new().key(KEY)), &file);
    assert!(rekey.unwrap_err().to_string().contains("has no symmetric keys"));
}

#[test]
fn rekeying_converts_either_way_from_any_chunk_size() {
    for (chunk, len) in [CHUNK, AGE_CHUNK, 1 << 18].into_iter().flat_map(|chunk| {
        [0, 1, CHUNK, AGE_CHUNK, AGE_CHUNK + CHUNK, 1 << 18, 600_001].map(|len| (chunk, len))
    }) {
        let (plaintext, ours) = (text(len), lock().chunk_size(chunk));
        let file = write(&ours, &plaintext);
        let converted = run(Task::Rekey(unlock(), to(&x25519())), &file).unwrap();
        assert!(converted.starts_with(b"age") && opens(&by(&x25519()), &converted) == plaintext);
        let back = run(Task::Rekey(by(&x25519()), ours.format(Format::Ccb3)), &converted).unwrap();
        assert!(back.len() == file.len() && opens(&unlock(), &back) == plaintext);
        // A file that is cut between two chunks must not become a whole one.
        if len > chunk {
            run(Task::Rekey(unlock(), to(&x25519())), &file[..HEADER + chunk + 32]).unwrap_err();
        }
    }
}

#[test]
fn keys_can_be_added_unless_they_undo_a_post_quantum_one() {
    for format in [Format::Ccb3, Format::Age] {
        let add = |old: &Identity, lock| {
            run(Task::AddKeys(by(old), lock), &write(&to(old).format(format), b"text"))
        };
        let file = add(&x25519(), Lock::new().recipient(ssh().recipient())).unwrap();
        assert!([x25519(), ssh()].iter().all(|identity| opens(&by(identity), &file) == b"text"));
        for (old, new) in [(x25519(), post_quantum()), (post_quantum(), ssh())] {
            let error = add(&old, Lock::new().recipient(new.recipient())).unwrap_err();
            assert!(error.to_string().contains("protects nothing"));
        }
        let other = if format == Format::Age { Format::Ccb3 } else { Format::Age };
        assert!(
            add(&x25519(), to(&ssh()).format(other))
                .unwrap_err()
                .to_string()
                .contains("cannot change")
        );
    }
}

#[test]
fn a_slot_of_an_unknown_kind_is_skipped_and_kept() {
    let file = include_bytes!("../../samples/v1/unknown-slot.ccb3");
    let longer = run(Task::AddKeys(pinned::key(), Lock::new().key(KEY)), file).unwrap();
    assert!(
        opens(&pinned::key(), file) == pinned::plaintext()
            && opens(&unlock(), &longer) == pinned::plaintext()
    );
    let header = Header::read(&longer[..]).unwrap();
    assert_eq!(
        header.slots().collect::<Vec<_>>(),
        [SlotKind::Unknown, SlotKind::Key, SlotKind::Key]
    );
    assert_eq!(
        (header.is_post_quantum(), &*header.opens_with()),
        (None, "a key or the unsupported type kind-200")
    );

    let mut changed = file.to_vec();
    changed[47] ^= 1;
    assert!(refusal(&pinned::key(), &changed).contains("header is damaged"));
    changed[45] = 0x41;
    assert!(refusal(&pinned::key(), &changed).contains("at most 16 KiB"));
}

#[test]
fn a_first_public_key_is_not_added_beside_a_slot_that_could_be_of_the_other_kind() {
    let file = include_bytes!("../../samples/v1/unknown-slot.ccb3");
    for identity in [x25519(), post_quantum()] {
        let lock = Lock::new().recipient(identity.recipient());
        let error = run(Task::AddKeys(pinned::key(), lock), file).unwrap_err();
        assert!(error.to_string().contains("could mix") && error.kind() == ErrorKind::Argument);
    }
}

#[test]
fn the_types_of_hardware_keys_tell_whether_a_file_is_post_quantum() {
    for (name, expected) in [("mlkem768p256tag", Some(true)), ("p256tag", Some(false)), ("x", None)]
    {
        let file = format!("age-encryption.org/v1\n-> {name}\n\n--- {}\n{:16}", "A".repeat(43), "");
        assert_eq!(Header::read(file.as_bytes()).unwrap().is_post_quantum(), expected);
    }
}

#[test]
fn opening_takes_at_most_two_reads() {
    struct Counted<'a>(&'a [u8], usize);
    impl Read for Counted<'_> {
        fn read(&mut self, out: &mut [u8]) -> std::io::Result<usize> {
            self.1 += 1;
            self.0.read(out)
        }
    }
    let identity = post_quantum();
    for (format, armor) in [(Format::Ccb3, false), (Format::Age, false), (Format::Age, true)] {
        for (recipients, reads) in [(1, 1), (64, 2)] {
            let lock =
                (1..recipients).fold(to(&identity), |lock, _| lock.recipient(identity.recipient()));
            let file = write(&lock.format(format).armor(armor), &text(300_000));
            let mut reader = Reader::new(Counted(&file, 0), &by(&identity)).unwrap();
            assert_eq!(reader.get_ref().1, reads);
            assert_eq!(std::io::copy(&mut reader, &mut std::io::sink()).unwrap(), 300_000);
        }
    }
}
