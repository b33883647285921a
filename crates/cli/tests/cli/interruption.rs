//! Signals in mid-run.

use std::io::Write;
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Stdio};

use libc::{SIGHUP, SIGINT, SIGKILL, SIGQUIT, SIGTERM};

use crate::sandbox::{Sandbox, wait_until};

/// Starts `script`, gives it all of `sealed` but no end of file, and waits until it has read that.
fn start(sandbox: &Sandbox, script: &str) -> Child {
    let child = sandbox.command(script).stdin(Stdio::piped()).spawn().unwrap();
    let mut pipe = child.stdin.as_ref().unwrap();
    pipe.write_all(&sandbox.read("sealed")).unwrap();
    wait_until("the pipe is empty", || rustix::io::ioctl_fionread(pipe).unwrap() == 0);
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
    let sandbox = Sandbox::new().with_plain_file_system();
    let before = sandbox.snapshot();
    for signal in [SIGINT, SIGTERM, SIGHUP, SIGQUIT, libc::SIGUSR1, libc::SIGALRM] {
        let script = "exec env --default-signal ./plain-fs ccb3 decrypt -k key -fo plain";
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
fn no_core_is_dumped_whatever_the_limit() {
    let sandbox = Sandbox::new();
    let mut child = start(&sandbox, "ulimit -Sc hard; exec ccb3 decrypt -k key -o out");
    // The files of a process that cannot be dumped belong to root.
    assert_eq!(sandbox.ok(&format!("stat -c %u /proc/{}/mem", child.id())), "0\n");
    end_with(&sandbox, &mut child, libc::SIGABRT);
    assert!(!child.wait().unwrap().core_dumped());
}

#[test]
fn a_signal_ends_a_tree_and_leaves_only_whole_files() {
    let sandbox = Sandbox::new().with_plain_file_system();
    sandbox.ok("mkdir in; truncate -s 1T in/large; cp plain in");
    let script = "exec ./plain-fs ccb3 encrypt -k key --recursive -o out in";
    let mut child = sandbox.command(script).spawn().unwrap();
    wait_until("one file is there", || sandbox.path("out/plain.ccb3").exists());
    end_with(&sandbox, &mut child, SIGTERM);
    assert_eq!(sandbox.ok("ls -A out"), "plain.ccb3\n");
}

#[test]
fn a_signal_ends_the_other_program_too() {
    let sandbox = Sandbox::new();
    for command in ["encrypt -o out", "decrypt sealed"] {
        let script = format!(
            "exec ccb3 {command} -k key --exec sh -c 'echo $$ >p; mv p pid; exec sleep 999'"
        );
        let mut child = sandbox.command(&script).spawn().unwrap();
        wait_until("it has started", || sandbox.path("pid").exists());
        end_with(&sandbox, &mut child, SIGTERM);
        wait_until("it is gone", || {
            !sandbox.run("grep -s '^State:.[^Z]' /proc/$(<pid)/status").status.success()
        });
        sandbox.ok("rm pid; test ! -e out");
    }
}
