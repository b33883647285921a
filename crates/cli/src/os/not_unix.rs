//! The same calls on Windows.

use std::fs::{self, File, Metadata};
use std::io;
use std::os::windows::io::AsHandle;
use std::path::Path;
use std::process::Child;

use zeroize::Zeroizing;

pub fn duplicate(stream: impl AsHandle) -> io::Result<File> {
    stream.as_handle().try_clone_to_owned().map(File::from)
}

pub fn never_block(_: &File) -> io::Result<()> {
    Ok(())
}

pub fn is_same_file(_: &Metadata, _: &Metadata) -> bool {
    false
}

pub fn is_character_device(_: &Metadata) -> bool {
    false
}

pub fn make_private(_: &File) -> io::Result<()> {
    Ok(())
}

pub fn create_directory(path: &Path, _: Option<&Metadata>) -> io::Result<()> {
    fs::create_dir(path)
}

pub fn wait_until_read(_: &File) -> Option<bool> {
    Some(true)
}

pub fn unreadable() -> io::Result<File> {
    File::options().write(true).open("NUL")
}

pub fn most_open_files() -> Option<u64> {
    None
}

/// Only the child itself is ended.
pub struct Family;

impl Family {
    pub fn found() -> Self {
        Self
    }

    pub fn end(&self, child: &mut Child, _: bool) -> io::Result<()> {
        child.kill()
    }
}

/// The console, which gives characters rather than bytes.
pub struct HiddenTerminal;

impl HiddenTerminal {
    pub fn open() -> io::Result<Self> {
        Ok(Self)
    }

    pub fn keep_hidden(&self) -> io::Result<()> {
        Ok(())
    }

    pub fn ask(&self, prompt: &str) -> io::Result<Zeroizing<Vec<u8>>> {
        rpassword::prompt_password(prompt).map(|line| line.into_bytes().into())
    }

    pub fn restore(&self, _: bool) {}
}
