//! Ending a child together with what it has started.
//!
//! A process group of its own would make this one call, but would take the terminal from the child,
//! which may need it to ask for a password.

use std::io;
use std::process::Child;

use rustix::process::{Pid, Signal, getpid, kill_process};

/// The processes that we start from now on, and those that they start.
pub struct Family {
    /// Children that we had before we started any, such as the `logger` of `2> >(logger)`. They are
    /// left alone.
    strangers: Vec<Pid>,
}

impl Family {
    pub fn found() -> Self {
        // A process whose parent ends then becomes our child, where we can still find it.
        #[cfg(target_os = "linux")]
        let _ = rustix::process::set_child_subreaper(Some(getpid()));
        Self { strangers: children(&[getpid()]) }
    }

    /// Kills them, or only asks them to end. It fails if one is beyond our reach, as under `sudo`.
    pub fn end(&self, child: &mut Child, kill: bool) -> io::Result<()> {
        // All are stopped first, or the later stages of a pipeline would see the earlier ones end.
        let mut known = vec![getpid()];
        let mut new = Vec::from_iter(child.try_wait()?.is_none().then(|| Pid::from_child(child)));
        loop {
            new.iter().for_each(|&member| _ = kill_process(member, Signal::STOP));
            known.append(&mut new);
            new = children(&known);
            new.retain(|pid| !known.contains(pid) && !self.strangers.contains(pid));
            if new.is_empty() {
                break;
            }
        }
        let mut result = Ok(());
        for signal in [if kill { Signal::KILL } else { Signal::TERM }, Signal::CONT] {
            for &member in known[1..].iter().rev() {
                if let Err(error @ rustix::io::Errno::PERM) = kill_process(member, signal) {
                    result = Err(error.into());
                }
            }
        }
        result
    }
}

#[cfg(target_os = "linux")]
fn children(parents: &[Pid]) -> Vec<Pid> {
    let child = |entry: std::fs::DirEntry| {
        let pid = parse(entry.file_name().to_str()?)?;
        // The state and the parent follow a name in brackets, which may hold any bytes.
        let status = std::fs::read(entry.path().join("stat")).ok()?;
        let fields = str::from_utf8(status.rsplit(|&byte| byte == b')').next()?).ok()?;
        parents.contains(&parse(fields.split_whitespace().nth(1)?)?).then_some(pid)
    };
    std::fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(child).collect()
}

#[cfg(not(target_os = "linux"))]
fn children(parents: &[Pid]) -> Vec<Pid> {
    let list = Vec::from_iter(parents.iter().map(Pid::to_string)).join(",");
    let found = std::process::Command::new("pgrep").args(["-P", &list]).output();
    let text = found.map(|found| found.stdout).unwrap_or_default();
    String::from_utf8_lossy(&text).lines().filter_map(parse).collect()
}

fn parse(number: &str) -> Option<Pid> {
    Pid::from_raw(number.parse().ok()?)
}
