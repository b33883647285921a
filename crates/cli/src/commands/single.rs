//! One input to one output.

use std::ffi::OsString;

use chacha20blake3::file::{FileJob, Header, Input, Job, Task};

use crate::args::Destination;
use crate::ends::{Consumer, Content, Inlet, Outlet, Producer};
use crate::failure::Result;
use crate::progress::Progress;
use crate::secrets::{InUse, PendingTask};
use crate::signals;

/// Returns the header of an encrypted input. A `consumer` takes the place of the destination.
pub fn run(
    task: PendingTask,
    inlet: Inlet<'_>,
    destination: &Destination,
    consumer: &[OsString],
    in_use: &InUse,
) -> Result<Option<Header>> {
    let (from, to) = contents(&task);
    let (mut input, mut header) = (inlet.input(from)?, None);
    if let Some(unlock) = task.unlock() {
        unlock.check_suits(header.insert(input.peek_header()?), inlet.name())?;
    }
    if consumer.is_empty() {
        let outlet = Outlet::open(destination, to, in_use)?;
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
    let outlet = Outlet::open(destination, Content::Ciphertext, in_use)?;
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

fn write(
    task: Task,
    input: Input,
    outlet: Outlet,
    show_progress: bool,
    mut watch: impl FnMut() -> Result,
) -> Result {
    outlet.allow_signals()?;
    match outlet {
        Outlet::Terminal(screen) => screen.show(|screen| {
            Job::new(task, input, screen)?.run()?;
            Ok(())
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
