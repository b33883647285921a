//! The commands that go through a whole file: `encrypt`, `decrypt`, `rekey` and `verify`.

use std::io;

use chacha20blake3::file::{FileJob, Input, Job, Task};

use crate::args::{Decrypt, Encrypt, Rekey, Secrets, Source, Verify, Work};
use crate::ends::Content::{Ciphertext, Plaintext};
use crate::ends::Sink;
use crate::failure::{Failure, Result};
use crate::progress::Progress;
use crate::text::{inert, print};
use crate::{os, secrets};

pub fn encrypt(args: Encrypt) -> Result {
    let source = begin(&args.work)?;
    let lock =
        secrets::lock(&args.secrets, &args.recipient, &args.recipients_file, args.algorithm)?;
    let input = source.input(Plaintext)?;
    let sink = args.destination.open(Ciphertext, &[&args.secrets])?;
    run(Task::Encrypt(lock.ask()?), source, input, sink)
}

pub fn decrypt(args: Decrypt) -> Result {
    let source = begin(&args.work)?;
    let unlock = secrets::unlock(&args.opener)?;
    let open_sink = || args.destination.open(Plaintext, &[&args.opener.secrets]);
    if let Some(range) = args.range {
        return range.decrypt(source, unlock, open_sink);
    }
    let (input, sink) = (source.input(Ciphertext)?, open_sink()?);
    run(Task::Decrypt(unlock.ask()?), source, input, sink)
}

pub fn rekey(args: Rekey) -> Result {
    let source = begin(&args.work)?;
    let old = &args.opener.secrets;
    let new = Secrets {
        key: args.new_key,
        passphrase: args.new_passphrase,
        passphrase_file: args.new_passphrase_file,
        aad: args.new_aad.or_else(|| old.aad.clone()),
    };
    let unlock = secrets::unlock(&args.opener)?;
    let lock = secrets::lock(&new, &args.new_recipient, &args.new_recipients_file, args.algorithm)?;
    let input = source.input(Ciphertext)?;
    let sink = args.destination.open(Ciphertext, &[old, &new])?;
    run(Task::Rekey(unlock.ask()?, lock.ask()?), source, input, sink)
}

pub fn verify(args: Verify) -> Result {
    let source = begin(&args.work)?;
    let unlock = secrets::unlock(&args.opener)?;
    let mut input = source.input(Ciphertext)?;
    input.wait_briefly();
    let total = input.size();
    let mut job = Job::new(Task::Decrypt(unlock.ask()?), input, io::sink())?;
    let mut progress = Progress::new(true);
    os::defer_signals();
    while !job.advance()? {
        os::check_signals()?;
        progress.show(job.done(), total);
    }
    drop(progress);
    os::resume_signals()?;
    print(format!("{}: OK\n", inert(&source.name().to_string_lossy())))
}

fn begin(work: &Work) -> Result<&Source> {
    if let Some(count) = work.threads {
        chacha20blake3::set_threads(count)
            .map_err(|error| Failure::usage(error, "leave out --threads to use every core"))?;
    }
    Ok(&work.source)
}

fn run(task: Task, source: &Source, input: Input, sink: Sink) -> Result {
    if !sink.is_staged {
        os::resume_signals()?;
    }
    let mut job = FileJob::new(task, input, sink.output)?;
    let mut progress = Progress::new(!sink.is_terminal && !source.is_terminal());
    while !job.advance()? {
        os::check_signals()?;
        progress.show(job.done(), job.total());
    }
    // Ctrl-C also ends the command that feeds our input, and that must not pass for its end.
    os::check_signals()?;
    Ok(job.commit()?)
}
