//! Files as text.

use std::io::{self, Cursor, Seek, SeekFrom};

use base64::prelude::{BASE64_STANDARD, Engine};
use chacha20blake3::ErrorKind;
use chacha20blake3::file::{Encryptor, Format, Header};

use super::*;

/// Gives at most so many bytes at a time.
struct Trickle<'a>(&'a [u8], usize);

impl Read for Trickle<'_> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let len = out.len().min(self.1);
        self.0.read(&mut out[..len])
    }
}

fn armored(len: usize) -> String {
    String::from_utf8(write(&lock().armor(true), &text(len))).unwrap()
}

#[test]
fn armor_is_the_file_in_lines_of_base64() {
    for len in (0..50).chain([CHUNK, CHUNK + 1, 700_001]) {
        let by_job = run(Task::Encrypt(lock().armor(true)), &text(len)).unwrap();
        for file in [armored(len), String::from_utf8(by_job).unwrap()] {
            let lines: Vec<_> = file.split_terminator('\n').collect();
            let [begin, full @ .., last, end] = &lines[..] else { panic!("too few lines") };
            assert_eq!(
                [*begin, end],
                ["BEGIN", "END"].map(|x| format!("-----{x} CCB3 ENCRYPTED FILE-----"))
            );
            assert!(full.iter().all(|line| line.len() == 64) && (1..=64).contains(&last.len()));
            let binary = BASE64_STANDARD.decode(full.concat() + last).unwrap();
            assert!(
                opens(&unlock(), &binary) == text(len)
                    && opens(&unlock(), file.as_bytes()) == text(len)
            );
        }
    }
}

#[test]
fn the_size_is_known_in_advance() {
    let age = Lock::new().recipient(x25519().recipient()).format(Format::Age);
    for lock in [lock(), lock().armor(true), age.clone(), age.armor(true)] {
        let encryptor = Encryptor::new(&lock).unwrap();
        for len in (0..50).chain([CHUNK, CHUNK + 1, 65_536, 65_537]) {
            assert_eq!(
                encryptor.size_for(len as u64).unwrap(),
                write(&lock, &text(len)).len() as u64
            );
        }
        encryptor.size_for(u64::MAX).unwrap_err();
    }
}

#[test]
fn it_opens_as_editors_and_mail_leave_it_however_it_arrives() {
    for len in [0, 11, 43, 9000] {
        let file = armored(len);
        for saved in [
            file.replace('\n', "\r\n"),
            format!("\n \t\r\n{file}\n\n \n"),
            format!("\u{feff}{}", file.trim_end()),
        ] {
            for step in [1, 7, 65, 66, usize::MAX] {
                let mut opened = Vec::new();
                let mut reader = Reader::new(Trickle(saved.as_bytes(), step), &unlock()).unwrap();
                reader.read_to_end(&mut opened).unwrap();
                assert!(opened == text(len));
            }
        }
    }
}

#[test]
fn a_byte_order_mark_counts_only_at_the_start_however_it_arrives() {
    for start in ["\n\u{feff}", "\u{feff}\u{feff}"] {
        let file = format!("{start}{}", armored(0));
        for step in [1, 2, 3, usize::MAX] {
            Header::read(Trickle(file.as_bytes(), step)).unwrap_err();
        }
    }
}

#[test]
fn every_cut_and_every_changed_byte_of_the_armor_is_refused() {
    let file = armored(41).trim_end().as_bytes().to_vec();
    for at in 0..file.len() {
        let mut changed = file.clone();
        changed[at] ^= 1 << (at % 7);
        for damaged in
            [&changed[..], &file[..at], &[&file[..at + 1], b"=", &file[at + 1..]].concat()]
        {
            let (released, error) = read(&unlock(), damaged);
            assert!(released.is_empty() && error.unwrap().kind() == ErrorKind::Decryption, "{at}");
        }
    }
}

#[test]
fn damage_is_named_after_the_chunks_before_it() {
    let (file, plaintext) = (armored(3 * CHUNK), text(3 * CHUNK));
    let at = file[..file.len() / 2].rfind('\n').unwrap() + 1;
    let (before, after) = file.split_at(at);
    let utf16 = format!("\u{feff}{file}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for (damaged, chunks, cause) in [
        (format!("{file}more").into_bytes(), 2, "text after its END line"),
        (file.replace("END CCB3", "END AGE").into(), 2, "END line is wrong"),
        (before.into(), 1, "cut short"),
        (format!("{before}\n{after}").into(), 1, "64 letters"),
        (format!("{before} {after}").into(), 1, "64 letters"),
        (format!("{before}*{}", &after[1..]).into(), 1, "64 letters"),
        (file.replace("CCB3", "AGE").into(), 0, "names the other format"),
        (format!("text\n{file}").into(), 0, "not a chacha20blake3"),
        (utf16, 0, "UTF-16"),
    ] {
        let (released, error) = read(&unlock(), &damaged);
        assert!(released == plaintext[..chunks * CHUNK], "{cause}");
        assert!(error.unwrap().to_string().contains(cause), "{cause}");
    }
}

#[test]
fn an_armored_file_does_not_seek_and_can_still_be_read() {
    let file = armored(2 * CHUNK);
    assert_eq!(Header::read(file.as_bytes()).unwrap().plaintext_size(file.len() as u64), None);
    let (mut reader, mut opened) =
        (Reader::new(Cursor::new(&file), &unlock()).unwrap(), Vec::new());
    assert!(reader.seek(SeekFrom::Start(1)).unwrap_err().to_string().contains("armored"));
    reader.size().unwrap_err();
    reader.read_to_end(&mut opened).unwrap();
    assert!(opened == text(2 * CHUNK) && reader.size().unwrap() == 2 * CHUNK as u64);
}

#[test]
fn rekeying_keeps_the_armor_unless_told_otherwise() {
    for (lock, is_armored) in [(lock(), true), (lock().armor(false), false)] {
        let file = run(Task::Rekey(unlock(), lock), armored(9000).as_bytes()).unwrap();
        assert!(file.is_ascii() == is_armored && opens(&unlock(), &file) == text(9000));
    }
}
