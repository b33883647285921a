//! Reading a line from the terminal without showing it. The system edits the line, and we get its
//! bytes as they are.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Write};

use rustix::termios::{InputModes, LocalModes, OptionalActions, Termios, tcgetattr, tcsetattr};
use zeroize::Zeroizing;

/// A terminal silently drops what is typed past its own limit. Every system allows at least this much.
const MAX_LINE: usize = 1000;

pub struct HiddenTerminal {
    file: File,
    before: Termios,
}

impl HiddenTerminal {
    pub fn open() -> io::Result<Self> {
        let file = File::options().read(true).write(true).open("/dev/tty")?;
        let terminal = Self { before: tcgetattr(&file)?, file };
        terminal.hide().map(|()| terminal)
    }

    /// Turns the echo off again if it is on, as the shell leaves it after Ctrl-Z and `fg`.
    pub fn keep_hidden(&self) -> io::Result<()> {
        let echoes = tcgetattr(&self.file)?.local_modes.contains(LocalModes::ECHO);
        if echoes { self.hide() } else { Ok(()) }
    }

    fn hide(&self) -> io::Result<()> {
        let mut mode = self.before.clone();
        mode.local_modes -= LocalModes::ECHO | LocalModes::ECHONL;
        mode.local_modes |= LocalModes::ICANON | LocalModes::ISIG;
        mode.input_modes -= InputModes::ISTRIP;
        mode.input_modes |= InputModes::ICRNL;
        // Backspace takes back a whole character.
        #[cfg(any(target_os = "linux", target_vendor = "apple"))]
        mode.input_modes.insert(InputModes::IUTF8);
        Ok(tcsetattr(&self.file, OptionalActions::Now, &mode)?)
    }

    /// Returns the line with its ending.
    pub fn ask(&self, prompt: &str) -> io::Result<Zeroizing<Vec<u8>>> {
        (&self.file).write_all(prompt.as_bytes())?;
        let (mut line, mut len) = (Zeroizing::new(vec![0; MAX_LINE + 1]), 0);
        while !line[..len].ends_with(b"\n") {
            if len > MAX_LINE {
                return Err(io::Error::other(format!("it is longer than {MAX_LINE} bytes")));
            }
            match (&self.file).read(&mut line[len..])? {
                0 => return Err(ErrorKind::UnexpectedEof.into()),
                count => len += count,
            }
        }
        line.truncate(len);
        Ok(line)
    }

    /// `discard` drops a half-typed line, which the shell would otherwise read.
    pub fn restore(&self, discard: bool) {
        // While we are in the background, the terminal belongs to the shell, so leave it alone.
        if rustix::termios::tcgetpgrp(&self.file) != Ok(rustix::process::getpgrp()) {
            return;
        }
        let when = if discard { OptionalActions::Flush } else { OptionalActions::Now };
        let _ = tcsetattr(&self.file, when, &self.before);
        let _ = (&self.file).write_all(b"\n");
    }
}
