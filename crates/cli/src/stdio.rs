//! Standard input and output, without Rust's buffers, which are never wiped.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

use crate::failure::{Result, at};
use crate::os::duplicate;

pub const STDIN: &str = "standard input";
pub const STDOUT: &str = "standard output";

/// `None` for `-`, which stands for standard input or output.
pub fn named(path: &Path) -> Option<&Path> {
    Some(path).filter(|path| path.as_os_str() != "-")
}

pub fn stdin() -> Result<File> {
    duplicate(io::stdin()).map_err(at(STDIN))
}

pub fn stdout() -> Result<File> {
    duplicate(io::stdout()).map_err(at(STDOUT))
}

/// Unlike `print!`, it does not panic on a closed pipe or a full disk.
pub fn print(text: impl AsRef<[u8]>) -> Result {
    stdout()?.write_all(text.as_ref()).map_err(at(STDOUT))
}
