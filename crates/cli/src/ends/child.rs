//! `--exec`: another program at one end of a job.
//!
//! The end of a pipe looks the same whether or not its writer succeeded. So we hold a writing end of
//! our own, and let go of it only once we know that the data is whole.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, ErrorKind};
use std::process::{Child, Command, ExitStatus};

use chacha20blake3::file::{Input, Output};

use crate::failure::{Failure, Result};
use crate::secrets::InUse;
use crate::text::tell;
use crate::{os, signals};

/// A command whose output is our input.
pub struct Producer(Program);

impl Producer {
    /// Prepares the command and the pipe from it. The command does not run yet.
    pub fn new(words: &[OsString], in_use: &InUse) -> Result<(Self, Input)> {
        let (reader, mut program) = Program::new(words, in_use)?;
        let writer = program.writer()?;
        program.command().stdout(writer);
        let input = Input::from_file(reader, &program.name)?;
        Ok((Self(program), input))
    }

    /// Starts the command on the first call, and checks on it in later calls. Our input ends only once
    /// the command has succeeded.
    pub fn watch(&mut self) -> Result {
        if let Some(status) = self.0.child()?.try_wait()? {
            self.0.check(status, "the output was not finished, and an old file is unchanged")?;
            self.0.writer = None;
        }
        Ok(())
    }
}

impl Drop for Producer {
    fn drop(&mut self) {
        let _ = self.0.end(false);
    }
}

/// A command whose input is our output. Unless [`finish`](Self::finish) is called, it is killed.
pub struct Consumer(Program);

impl Consumer {
    /// Starts the command, and defers signals so that it can be killed before we exit.
    pub fn start(words: &[OsString], in_use: &InUse) -> Result<(Self, Output)> {
        let (reader, mut program) = Program::new(words, in_use)?;
        os::prepare_child(program.command().stdin(reader));
        let writer = program.writer()?;
        os::never_block(&writer)?;
        signals::defer();
        program.child()?;
        let output = Output::from_file(writer, &program.name);
        Ok((Self(program), output))
    }

    /// Takes the result of the job, which has closed its own end of the pipe.
    pub fn finish(mut self, result: Result) -> Result {
        let stopped_reading = match result {
            Ok(()) => loop {
                signals::check()?;
                if let Some(all_read) = os::wait_until_read(&self.0.writer()?) {
                    break !all_read;
                }
            },
            Err(failure) if failure.io_kind() == Some(ErrorKind::BrokenPipe) => true,
            Err(failure) => return Err(failure),
        };
        signals::resume()?;
        self.0.writer = None;
        let status = self.0.child()?.wait()?;
        self.0.check(status, "see its own messages")?;
        match stopped_reading {
            true => Err(Failure::new(
                format!("{} ended before it had read all of the plaintext", self.0.name),
                "the rest was not checked; --range gives a part of a file",
            )),
            false => Ok(()),
        }
    }
}

impl Drop for Consumer {
    fn drop(&mut self) {
        if let Err(error) = self.0.end(true) {
            let text = format!("{} could not be killed, and has only a part: {error}", self.0.name);
            tell(&[("error", &text)]);
        }
    }
}

struct Program {
    name: String,
    /// This holds the child's end of the pipe open, so it is dropped once the child has started.
    command: Option<Command>,
    child: Option<Child>,
    family: os::Family,
    writer: Option<File>,
}

impl Program {
    /// Returns the reading end of a new pipe, and a program that holds the writing end.
    fn new(words: &[OsString], in_use: &InUse) -> Result<(File, Self)> {
        let mut command = Command::new(&words[0]);
        in_use.hide_from(command.args(&words[1..]))?;
        let (reader, writer) = io::pipe()?;
        let (name, writer) = (words[0].display().to_string(), Some(os::duplicate(writer)?));
        Ok((
            os::duplicate(reader)?,
            Self { name, command: Some(command), child: None, family: os::Family::found(), writer },
        ))
    }

    fn command(&mut self) -> &mut Command {
        self.command.as_mut().expect("it has not started")
    }

    fn writer(&self) -> io::Result<File> {
        self.writer.as_ref().expect("it has not ended").try_clone()
    }

    fn child(&mut self) -> Result<&mut Child> {
        if let Some(mut command) = self.command.take() {
            self.child = Some(command.spawn().map_err(|error| {
                Failure::new(
                    format!("cannot run {}: {error}", self.name),
                    "--exec takes a program and its arguments as separate words, without a shell",
                )
            })?);
        }
        self.child.as_mut().ok_or(Failure::Quiet)
    }

    /// Kills the program and its descendants, or only asks them to end. It does nothing once we have
    /// closed our end of the pipe, since the data was then whole.
    fn end(&mut self, kill: bool) -> io::Result<()> {
        if let (Some(child), Some(_)) = (&mut self.child, &self.writer) {
            self.family.end(child, kill)?;
            if kill {
                child.wait()?;
            }
        }
        Ok(())
    }

    fn check(&self, status: ExitStatus, hint: &'static str) -> Result {
        match status.success() {
            true => Ok(()),
            false => Err(Failure::new(format!("{} failed ({status})", self.name), hint)),
        }
    }
}
