//! `--recursive`: each file of a tree to the same place in another.

mod crew;
mod plan;

use std::collections::HashSet;
use std::fs::File;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering::Relaxed;

use chacha20blake3::file::{FileJob, Format, Header};

use super::single;
use crate::args::{Destination, Threads};
use crate::ends::{self, Content, Inlet};
use crate::failure::{Failure, Result, at};
use crate::secrets::{InUse, PendingTask};
use crate::{os, signals};
use plan::{Naming, Plan};

/// Only one file at a time runs scrypt, and Ctrl-C has to wait for every worker that is queued for it.
/// So there are few workers when scrypt is used.
const WORKERS_FOR_SCRYPT: usize = 2;

/// `converted` gets the header of each encrypted input whose output is in place.
pub fn run(
    task: PendingTask,
    inlet: Inlet<'_>,
    destination: &Destination,
    threads: &Threads,
    in_use: &InUse,
    converted: impl Fn(&Header) + Sync,
) -> Result {
    let (Some(from), Some(to)) = (inlet.path(), destination.path()) else {
        return Err(Failure::usage("--recursive takes directories, not -", "name IN and OUT"));
    };
    let (reads, writes) = single::contents(&task);
    let mut plan = Plan::new(from, to, naming(&task))?;
    let total = plan.failed + plan.files.len();
    let for_scrypt = uses_scrypt(&task, &plan).then_some(WORKERS_FOR_SCRYPT);
    let most_workers = threads.most.into_iter().chain(for_scrypt).min();
    let task = task.ask_for_many(|| headers(&plan))?;
    signals::defer();
    let blocked = make_directories(&mut plan, to, writes)?;

    let failed = crew::run(&plan.files, most_workers, |entry, done| {
        let mut input = entry.open()?;
        let header = (reads == Content::Ciphertext).then(|| input.peek_header()).transpose()?;
        if entry.target.symlink_metadata().is_ok_and(|old| !old.is_file()) {
            return Err(in_the_way(&entry.target, "a regular file"));
        }
        in_use.check_spared(&entry.target)?;
        let output = ends::create(&entry.target, writes, destination.force)?;
        let mut counted = 0;
        let result = single::finish(FileJob::new(task.clone(), input, output)?, |job| {
            done.fetch_add(job.done() - counted, Relaxed);
            counted = job.done();
            Ok(())
        });
        done.fetch_add(entry.metadata.len().saturating_sub(counted), Relaxed);
        result.map(|()| header.iter().for_each(&converted))
    })?;

    // A file's commit has synced its own name, but not that of its directory.
    for (directory, _) in &plan.directories {
        let _ = File::open(directory.join("..")).and_then(|parent| parent.sync_all());
    }
    Failure::unless_none_failed(plan.failed + failed, total + blocked)
}

fn naming(task: &PendingTask) -> Naming {
    match (task, task.new_format()) {
        (PendingTask::Decrypt(_), _) => Naming::Remove,
        (PendingTask::Encrypt(_), Some(format)) => Naming::Add(format),
        (_, format) => format.map_or(Naming::Keep, Naming::Change),
    }
}

fn uses_scrypt(task: &PendingTask, plan: &Plan) -> bool {
    let reads_age = || {
        task.unlock().is_some() && plan.files.iter().any(|entry| entry.is_named_for(Format::Age))
    };
    task.has_passphrase() && (task.new_format() == Some(Format::Age) || reads_age())
}

/// The headers of the files that can be read. An unreadable file is reported later, when it is
/// converted.
fn headers(plan: &Plan) -> impl Iterator<Item = (Header, &Path)> {
    let entries = plan.files.iter().take_while(|_| signals::check().is_ok());
    entries.filter_map(|entry| Some((Header::read(entry.open().ok()?).ok()?, &*entry.source)))
}

/// Makes the output directories. One that cannot be made is reported, and its files count as failed.
/// Returns the number of directories that are missing.
fn make_directories(plan: &mut Plan, root: &Path, content: Content) -> Result<usize> {
    let mut missing = HashSet::<PathBuf>::new();
    let is_orphan = |missing: &HashSet<_>, path: &Path| {
        path.parent().is_some_and(|parent| missing.contains(parent))
    };
    for (path, like) in &plan.directories {
        signals::check()?;
        if is_orphan(&missing, path) {
            missing.insert(path.clone());
            continue;
        }
        let like = (content == Content::Ciphertext).then_some(like);
        let failure = match os::create_directory(path, like) {
            Ok(()) => continue,
            Err(error) if error.kind() != ErrorKind::AlreadyExists => at(path)(error),
            // Only the one that the user named may be a symlink.
            Err(_) if path.is_dir() && (path == root || !path.is_symlink()) => continue,
            Err(_) => in_the_way(path, "a directory"),
        };
        if path == root {
            return Err(failure);
        }
        failure.report();
        missing.insert(path.clone());
    }
    let count = plan.files.len();
    plan.files.retain(|entry| !is_orphan(&missing, &entry.target));
    plan.failed += missing.len() + count - plan.files.len();
    Ok(missing.len())
}

fn in_the_way(path: &Path, expected: &str) -> Failure {
    Failure::new(format!("{} exists, and is not {expected}", path.display()), "move it away")
}
