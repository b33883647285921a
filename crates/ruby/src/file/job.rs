//! `encrypt_file` and `decrypt_file`.

use std::path::PathBuf;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use chacha20blake3::file::{FileJob, Lock, Task, Unlock};
use magnus::block::Proc;
use magnus::prelude::*;
use magnus::{Error, RModule, Ruby, Value, function};

use super::secrets::Secrets;
use crate::vm;

/// Beside a busy thread, getting the GVL back takes 100 ms. Working this many times as long as the
/// last wait keeps waiting to a small share of the job. An interrupt cuts the work short.
const WORK_PER_WAIT: u32 = 8;
const LONGEST_WORK: Duration = Duration::from_secs(1);

pub(super) fn init(native: RModule) -> Result<(), Error> {
    native.define_singleton_method("encrypt_file", function!(encrypt_file, 4))?;
    native.define_singleton_method("decrypt_file", function!(decrypt_file, 4))
}

fn encrypt_file(
    ruby: &Ruby,
    source: PathBuf,
    destination: PathBuf,
    lock: Secrets<Lock>,
    progress: Option<Proc>,
) -> Result<(), Error> {
    run(ruby, Task::Encrypt(lock.into_inner()), source, destination, progress)
}

fn decrypt_file(
    ruby: &Ruby,
    source: PathBuf,
    destination: PathBuf,
    unlock: Secrets<Unlock>,
    progress: Option<Proc>,
) -> Result<(), Error> {
    run(ruby, Task::Decrypt(unlock.into_inner()), source, destination, progress)
}

/// Any early return drops the job, which leaves the destination as it was.
fn run(
    ruby: &Ruby,
    task: Task,
    source: PathBuf,
    destination: PathBuf,
    progress: Option<Proc>,
) -> Result<(), Error> {
    let (mut job, opened) =
        vm::without_gvl(ruby, || Ok((FileJob::open(task, source, destination)?, Instant::now())))?;
    let mut waited = opened.elapsed();
    loop {
        let (finished, done, total, paused) = vm::until_interrupted(ruby, |interrupted| {
            let deadline = Instant::now() + LONGEST_WORK.min(waited * WORK_PER_WAIT);
            loop {
                let (finished, now) = (job.advance()?, Instant::now());
                if finished || now >= deadline || interrupted.load(Ordering::Relaxed) {
                    return Ok((finished, job.done(), job.total(), now));
                }
            }
        })?;
        waited = paused.elapsed();
        ruby.thread_check_ints()?;
        if let Some(progress) = progress {
            progress.call::<_, Value>((done, total))?;
        }
        if finished {
            // This does not start while an interrupt is pending.
            return vm::without_gvl(ruby, || job.commit());
        }
    }
}
