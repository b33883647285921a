//! `verify`: each file in turn, whatever became of the one before.

use std::io;

use chacha20blake3::file::{Header, Input, Job, Task, Unlock};

use crate::args::Verify;
use crate::ends::{Content, Inlet};
use crate::failure::{Failure, Result};
use crate::progress::Progress;
use crate::secrets::{InUse, Origin, PendingUnlock, Wanted};
use crate::signals;
use crate::stdio::print;
use crate::text::{inert, json_string};

pub fn run(args: &Verify) -> Result {
    args.threads.apply()?;
    let mut inlets: Vec<_> = args.inputs.iter().map(|path| Inlet::new(Some(path))).collect();
    if inlets.is_empty() {
        inlets.push(Inlet::new(None));
    }
    let wanted = Wanted::to_open(&args.opener);
    InUse::new(&[&wanted], &Vec::from_iter(inlets.iter().map(|inlet| Origin::at(inlet.path()))))?;
    let (mut unlock, mut failed) = (wanted.unlock()?, 0);
    for &inlet in &inlets {
        let result = match open(inlet, &unlock) {
            Ok((input, header)) => authenticate(input, unlock.ask(&header)?),
            Err(usage) if inlet.is_terminal() => return Err(usage),
            Err(failure) => Err(failure),
        };
        signals::resume()?;
        failed += usize::from(result.is_err());
        report(inlet, result.map_err(|failure| failure.about(inlet.name())), args.json)?;
    }
    match Failure::unless_none_failed(failed, inlets.len()) {
        Err(_) if args.json => Err(Failure::Quiet),
        verdict => verdict,
    }
}

fn open(inlet: Inlet<'_>, unlock: &PendingUnlock) -> Result<(Input, Header)> {
    let mut input = inlet.input(Content::Ciphertext)?;
    let header = input.peek_header()?;
    unlock.check_suits(&header, inlet.name())?;
    Ok((input, header))
}

fn authenticate(mut input: Input, unlock: Unlock) -> Result {
    input.wait_briefly();
    let total = input.size();
    let mut job = Job::new(Task::Decrypt(unlock), input, io::sink())?;
    let mut progress = Progress::new(true);
    signals::defer();
    while !job.advance()? {
        signals::check()?;
        progress.show(job.done(), total);
    }
    Ok(())
}

fn report(inlet: Inlet<'_>, result: Result, json: bool) -> Result {
    let name = inlet.name().to_string_lossy();
    if json {
        let file = json_string(inlet.path().map_or("-", |_| &name));
        let error = result.as_ref().err().map_or("null".into(), |failure| {
            let message = failure.message();
            json_string(message.strip_prefix(&format!("{name}: ")).unwrap_or(&message))
        });
        return print(format!("{{\"file\":{file},\"ok\":{},\"error\":{error}}}\n", result.is_ok()));
    }
    match result {
        Ok(()) => print(format!("{}: OK\n", inert(&name))),
        Err(failure) => {
            failure.report();
            Ok(())
        }
    }
}
