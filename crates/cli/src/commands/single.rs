//! One input to one output.

use std::ffi::OsString;

use chacha20blake3::file::{FileJob, Header, Input, Job, Task};

use crate::args::Destination;
use crate::ends::{Consumer, Content, Inlet, Outlet, Producer};
use crate::failure::Result;
use crate::progress::Progress;
use crate::secrets::{InUse, PendingTask};
use crate::signals;

/// Runs the task, and returns the input's header if it is encrypted. If `consumer` is not empty, it is
/// the command of `--exec`, which gets the output in place of the destination.
pub fn run(
    task: PendingTask,
    inlet: Inlet<'_>,
    destination: &Destination,
    consumer: &[OsString],
    in_use: &InUse,
) -> Result<Option<Header>> {
    let (from, _) = contents(&task);
    let (mut input, mut header) = (inlet.input(from)?, None);
    if let Some(unlock) = task.unlock() {
        unlock.check_suits(header.insert(input.peek_header()?), inlet.name())?;
    }
    if consumer.is_empty() {
        let outlet = open_outlet(&task, header.as_ref(), destination, in_use)?;
        write(task.ask(header.as_ref())?, input, outlet, !inlet.is_terminal(), || Ok(()))?;
    } else {
        let task = task.ask(header.as_ref())?;
        let (consumer, output) = Consumer::start(consumer, in_use)?;
        // There is no progress bar, since the consumer may use the terminal.
        consumer.finish(finish(FileJob::new(task, input, output)?, |_| Ok(())))?;
    }
    Ok(header)
}

pub fn from_producer(
    task: PendingTask,
    words: &[OsString],
    destination: &Destination,
    in_use: &InUse,
) -> Result {
    let outlet = open_outlet(&task, None, destination, in_use)?;
    let (mut producer, input) = Producer::new(words, in_use)?;
    write(task.ask(None)?, input, outlet, true, || producer.watch())
}

/// What a task reads, and what it writes.
pub fn contents(task: &PendingTask) -> (Content, Content) {
    match task {
        PendingTask::Encrypt(_) => (Content::Plaintext, Content::Ciphertext),
        PendingTask::Decrypt(_) => (Content::Ciphertext, Content::Plaintext),
        PendingTask::Rekey { .. } => (Content::Ciphertext, Content::Ciphertext),
    }
}

/// Works to the end and commits, calling `before_step` about every 20 ms.
pub fn finish(mut job: FileJob, mut before_step: impl FnMut(&FileJob) -> Result) -> Result {
    loop {
        before_step(&job)?;
        let finished = job.advance()?;
        // Ctrl-C also ends the command that feeds our input, and that must not pass for its end.
        signals::check()?;
        if finished {
            return Ok(job.commit()?);
        }
    }
}

fn open_outlet(
    task: &PendingTask,
    input: Option<&Header>,
    destination: &Destination,
    in_use: &InUse,
) -> Result<Outlet> {
    let content = if task.writes_armor(input) { Content::Armor } else { contents(task).1 };
    Outlet::open(destination, content, in_use)
}

fn write(
    task: Task,
    mut input: Input,
    outlet: Outlet,
    show_progress: bool,
    mut watch: impl FnMut() -> Result,
) -> Result {
    outlet.allow_signals()?;
    match outlet {
        Outlet::Terminal(screen) => screen.show(|screen| {
            input.wait_briefly();
            let mut job = Job::new(task, input, screen)?;
            loop {
                watch()?;
                if job.advance()? {
                    return Ok(());
                }
            }
        }),
        Outlet::Staged(output) | Outlet::Direct(output) => {
            let mut progress = Progress::new(show_progress);
            finish(FileJob::new(task, input, output)?, |job| {
                progress.show(job.done(), job.total());
                watch()
            })
        }
    }
}
