//! `ChaCha20Blake3::Native::Job`: a whole file between two paths, a step at a time.

use std::path::PathBuf;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use chacha20blake3::file::{FileJob, Lock, Task, Unlock, check_path};
use magnus::prelude::*;
use magnus::{Error, RModule, Ruby, TypedData, function, method};

use super::exclusive::Exclusive;
use super::keywords::Checked;
use crate::error;
use crate::opening;
use crate::vm::{self, Receiver};

/// Beside a busy thread, getting the GVL back takes 100 ms. Working this many times as long as the
/// last wait keeps waiting to a small share of the job. An interrupt cuts the work short.
const WORK_PER_WAIT: u32 = 8;
const LONGEST_WORK: Duration = Duration::from_secs(1);

#[magnus::wrap(class = "ChaCha20Blake3::Native::Job", free_immediately, size)]
struct Job(Exclusive<State>);

struct State {
    job: FileJob,
    waited: Duration,
}

type This = Receiver<Job>;

pub(super) fn init(ruby: &Ruby, native: RModule) -> Result<(), Error> {
    let class = native.define_class("Job", ruby.class_object())?;
    class.define_singleton_method("encrypt", function!(encrypt, 3))?;
    class.define_singleton_method("decrypt", function!(decrypt, 3))?;
    class.define_singleton_method("rekey", function!(rekey, 4))?;
    class.define_singleton_method(
        "check_path",
        function!(|ruby: &Ruby, path: PathBuf| error::call(ruby, || check_path(&path)), 1),
    )?;
    class.define_method("advance", method!(advance, 0))?;
    class.define_method("commit", method!(commit, 0))?;
    class.define_method("close", method!(|ruby: &Ruby, this: This| drop(this.0.close(ruby)), 0))?;
    // Forces magnus's lazy lookup of the class, for the reason given at `error::init`.
    Job::class(ruby);
    Ok(())
}

fn encrypt(
    ruby: &Ruby,
    source: PathBuf,
    destination: PathBuf,
    lock: Checked<Lock>,
) -> Result<Job, Error> {
    open(ruby, Task::Encrypt(lock.0), source, destination)
}

fn decrypt(
    ruby: &Ruby,
    source: PathBuf,
    destination: PathBuf,
    unlock: Checked<Unlock>,
) -> Result<Job, Error> {
    open(ruby, Task::Decrypt(unlock.0), source, destination)
}

fn rekey(
    ruby: &Ruby,
    source: PathBuf,
    destination: PathBuf,
    unlock: Checked<Unlock>,
    lock: Checked<Lock>,
) -> Result<Job, Error> {
    open(ruby, Task::Rekey(unlock.0, lock.0), source, destination)
}

fn open(ruby: &Ruby, task: Task, source: PathBuf, destination: PathBuf) -> Result<Job, Error> {
    let (job, opened) = opening::open(ruby, || {
        Ok((FileJob::open(task.clone(), &source, &destination)?, Instant::now()))
    })?;
    Ok(Job(Exclusive::new(State { job, waited: opened.elapsed() })))
}

/// Returns whether only the commit remains, the bytes done, and their total.
fn advance(ruby: &Ruby, this: This) -> Result<(bool, u64, Option<u64>), Error> {
    this.0.with(ruby, |State { job, waited }| {
        let (finished, paused) = vm::until_interrupted(ruby, |interrupted| {
            let deadline = Instant::now() + LONGEST_WORK.min(*waited * WORK_PER_WAIT);
            loop {
                let (finished, now) = (job.advance()?, Instant::now());
                if finished || now >= deadline || interrupted.load(Ordering::Relaxed) {
                    return Ok((finished, now));
                }
            }
        })?;
        *waited = paused.elapsed();
        Ok((finished, job.done(), job.total()))
    })
}

/// This does not start while an interrupt is pending.
fn commit(ruby: &Ruby, this: This) -> Result<(), Error> {
    this.0.close(ruby).map_or(Ok(()), |state| vm::without_gvl(ruby, || state.job.commit()))
}
