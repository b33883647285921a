//! Ending a child together with what it has started.
//!
//! A process group of its own would make this one call, but would take the terminal from the child,
//! which may need it to ask for a password.

use std::io;
use std::process::Child;

use rustix::process::{Pid, Signal, kill_process};

/// Kills them, or only asks them to end. It fails if one is beyond our reach, as under `sudo`.
pub fn end_family(child: &mut Child, kill: bool) -> io::Result<()> {
    // All are stopped first, or the later stages of a pipeline would see the earlier ones end.
    let (mut family, mut stopped) = (vec![Pid::from_child(child)], 0);
    while let Some(&member) = family.get(stopped) {
        let _ = kill_process(member, Signal::STOP);
        family.extend(children(member));
        stopped += 1;
    }
    let mut result = Ok(());
    for signal in [if kill { Signal::KILL } else { Signal::TERM }, Signal::CONT] {
        for &member in family.iter().rev() {
            if let Err(error @ rustix::io::Errno::PERM) = kill_process(member, signal) {
                result = Err(error.into());
            }
        }
    }
    result
}

#[cfg(target_os = "linux")]
fn children(parent: Pid) -> Vec<Pid> {
    let child = |entry: std::fs::DirEntry| {
        let pid = parse(entry.file_name().to_str()?)?;
        // The state and the parent follow a name in brackets, which may hold any bytes.
        let status = std::fs::read(entry.path().join("stat")).ok()?;
        let fields = str::from_utf8(status.rsplit(|&byte| byte == b')').next()?).ok()?;
        (parse(fields.split_whitespace().nth(1)?)? == parent).then_some(pid)
    };
    std::fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(child).collect()
}

#[cfg(not(target_os = "linux"))]
fn children(parent: Pid) -> Vec<Pid> {
    let found = std::process::Command::new("pgrep").args(["-P", &parent.to_string()]).output();
    let text = found.map(|found| found.stdout).unwrap_or_default();
    String::from_utf8_lossy(&text).lines().filter_map(parse).collect()
}

fn parse(number: &str) -> Option<Pid> {
    Pid::from_raw(number.parse().ok()?)
}
