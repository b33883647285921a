//! Files that must not open, and what is said about each.

use std::io::{Cursor, Read, Seek, SeekFrom};

use chacha20blake3::ErrorKind;
use chacha20blake3::file::{Header, Reader};

use super::*;
use crate::with_threads;

/// Checks that `file` fails, and releases only whole chunks of `plaintext` from before byte `at`.
fn check_refused(file: &[u8], plaintext: &[u8], at: usize) {
    let (released, error) = read(&unlock(), file);
    assert_eq!(error.expect("it opened").kind(), ErrorKind::Decryption, "byte {at}");
    assert!(released.len() <= at.saturating_sub(HEADER) / STRIDE * CHUNK, "byte {at}");
    assert!(plaintext.starts_with(&released), "byte {at}");
}

#[test]
fn every_cut_and_every_changed_byte_is_refused() {
    let plaintext = text(CHUNK + 50);
    let mut file = write(&lock(), &plaintext);
    with_threads(1, || {
        for at in 0..file.len() {
            check_refused(&file[..at], &plaintext, at);
            file[at] ^= 1 << (at % 8);
            check_refused(&file, &plaintext, at);
            file[at] ^= 1 << (at % 8);
        }
    });
}

#[test]
fn an_appended_byte_is_refused() {
    for len in [0, 1, CHUNK, 2 * CHUNK + 1] {
        let file = write(&lock(), &text(len));
        check_refused(&[&file[..], &[0]].concat(), &text(len), file.len());
    }
}

#[test]
fn moved_chunks_are_refused_at_the_first_that_is_out_of_place() {
    let plaintext = text(4 * CHUNK);
    let (file, other) = (write(&lock(), &plaintext), write(&lock(), &plaintext));
    let chunks: Vec<_> =
        file[HEADER..].chunks(STRIDE).chain(other[HEADER..].chunks(STRIDE)).collect();
    for (order, first_bad) in [
        (&[1, 0, 2, 3][..], 0), // swapped
        (&[0, 1, 1, 2, 3], 2),  // repeated
        (&[0, 2, 3], 1),        // dropped
        (&[0, 1, 2], 2),        // cut at a boundary
        (&[0, 1, 2, 3, 3], 3),  // extended
        (&[0, 5, 2, 3], 1),     // transplanted
        (&[4, 5, 6, 7], 0),     // another file's body
    ] {
        let moved =
            order.iter().fold(file[..HEADER].to_vec(), |file, &i| [&file, chunks[i]].concat());
        let (released, error) = read(&unlock(), &moved);
        assert!(released == plaintext[..first_bad * CHUNK], "{order:?}");
        let at = HEADER + first_bad * STRIDE;
        assert_eq!(
            error.unwrap().to_string(),
            format!("the file is damaged or cut short at byte {at}")
        );
    }
}

#[test]
fn threads_release_exactly_what_precedes_the_damage() {
    let plaintext = text(600 * CHUNK);
    let mut file = write(&lock(), &plaintext);
    for chunk in [590, 333, 65] {
        file[HEADER + chunk * STRIDE] ^= 1;
        with_threads(3, || assert!(read(&unlock(), &file).0 == plaintext[..chunk * CHUNK]));
    }
}

#[test]
fn each_cause_has_its_own_message() {
    let file = write(&lock().aad(b"a"), b"text");
    let right = unlock().aad(b"a");
    let changed =
        |at: usize, byte: u8| refusal(&right, &[&file[..at], &[byte], &file[at + 1..]].concat());
    assert_eq!(refusal(&right, b"plain"), "not a chacha20blake3 encrypted file");
    assert!(changed(8, 2).contains("format version 2"));
    assert!(refusal(&Unlock::new().key(&[8; 32]), &file).starts_with("no key fits"));
    assert!(changed(50, !file[50]).starts_with("no key fits"));
    assert!(refusal(&Unlock::new().passphrase("x"), &file).ends_with("it opens with a key"));
    assert_eq!(refusal(&unlock(), &file), "wrong aad, or the header is damaged");
    assert_eq!(changed(HEADER - 1, !file[HEADER - 1]), "wrong aad, or the header is damaged");
    assert_eq!(refusal(&right, &file[..60]), "the file is damaged or cut short at byte 60");
}

#[test]
fn a_header_past_a_limit_is_refused_before_any_key_is_tried() {
    let start = &write(&lock(), b"")[..43];
    let slot = |kib: u32, passes, lanes| {
        [&[2; 17][..], &kib.to_be_bytes(), &[passes, lanes], &[0; 88]].concat()
    };
    let header = |count, slots: &[u8]| [start, &[count], slots, &[0; 32]].concat();
    let largest = slot(1 << 20, 10, 16);
    assert!(Header::read(&header(1, &largest)[..]).is_ok());
    let field = |at: usize, byte| [&start[..at], &[byte], &header(1, &largest)[at + 1..]].concat();
    for file in [
        header(0, &[]),
        header(65, &[1; 65 * 89]),
        header(1, &[4; 89]),
        header(2, &largest.repeat(2)),
        header(1, &slot((1 << 20) + 1, 1, 1)),
        header(1, &slot(1023, 1, 1)),
        header(1, &slot(1024, 11, 1)),
        header(1, &slot(1024, 0, 1)),
        header(1, &slot(1024, 1, 17)),
        header(1, &slot(1024, 1, 0)),
        field(8, 0),
        field(9, 0),
        field(9, 10),
        field(10, 11),
        field(10, 21),
    ] {
        let message = Header::read(&file[..]).unwrap_err().to_string();
        assert!(message.starts_with("the header is damaged or past a limit"), "{message}");
    }
}

#[test]
fn a_cut_file_has_no_size_and_no_end() {
    let file = write(&lock(), &text(3 * CHUNK));
    let reader = || Reader::new(Cursor::new(&file[..HEADER + 2 * STRIDE]), &unlock()).unwrap();
    assert!(reader().size().is_err());
    assert!(reader().seek(SeekFrom::End(0)).is_err());
    for position in [2 * CHUNK as u64, u64::MAX] {
        let mut reader = reader();
        reader.seek(SeekFrom::Start(position)).unwrap();
        assert!(reader.read(&mut [0]).is_err());
    }
}

#[test]
fn a_reader_that_has_failed_stays_failed() {
    let mut file = write(&lock(), &text(3 * CHUNK));
    file[HEADER + STRIDE] ^= 1;
    let mut reader = Reader::new(Cursor::new(file), &unlock()).unwrap();
    let first = reader.read_to_end(&mut Vec::new()).unwrap_err().to_string();
    assert_eq!(reader.read(&mut [0]).unwrap_err().to_string(), first);
    assert!(reader.rewind().is_err() && reader.size().is_err() && reader.read(&mut []).is_err());
}

#[test]
fn only_an_empty_file_has_an_empty_chunk() {
    let file = write(&lock(), &text(CHUNK + 1));
    let material = [&file_key(&file), &file[HEADER - 32..HEADER]].concat();
    let key = derive_key("chacha20blake3 file v1 payload key", &material, 32).unwrap();
    let ending_with = |last: &[u8]| {
        let nonce = [&[0; 22][..], &[1, 1]].concat();
        let chunk = Cipher::new(&key).unwrap().encrypt(&nonce, last, b"").unwrap();
        [&file[..HEADER + STRIDE], &chunk].concat()
    };
    assert_eq!(opens(&unlock(), &ending_with(b"x"))[CHUNK..], *b"x");
    check_refused(&ending_with(b""), &text(CHUNK + 1), HEADER + STRIDE);
}

#[test]
fn only_the_length_of_a_whole_file_has_a_plaintext_size() {
    let header = Header::read(&write(&lock(), b"")[..]).unwrap();
    assert_eq!((header.version(), header.size()), (1, HEADER));
    let found = (0..=(HEADER + 3 * STRIDE) as u64)
        .filter_map(|size| Some((size as usize, header.plaintext_size(size)? as usize)));
    let whole = (0..=3 * CHUNK).map(|len| (HEADER + len + len.div_ceil(CHUNK).max(1) * 32, len));
    assert!(found.eq(whole));
}
