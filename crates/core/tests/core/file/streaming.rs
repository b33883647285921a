//! Writers, readers and jobs, on sources and sinks that misbehave.

use std::io::{self, Cursor, ErrorKind, Seek, SeekFrom};

use chacha20blake3::Algorithm;
use chacha20blake3::file::Header;

use super::*;
use crate::with_threads;

#[test]
fn every_algorithm_around_each_chunk_boundary() {
    for &algorithm in Algorithm::ALL {
        let lock = lock().algorithm(algorithm);
        let around = [1, 2, 3, 65, 66].map(|chunks| chunks * CHUNK - 1..=chunks * CHUNK + 1);
        for len in around.into_iter().flatten().chain([0, 1]) {
            let plaintext = text(len);
            for file in
                [write(&lock, &plaintext), run(Task::Encrypt(lock.clone()), &plaintext).unwrap()]
            {
                assert_eq!(
                    file.len(),
                    HEADER + len + len.div_ceil(CHUNK).max(1) * algorithm.tag_size()
                );
                assert_eq!(
                    Header::read(&file[..]).unwrap().plaintext_size(file.len() as u64),
                    Some(len as u64)
                );
                assert!(opens(&unlock(), &file) == plaintext, "{algorithm}, {len} bytes");
            }
        }
    }
}

#[test]
fn the_default_and_the_largest_chunks_on_several_threads() {
    let plaintext = text((3 << 20) + 1);
    with_threads(3, || {
        for lock in [Lock::new().key(KEY), lock().chunk_size(1 << 20)] {
            assert!(opens(&unlock(), &write(&lock, &plaintext)) == plaintext);
            assert!(opens(&unlock(), &run(Task::Encrypt(lock), &plaintext).unwrap()) == plaintext);
        }
    });
}

/// Moves a few bytes at a time, answers `hiccup` now and then, and fails once after `limit` bytes.
struct Awkward<T> {
    inner: T,
    rng: Rng,
    hiccup: ErrorKind,
    limit: usize,
}

fn awkward<T>(inner: T, hiccup: ErrorKind, limit: usize) -> Awkward<T> {
    Awkward { inner, rng: Rng::with_seed(1), hiccup, limit }
}

impl<T> Awkward<T> {
    fn pass(
        &mut self,
        len: usize,
        action: impl FnOnce(&mut T, usize) -> io::Result<usize>,
    ) -> io::Result<usize> {
        if self.limit == 0 {
            self.limit = usize::MAX;
            return Err(ErrorKind::StorageFull.into());
        } else if self.rng.u8(..4) == 0 {
            return Err(self.hiccup.into());
        }
        let most = 1 << self.rng.u32(..15);
        let len = action(&mut self.inner, len.min(self.limit).min(most))?;
        self.limit -= len;
        Ok(len)
    }
}

impl<T: Read> Read for Awkward<T> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        self.pass(out.len(), |inner, len| inner.read(&mut out[..len]))
    }
}

impl<T: Write> Write for Awkward<T> {
    fn write(&mut self, data: &[u8]) -> io::Result<usize> {
        self.pass(data.len(), |inner, len| inner.write(&data[..len]))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[test]
fn short_and_interrupted_reads_and_writes_lose_nothing() {
    let plaintext = text(50 * CHUNK + 9);
    for hiccup in [ErrorKind::Interrupted, ErrorKind::WouldBlock] {
        let run = |task, input: &[u8]| {
            let job = Job::new(
                task,
                awkward(input, hiccup, usize::MAX),
                awkward(Vec::new(), hiccup, usize::MAX),
            );
            job.unwrap().run().unwrap().inner
        };
        with_threads(3, || {
            assert!(
                run(Task::Decrypt(unlock()), &run(Task::Encrypt(lock()), &plaintext)) == plaintext
            )
        });
    }

    let hiccup = ErrorKind::Interrupted;
    let mut writer = Writer::new(awkward(Vec::new(), hiccup, usize::MAX), &lock()).unwrap();
    io::copy(&mut awkward(&plaintext[..], hiccup, usize::MAX), &mut writer).unwrap();
    let (file, mut out) = (writer.finish().unwrap().inner, Vec::new());
    let reader = Reader::new(awkward(&file[..], hiccup, usize::MAX), &unlock()).unwrap();
    awkward(reader, hiccup, usize::MAX).read_to_end(&mut out).unwrap();
    assert!(out == plaintext);
}

#[test]
fn a_failed_read_or_write_sticks_and_leaves_no_whole_file() {
    let (plaintext, hiccup) = (text(9 * CHUNK), ErrorKind::Interrupted);
    let file = write(&lock(), &plaintext);
    for limit in [0, HEADER + STRIDE, 5 * CHUNK, 9 * CHUNK] {
        for (read_limit, write_limit) in [(limit, usize::MAX), (usize::MAX, limit)] {
            let mut out = Vec::new();
            let (source, sink) = (
                awkward(&plaintext[..], hiccup, read_limit),
                awkward(&mut out, hiccup, write_limit),
            );
            let mut job = Job::new(Task::Encrypt(lock()), source, sink).unwrap();
            let error =
                std::iter::repeat_with(|| job.advance()).find(|step| !matches!(step, Ok(false)));
            assert_eq!(io::Error::from(error.unwrap().unwrap_err()).kind(), ErrorKind::StorageFull);
            assert!(job.advance().is_err() && job.into_sink().is_err());
            assert!(read(&unlock(), &out).1.is_some());
        }

        let mut writer = Writer::new(awkward(Vec::new(), hiccup, limit), &lock()).unwrap();
        assert_eq!(writer.write_all(&text(11 * CHUNK)).unwrap_err().kind(), ErrorKind::StorageFull);
        assert!(writer.write(b"x").is_err() && writer.flush().is_err() && writer.finish().is_err());

        if let Ok(mut reader) = Reader::new(awkward(&file[..], hiccup, limit), &unlock()) {
            assert_eq!(
                reader.read_to_end(&mut Vec::new()).unwrap_err().kind(),
                ErrorKind::StorageFull
            );
            assert!(reader.read(&mut [0]).is_err());
        } else {
            assert!(limit < HEADER);
        }
    }
}

#[test]
fn a_dropped_writer_leaves_no_whole_file() {
    for len in [0, 1, CHUNK, 2 * CHUNK, 2 * CHUNK + 1] {
        let mut file = Vec::new();
        let mut writer = Writer::new(&mut file, &lock()).unwrap();
        writer.write_all(&text(len)).and_then(|()| writer.flush()).unwrap();
        drop(writer);
        assert!(read(&unlock(), &file).1.is_some());
    }
}

#[test]
#[cfg(unix)]
fn an_inherited_writer_refuses_to_encrypt() {
    let mut writers = [(); 2].map(|()| Writer::new(Vec::new(), &lock()).unwrap());
    assert!(crate::process::holds_in_child(|| writers[0].write(b"x").is_err()));
    let [_, unwritten] = writers;
    assert!(crate::process::holds_in_child(|| matches!(unwritten.finish(), Err(Error::Forked))));
}

#[test]
fn random_seeks_match_the_plaintext() {
    let rng = &mut Rng::with_seed(1);
    for len in [0, 1, CHUNK, 6 * CHUNK, 6 * CHUNK + 1] {
        let mut source = Cursor::new([b"prefix", &write(&lock(), &text(len))[..]].concat());
        source.set_position(6);
        let (mut reader, mut model) =
            (Reader::new(source, &unlock()).unwrap(), Cursor::new(text(len)));
        for _ in 0..300 {
            let offset =
                rng.i64(-7..=7) * CHUNK as i64 + [0, 0, -1, rng.i64(0..4096)][rng.usize(..4)];
            let to = [
                SeekFrom::Start(offset.unsigned_abs()),
                SeekFrom::Current(offset),
                SeekFrom::End(offset),
            ][rng.usize(..3)];
            assert_eq!(reader.seek(to).ok(), model.seek(to).ok());
            let (wanted, mut got, mut expected) =
                (rng.u64(..3 * CHUNK as u64), Vec::new(), Vec::new());
            (&mut reader).take(wanted).read_to_end(&mut got).unwrap();
            (&mut model).take(wanted).read_to_end(&mut expected).unwrap();
            assert!(got == expected && reader.position() == model.position());
        }
        assert_eq!(reader.size().unwrap(), len as u64);
    }
}

#[test]
fn a_seek_reads_only_the_chunks_that_it_needs() {
    let plaintext = text(9 * CHUNK);
    let mut file = write(&lock(), &plaintext);
    file[HEADER..HEADER + 4 * STRIDE].fill(0);
    file[HEADER + 5 * STRIDE..HEADER + 8 * STRIDE].fill(0);
    let (mut reader, mut chunk) = (Reader::new(Cursor::new(file), &unlock()).unwrap(), [0; CHUNK]);
    reader.seek(SeekFrom::End(-5 * CHUNK as i64)).unwrap();
    reader.read_exact(&mut chunk).unwrap();
    assert_eq!(chunk, plaintext[4 * CHUNK..5 * CHUNK]);
    assert_eq!(reader.get_ref().position(), (HEADER + 5 * STRIDE + 1) as u64);
}

#[test]
fn a_reader_gives_lines_across_chunks() {
    let lines: Vec<_> = (0..3000).map(|number| number.to_string()).collect();
    let file = write(&lock(), lines.join("\n").as_bytes());
    let read = io::BufRead::lines(Reader::new(&file[..], &unlock()).unwrap()).take(3001);
    assert!(read.map(|line| line.unwrap()).eq(lines));
}
