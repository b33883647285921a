//! Opening the output.

use std::fs::{self, File};
use std::io::IsTerminal;
use std::path::Path;

use chacha20blake3::file::{Access, Existing, Output};

use super::Content;
use super::screen::Screen;
use crate::args::Destination;
use crate::failure::{Failure, Result, at};
use crate::secrets::InUse;
use crate::stdio::{self, STDOUT};
use crate::{os, signals};

pub enum Outlet {
    /// A file, which may have a temporary name to remove. Signals have been deferred.
    Staged(Output),
    /// A pipe or a device, which can block without limit.
    Direct(Output),
    Terminal(Screen),
}

impl Outlet {
    pub fn open(destination: &Destination, content: Content, in_use: &InUse) -> Result<Self> {
        let Some(path) = destination.path() else {
            return Self::direct(stdio::stdout()?, Path::new(STDOUT), content);
        };
        match fs::metadata(path) {
            Ok(old) if os::is_character_device(&old) => Self::direct(
                File::options().write(true).open(path).map_err(at(path))?,
                path,
                content,
            ),
            Ok(old) if !old.is_file() => create(path, content, false).map(Self::Direct),
            _ => {
                in_use.check_spared(path)?;
                signals::defer();
                create(path, content, destination.force).map(Self::Staged)
            }
        }
    }

    fn direct(file: File, name: &Path, content: Content) -> Result<Self> {
        match (file.is_terminal(), content) {
            (false, _) => Ok(Self::Direct(Output::from_file(file, name))),
            (true, Content::Plaintext) => Ok(Self::Terminal(Screen::new(file))),
            (true, Content::Armor) => Ok(Self::Terminal(Screen::for_armor(file))),
            (true, Content::Ciphertext) => Err(Failure::usage(
                "ciphertext is binary, and is not written to a terminal",
                "name a file with -o, redirect the output, or add -a to get text",
            )),
        }
    }

    /// Lets signals end the process at once again, unless there is a staged file to remove. Call it
    /// after asking for passphrases, which defers them.
    pub fn allow_signals(&self) -> Result {
        if let Self::Staged(_) = self { Ok(()) } else { signals::resume() }
    }
}

pub fn create(path: &Path, content: Content, force: bool) -> Result<Output> {
    let access = if content == Content::Plaintext { Access::Private } else { Access::Ordinary };
    Ok(Output::create(path, access, if force { Existing::Replace } else { Existing::Keep })?)
}
