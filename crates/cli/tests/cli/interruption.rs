//! Signals in mid-run.

use std::io::Write;
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Stdio};

use libc::{SIGHUP, SIGINT, SIGKILL, SIGQUIT, SIGTERM};

use crate::sandbox::{Sandbox, wait_until};

/// Starts `script`, gives it all of `sealed` but no end of file, and waits for it to write.
fn start(sandbox: &Sandbox, script: &str) -> Child {
    let mut child = sandbox.command(script).stdin(Stdio::piped()).spawn().unwrap();
    child.stdin.as_ref().unwrap().write_all(&sandbox.read("sealed")).unwrap();
    wait_until("it has written a megabyte", || {
        assert_eq!(child.try_wait().unwrap(), None);
        let descriptors = std::fs::read_dir(format!("/proc/{}/fd", child.id())).unwrap();
        let mut files = descriptors.filter_map(|entry| entry.ok()?.path().metadata().ok());
        files.any(|file| file.len() > 1 << 20)
    });
    child
}

/// Sends `signal`, and checks that the process dies of it.
#[track_caller]
pub fn end_with(sandbox: &Sandbox, child: &mut Child, signal: i32) {
    sandbox.ok(&format!("kill -{signal} {}", child.id()));
    wait_until("it has ended", || child.try_wait().unwrap().is_some());
    assert_eq!(child.wait().unwrap().signal(), Some(signal));
}

#[test]
fn no_signal_leaves_anything_behind() {
    let sandbox = Sandbox::new();
    let before = sandbox.snapshot();
    for signal in [SIGINT, SIGTERM, SIGKILL] {
        for arguments in ["decrypt -o new", "encrypt -fo plain", "rekey --new-key key -fo sealed"] {
            let script = format!("exec env --default-signal ccb3 {arguments} -k key");
            end_with(&sandbox, &mut start(&sandbox, &script), signal);
            assert_eq!(sandbox.snapshot(), before, "{arguments}, signal {signal}");
        }
    }
}

#[test]
fn a_named_temporary_file_is_removed() {
    let sandbox = Sandbox::new();
    std::fs::write(sandbox.path("shim.c"), include_str!("no_tmpfile.c")).unwrap();
    sandbox.ok("cc -shared -fPIC -o shim.so shim.c");
    let before = sandbox.snapshot();
    for signal in [SIGINT, SIGTERM, SIGHUP, SIGQUIT] {
        let script = "exec env --default-signal LD_PRELOAD=./shim.so ccb3 decrypt -k key -fo plain";
        let mut child = start(&sandbox, script);
        assert_eq!(sandbox.ok("stat -c %a .ccb3-*"), "600\n");
        end_with(&sandbox, &mut child, signal);
        assert_eq!(sandbox.snapshot(), before, "signal {signal}");
    }
}

#[test]
fn a_hangup_under_nohup_is_ignored() {
    let sandbox = Sandbox::new();
    let mut child = start(&sandbox, "exec nohup ccb3 decrypt -k key -o out &>/dev/null");
    sandbox.ok(&format!("kill -HUP {}", child.id()));
    assert!(child.wait().unwrap().success());
    assert!(sandbox.read("out") == sandbox.read("plain"));
}

#[test]
fn a_signal_ends_a_write_to_a_full_pipe() {
    let sandbox = Sandbox::new();
    let mut command = sandbox.command("exec env --default-signal ccb3 encrypt -k key /dev/zero");
    let mut child = command.stdout(Stdio::piped()).spawn().unwrap();
    std::io::Read::read_exact(child.stdout.as_mut().unwrap(), &mut [0]).unwrap();
    end_with(&sandbox, &mut child, SIGINT);
}

#[test]
fn a_signal_ends_verify_on_a_silent_pipe() {
    let sandbox = Sandbox::new();
    let mut command = sandbox.command("exec env --default-signal ccb3 verify -k key");
    let mut child = command.stdin(Stdio::piped()).spawn().unwrap();
    // More than a pipe holds, so the job has begun.
    let start = &std::fs::read(sandbox.path("sealed")).unwrap()[..1_200_000];
    std::io::Write::write_all(child.stdin.as_mut().unwrap(), start).unwrap();
    end_with(&sandbox, &mut child, SIGINT);
}

#[test]
fn core_files_are_turned_off() {
    let sandbox = Sandbox::new();
    let mut child = start(&sandbox, "ulimit -Sc hard; exec ccb3 decrypt -k key -o out");
    let limits = sandbox.ok(&format!("grep core /proc/{}/limits | tr -s ' '", child.id()));
    end_with(&sandbox, &mut child, SIGKILL);
    assert_eq!(limits, "Max core file size 0 0 bytes \n");
}
