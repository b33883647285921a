//! `encrypt`, `decrypt` and `rekey`: from their options to the work on one input or on a tree.

use std::ffi::OsString;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use chacha20blake3::file::Header;

use super::{range, single, tree};
use crate::args::{Decrypt, Destination, Encrypt, Rekey, Threads};
use crate::ends::Inlet;
use crate::failure::Result;
use crate::secrets::{InUse, Origin, PendingTask, Wanted};
use crate::text::tell;

pub fn encrypt(args: &Encrypt) -> Result {
    let (wanted, inlet) = (Wanted::to_encrypt(args), Inlet::new(args.input.as_deref()));
    let data = args.exec.is_empty().then(|| Origin::at(inlet.path()));
    let in_use = InUse::new(&[&wanted], data.as_slice())?;
    let task = PendingTask::Encrypt(wanted.lock()?);
    run(task, inlet, &args.destination, &args.exec, &args.threads, &in_use, |_| ())
}

pub fn decrypt(args: &Decrypt) -> Result {
    let (wanted, inlet) = (Wanted::to_open(&args.opener), Inlet::new(args.input.as_deref()));
    let in_use = InUse::new(&[&wanted], &[Origin::at(inlet.path())])?;
    let unlock = wanted.unlock()?;
    if let Some(range) = args.range {
        args.threads.apply()?;
        return range::decrypt(range, unlock, inlet, &args.destination, &in_use)
            .map_err(|failure| failure.about(inlet.name()));
    }
    let task = PendingTask::Decrypt(unlock);
    run(task, inlet, &args.destination, &args.exec, &args.threads, &in_use, |_| ())
}

pub fn rekey(args: &Rekey) -> Result {
    let (old, new) = (Wanted::to_open(&args.opener), Wanted::to_rekey(args));
    let inlet = Inlet::new(args.input.as_deref());
    let in_use = InUse::new(&[&old, &new], &[Origin::at(inlet.path())])?;
    let task = PendingTask::Rekey { unlock: old.unlock()?, lock: new.lock()?, keep: args.keep };
    let count = AtomicUsize::new(0);
    let result = run(task, inlet, &args.destination, &[], &args.threads, &in_use, |header| {
        count.fetch_add(header.slots().count(), Relaxed);
    });
    let count = count.into_inner();
    let slots = format!("{count} key slot{}", if count == 1 { "" } else { "s" });
    let note = match args.keep {
        true => format!("kept {slots}; --keep cannot revoke anyone"),
        false => format!("dropped {slots}; only the new keys open the result (see --keep)"),
    };
    if count > 0 {
        tell(&[("note", &note)]);
    }
    result
}

fn run(
    task: PendingTask,
    inlet: Inlet<'_>,
    destination: &Destination,
    exec: &[OsString],
    threads: &Threads,
    in_use: &InUse,
    converted: impl Fn(&Header) + Sync,
) -> Result {
    threads.apply()?;
    if destination.recursive {
        return tree::run(task, inlet, destination, threads, in_use, converted);
    }
    if !exec.is_empty() && task.unlock().is_none() {
        return single::from_producer(task, exec, destination, in_use);
    }
    single::run(task, inlet, destination, exec, in_use)
        .map(|header| header.iter().for_each(converted))
        .map_err(|failure| failure.about(inlet.name()))
}
