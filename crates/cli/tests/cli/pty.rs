//! A script on a pseudo-terminal, which is its controlling terminal.

use std::fs::File;
use std::io::{Read, Write};
use std::process::{Child, ExitStatus};

use rustix::fs::{OFlags, fcntl_setfl};
use rustix::pty::{OpenptFlags, ioctl_tiocgptpeer, openpt, unlockpt};
use rustix::termios::{LocalModes, tcgetattr};

use crate::sandbox::{Sandbox, wait_until};

pub struct Terminal {
    pub child: Child,
    master: File,
    /// Kept open, so that the terminal's mode outlives the child.
    slave: File,
    shown: Vec<u8>,
}

impl Terminal {
    /// `command` is one program and its arguments.
    pub fn start(sandbox: &Sandbox, command: &str) -> Self {
        let flags = OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC;
        let master = File::from(openpt(flags).unwrap());
        unlockpt(&master).unwrap();
        fcntl_setfl(&master, OFlags::NONBLOCK).unwrap();
        let slave = File::from(ioctl_tiocgptpeer(&master, flags).unwrap());
        let end = || slave.try_clone().unwrap();
        let script = format!("exec setsid --ctty env --default-signal {command}");
        let child = sandbox.command(&script).stdin(end()).stdout(end()).stderr(end()).spawn();
        Self { child: child.unwrap(), master, slave, shown: Vec::new() }
    }

    /// Everything that has been written to the terminal.
    pub fn screen(&mut self) -> String {
        let error = self.master.read_to_end(&mut self.shown).unwrap_err();
        assert_eq!(error.kind(), std::io::ErrorKind::WouldBlock);
        String::from_utf8_lossy(&self.shown).into()
    }

    pub fn echoes(&self) -> bool {
        tcgetattr(&self.slave).unwrap().local_modes.contains(LocalModes::ECHO)
    }

    #[track_caller]
    pub fn expect(&mut self, text: &str) {
        wait_until(&format!("it shows {text:?}"), || self.screen().contains(text));
    }

    #[track_caller]
    pub fn answer(&mut self, prompt: &str, keys: impl AsRef<[u8]>) {
        self.expect(prompt);
        wait_until("the echo is off", || !self.echoes());
        self.press(keys);
    }

    pub fn press(&mut self, keys: impl AsRef<[u8]>) {
        self.master.write_all(keys.as_ref()).unwrap();
    }

    pub fn finish(&mut self) -> ExitStatus {
        wait_until("it has ended", || {
            self.screen();
            self.child.try_wait().unwrap().is_some()
        });
        self.child.wait().unwrap()
    }
}
