//! How much is done in one call, and what happens while a pipe waits.

use std::io::{self, Cursor, Seek, SeekFrom};
use std::time::Duration;

use super::*;

/// Counts its calls, and makes each move at most `most` bytes after a `pause`.
struct Metered<T> {
    inner: T,
    calls: usize,
    most: usize,
    pause: Duration,
}

fn counted<T>(inner: T) -> Metered<T> {
    Metered { inner, calls: 0, most: usize::MAX, pause: Duration::ZERO }
}

/// Each call takes longer than a job's step.
fn slow<T>(inner: T, most: usize) -> Metered<T> {
    Metered { most, pause: Duration::from_millis(25), ..counted(inner) }
}

impl<T> Metered<T> {
    fn allow(&mut self, len: usize) -> usize {
        std::thread::sleep(self.pause);
        self.calls += 1;
        len.min(self.most)
    }
}

impl<T: Read> Read for Metered<T> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let len = self.allow(out.len());
        self.inner.read(&mut out[..len])
    }
}

impl<T: Write> Write for Metered<T> {
    fn write(&mut self, data: &[u8]) -> io::Result<usize> {
        let len = self.allow(data.len());
        self.inner.write(&data[..len])
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl<T: Seek> Seek for Metered<T> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.calls += 1;
        self.inner.seek(to)
    }
}

#[test]
fn a_job_returns_from_a_slow_source_and_from_a_slow_sink() {
    let plaintext = text(20 * CHUNK);
    let mut job = Job::new(Task::Encrypt(lock()), slow(&plaintext[..], CHUNK), io::sink()).unwrap();
    assert!(!job.advance().unwrap());

    let mut out = Vec::new();
    let mut job = Job::new(Task::Encrypt(lock()), &plaintext[..], slow(&mut out, 1)).unwrap();
    assert!(!job.advance().unwrap());
    drop(job);
    assert!(out.len() < HEADER);
}

#[test]
fn large_calls_move_many_chunks_at_a_time() {
    let plaintext = text(400 * CHUNK);
    let mut source = counted(&plaintext[..]);
    Job::new(Task::Encrypt(lock()), &mut source, io::sink()).unwrap().run().unwrap();
    assert!(source.calls < 20, "{}", source.calls);

    let mut writer = Writer::new(counted(Vec::new()), &lock()).unwrap();
    writer.write_all(&plaintext).unwrap();
    let sink = writer.finish().unwrap();
    assert!(sink.calls < 20, "{}", sink.calls);

    let mut reader = Reader::new(counted(&sink.inner[..]), &unlock()).unwrap();
    let for_header = reader.get_ref().calls;
    reader.read_exact(&mut vec![0; plaintext.len()]).unwrap();
    assert!(reader.get_ref().calls - for_header < 20, "{}", reader.get_ref().calls);
}

#[test]
fn a_seek_within_the_chunk_at_hand_leaves_the_source_alone() {
    let source = counted(Cursor::new(write(&lock(), &text(3 * CHUNK))));
    let mut reader = Reader::new(source, &unlock()).unwrap();
    reader.seek(SeekFrom::End(-9)).and_then(|_| reader.read_exact(&mut [0])).unwrap();
    let calls = reader.get_ref().calls;
    reader.seek(SeekFrom::End(-99)).and_then(|_| reader.read_exact(&mut [0])).unwrap();
    assert_eq!(reader.stream_position().unwrap(), 3 * CHUNK as u64 - 98);
    assert_eq!(reader.get_ref().calls, calls);
}

#[test]
fn a_writer_passes_on_all_but_its_last_chunk_and_flushes_its_sink() {
    let mut writer =
        Writer::new(io::BufWriter::with_capacity(1 << 20, Vec::new()), &lock()).unwrap();
    text(2 * CHUNK).chunks(1000).for_each(|piece| writer.write_all(piece).unwrap());
    assert_eq!(writer.write(b"").unwrap(), 0);
    writer.flush().unwrap();
    assert_eq!(writer.get_ref().get_ref().len(), HEADER + STRIDE);
    assert!(opens(&unlock(), writer.finish().unwrap().get_ref()) == text(2 * CHUNK));
}

#[cfg(target_os = "linux")]
mod pipes {
    use std::os::fd::OwnedFd;
    use std::time::Instant;

    use chacha20blake3::file::{Access, Existing, FileJob, Input, Output};

    use super::*;

    #[test]
    fn a_job_sleeps_on_a_silent_source_or_a_full_sink_rather_than_spin() {
        let ((silent, _feeder), (_drain, full)) = (io::pipe().unwrap(), io::pipe().unwrap());
        let silent = Input::from_file(OwnedFd::from(silent).into(), "source").unwrap();
        for source in [silent, Input::open("/dev/zero").unwrap()] {
            let sink = Output::from_file(OwnedFd::from(full.try_clone().unwrap()).into(), "sink");
            let mut job = FileJob::new(Task::Encrypt(lock()), source, sink).unwrap();
            assert_eq!(job.total(), None);
            assert!(!job.advance().unwrap() && !job.advance().unwrap());
            // A busy machine only makes the wait longer.
            let began = Instant::now();
            assert!(!job.advance().unwrap());
            assert!(began.elapsed() >= Duration::from_millis(10));
        }
    }

    #[test]
    fn outside_a_job_an_output_waits_for_its_reader_and_for_room() {
        let directory = tempfile::tempdir().unwrap();
        let (fifo, plaintext) = (directory.path().join("fifo"), text(3 << 20));
        rustix::fs::mkfifoat(rustix::fs::CWD, &fifo, rustix::fs::Mode::RWXU).unwrap();
        let mut output = Output::create(&fifo, Access::Private, Existing::Keep).unwrap();
        let reader = std::thread::spawn(move || {
            std::thread::sleep(Duration::from_millis(30));
            let (mut file, mut read) = (std::fs::File::open(fifo).unwrap(), vec![0; 3 << 20]);
            std::thread::sleep(Duration::from_millis(60));
            // Not to the end, which a child that another test has forked could hold off.
            file.read_exact(&mut read).map(|()| read).unwrap()
        });
        output.write_all(&plaintext).unwrap();
        output.commit().unwrap();
        assert!(reader.join().unwrap() == plaintext);
    }
}
