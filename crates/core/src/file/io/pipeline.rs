//! Reading, cryptography and writing, overlapped.
//!
//! Every thread does all three, so a batch stays in one core's cache. Only one thread at a time
//! holds the source, and only one the sink. A thread writes if the next batch is ready and the sink
//! is free; otherwise it reads a batch and transforms it.

use std::collections::BTreeMap;
use std::io::{self, ErrorKind, Read, Write};
use std::mem;
use std::sync::{Condvar, Mutex, PoisonError};
use std::time::Instant;

use crate::file::format::{Armor, Cutter, Header, Place, Transform};
use crate::runtime::error::{Error, Result};
use crate::runtime::foreign::Source;
use crate::runtime::scratch::Scratch;
use crate::runtime::threads::{self, lock};

/// Large enough to hide the system calls, and small enough for the L2 cache.
const BATCH_LEN: usize = 256 << 10;

/// Only one thread writes at a time, and it cannot keep up with more threads than this. The limit also
/// bounds the memory.
const MAX_THREADS: usize = 8;
const BATCHES_PER_THREAD: usize = 3;

#[derive(Default)]
struct Batch {
    input: Scratch,
    output: Scratch,
    written: usize,
    /// Whether it ends the file.
    last: bool,
    /// Whether `output` has been through the armor.
    is_text: bool,
    /// What stops the job once `output` has been written.
    error: Option<Error>,
}

pub(super) struct Pipeline<R> {
    feed: Feed<R>,
    transform: Transform,
    threads: usize,
    /// Only the thread that holds the sink uses it.
    armor: Option<Mutex<Armor>>,
    queue: Queue,
}

struct Feed<R> {
    source: R,
    cutter: Cutter,
}

struct Queue {
    free: Vec<Batch>,
    /// Transformed batches by number.
    ready: BTreeMap<u64, Batch>,
    next_read: u64,
    next_write: u64,
}

/// What the threads of one `run` share.
struct Shared<'a, R, W> {
    queue: &'a mut Queue,
    feed: Option<&'a mut Feed<R>>,
    sink: Option<&'a mut W>,
    /// Set when there is nothing more to read, for now or for good.
    draining: bool,
    error: Option<Error>,
}

impl<R: Read + Send> Pipeline<R> {
    /// `old` has been read from `source`, and `new` is written first.
    pub fn new(
        source: R,
        transform: Transform,
        old: Option<&Header>,
        new: Option<&Header>,
    ) -> Result<Self> {
        let threads = threads::threads()?.min(MAX_THREADS);
        let mut first = Batch::default();
        first.output.extend(&new.map(Header::to_bytes).unwrap_or_default())?;
        let free = (1..BATCHES_PER_THREAD * threads).map(|_| Batch::default()).collect();
        let queue = Queue { free, ready: [(0, first)].into(), next_read: 1, next_write: 0 };
        let (stride, _) = transform.strides();
        let cutter = old.map_or(Ok(Cutter::new(stride)), |old| Cutter::after(old, stride))?;
        let armor = new.and_then(Header::armor).map(Mutex::new);
        Ok(Self { feed: Feed { source, cutter }, transform, threads, armor, queue })
    }

    /// Works until about `deadline`, or until the source would block. True when all is written.
    /// After the sink's `WouldBlock` it can be called again.
    pub fn run<W: Write + Send>(&mut self, sink: &mut W, deadline: Instant) -> Result<bool> {
        // A file of one chunk is not worth waking a thread for.
        if self.queue.next_read == 1 {
            self.run_on(1, sink, deadline, 1)?;
        }
        if !self.is_done() {
            self.run_on(self.threads, sink, deadline, u64::MAX)?;
        }
        Ok(self.is_done())
    }

    /// The bytes read from the source so far.
    pub fn position(&self) -> u64 {
        self.feed.cutter.position
    }

    fn is_done(&self) -> bool {
        self.feed.cutter.has_ended() && self.queue.ready.is_empty()
    }

    fn run_on<W: Write + Send>(
        &mut self,
        threads: usize,
        sink: &mut W,
        deadline: Instant,
        last_batch: u64,
    ) -> Result<()> {
        let Self { feed, transform, armor, queue, .. } = self;
        let chunks = (BATCH_LEN / transform.chunk_size()).max(1);
        let draining = feed.cutter.has_ended();
        let shared =
            Mutex::new(Shared { queue, feed: Some(feed), sink: Some(sink), draining, error: None });
        let changed = Condvar::new();

        threads::together(threads, || {
            let mut state = lock(&shared);
            loop {
                let now = Instant::now();
                if let Some((sink, mut batch)) = state.start_writing() {
                    drop(state);
                    let armored =
                        armor.as_ref().map_or(Ok(()), |armor| batch.armor(&mut lock(armor)));
                    let result = armored.and_then(|()| write(sink, &mut batch, deadline));
                    state = lock(&shared);
                    state.end_writing(sink, batch, result);
                    changed.notify_all();
                } else if state.draining || now >= deadline || state.queue.next_read > last_batch {
                    // Whoever holds a batch or the sink will write what remains.
                    return;
                } else if let Some((feed, mut batch)) = state.start_reading() {
                    drop(state);
                    let place = feed.read(chunks, &mut batch.input);
                    state = lock(&shared);
                    state.draining |= place.as_ref().map_or(true, |place| place.last);
                    state.feed = Some(feed);
                    changed.notify_one();
                    if place.as_ref().is_err_and(|error| error.kind() == ErrorKind::WouldBlock) {
                        state.queue.free.push(batch);
                        continue;
                    }
                    let number = state.queue.next_read;
                    state.queue.next_read += 1;
                    drop(state);

                    batch.last = place.as_ref().is_ok_and(|place| place.last);
                    let Batch { input, output, .. } = &mut batch;
                    let input = [Source::from(&[]), (&**input).into()];
                    let apply = |place| transform.apply(place, input, output, false);
                    batch.error = place.map_err(Error::from).and_then(apply).err();
                    state = lock(&shared);
                    state.queue.ready.insert(number, batch);
                } else {
                    let waited = changed.wait_timeout(state, deadline - now);
                    state = waited.unwrap_or_else(PoisonError::into_inner).0;
                }
                if state.draining {
                    changed.notify_all();
                }
            }
        });
        lock(&shared).error.take().map_or(Ok(()), Err)
    }
}

impl Batch {
    /// Turns the output into text. A batch comes here again after a write that would have blocked, and
    /// must not be encoded twice.
    fn armor(&mut self, armor: &mut Armor) -> Result<()> {
        if !mem::replace(&mut self.is_text, true) {
            self.input.clear();
            armor.encode(&self.output, self.last && self.error.is_none(), &mut self.input)?;
            mem::swap(&mut self.input, &mut self.output);
        }
        Ok(())
    }
}

impl<R: Read> Feed<R> {
    /// Replaces `run` with one to `max_chunks` chunks. After an error it can be called again, and
    /// nothing is lost.
    fn read(&mut self, max_chunks: usize, run: &mut Scratch) -> io::Result<Place> {
        self.cutter.begin(run)?;
        while let Some(len) = self.cutter.wanted(run, max_chunks) {
            match self.source.read(self.cutter.space(run, len)?) {
                Ok(len) => self.cutter.received(run, len),
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) => return self.cutter.cut(run).map_err(io::Error::from).and(Err(error)),
            }
        }
        Ok(self.cutter.cut(run)?)
    }
}

impl<'a, R, W> Shared<'a, R, W> {
    fn start_reading(&mut self) -> Option<(&'a mut Feed<R>, Batch)> {
        self.feed.as_ref()?;
        let batch = self.queue.free.pop()?;
        Some((self.feed.take()?, batch))
    }

    fn start_writing(&mut self) -> Option<(&'a mut W, Batch)> {
        self.sink.as_ref()?;
        let batch = self.queue.ready.remove(&self.queue.next_write)?;
        Some((self.sink.take()?, batch))
    }

    /// Returns a written batch to the free list. If it was not written in full, the sink is not passed
    /// to the other threads, which ends this run.
    fn end_writing(&mut self, sink: &'a mut W, mut batch: Batch, result: Result<bool>) {
        if let Ok(true) = result {
            batch.output.clear();
            (batch.written, batch.is_text) = (0, false);
            self.queue.free.push(batch);
            self.queue.next_write += 1;
            self.sink = Some(sink);
        } else {
            self.queue.ready.insert(self.queue.next_write, batch);
            (self.draining, self.error) = (true, result.err());
        }
    }
}

/// Writes more of a batch, and says whether that was all of it.
fn write(sink: &mut impl Write, batch: &mut Batch, deadline: Instant) -> Result<bool> {
    while batch.written < batch.output.len() {
        match sink.write(&batch.output[batch.written..]) {
            Ok(0) => return Err(io::Error::from(ErrorKind::WriteZero).into()),
            Ok(count) => batch.written += count,
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            Err(error) => return Err(error.into()),
        }
        if batch.written < batch.output.len() && Instant::now() >= deadline {
            return Ok(false);
        }
    }
    batch.error.take().map_or(Ok(true), Err)
}
