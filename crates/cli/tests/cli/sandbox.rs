//! A scratch directory in which shell commands find `ccb3`.

use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs};

pub struct Sandbox(tempfile::TempDir);

impl Sandbox {
    pub fn empty() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// Holds `key`, `id`, `id.pub`, `pass`, `plain` (several chunks) and `sealed` (under `key`).
    pub fn new() -> Self {
        let sandbox = Self::empty();
        sandbox.ok("ccb3 keygen -o key; ccb3 keygen --identity -o id >id.pub
            echo 'correct horse' >pass; seq 200000 >plain; ccb3 encrypt -k key -o sealed plain");
        sandbox
    }

    /// Adds `pq` and `pq.pub`, and what age and `ssh-keygen` wrote for the core's tests. Of those, `ssh-locked`
    /// is `ssh` and `x25519.txt.age` is `x25519.txt`, each locked with the text of `pass`.
    pub fn with_more_keys(self) -> Self {
        let samples = concat!(env!("CARGO_MANIFEST_DIR"), "/../core/tests/samples/age");
        for sample in fs::read_dir(samples).unwrap().map(Result::unwrap) {
            fs::copy(sample.path(), self.0.path().join(sample.file_name())).unwrap();
        }
        self.ok("ccb3 keygen --identity --pq -o pq >pq.pub");
        self
    }

    /// Adds `./plain-fs COMMAND…`.
    pub fn with_plain_file_system(self) -> Self {
        fs::write(self.path("plain-fs.c"), include_str!("plain_file_system.c")).unwrap();
        self.ok("cc -o plain-fs plain-fs.c");
        self
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    /// Every name in the directory, with the file's checksum.
    pub fn snapshot(&self) -> String {
        self.ok("find . -type f -exec cksum {} + | sort | cat -v")
    }

    pub fn command(&self, script: &str) -> Command {
        // `make test-dist` sets the variable, to test a packaged program.
        let program = env::var("CCB3_UNDER_TEST").unwrap_or(env!("CARGO_BIN_EXE_ccb3").into());
        let programs = Path::new(&program).parent().unwrap();
        let mut command = Command::new("bash");
        command.args(["-euo", "pipefail", "-c", script]).current_dir(&self.0).stdin(Stdio::null());
        command.env("PATH", format!("{}:{}", programs.display(), env::var("PATH").unwrap()));
        command.env("LC_ALL", "C").env("TERM", "xterm");
        command
    }

    pub fn run(&self, script: &str) -> Output {
        self.command(script).output().unwrap()
    }

    /// The standard output of a script that must succeed, with nothing on standard error.
    #[track_caller]
    pub fn ok(&self, script: &str) -> String {
        let Output { status, stdout, stderr } = self.run(script);
        let stderr = String::from_utf8_lossy(&stderr);
        assert!(status.success() && stderr.is_empty(), "{script}\n{status}\n{stderr}");
        String::from_utf8(stdout).unwrap()
    }

    /// The standard error of a script that must fail, say `message`, give a hint and change no file.
    #[track_caller]
    pub fn fails(&self, status: i32, script: &str, message: &str) -> String {
        let before = self.snapshot();
        let output = self.run(script);
        let stderr = String::from_utf8(output.stderr).unwrap();
        assert_eq!(output.status.code(), Some(status), "{script}\n{stderr}");
        assert!(stderr.contains(message), "{script}\n{stderr}");
        assert!(stderr.contains("hint: ") || stderr.contains("--help"), "{script}\n{stderr}");
        assert_eq!(self.snapshot(), before, "{script}");
        stderr
    }
}

#[track_caller]
pub fn wait_until(what: &str, mut condition: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !condition() {
        assert!(Instant::now() < deadline, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(5));
    }
}
