//! `keygen` and `recipient`.

use std::io::ErrorKind;
use std::path::Path;

use chacha20blake3::file::save_key;
use chacha20blake3::{Error, Identity, generate_key};

use crate::failure::{Failure, Result, io_kind};
use crate::os;
use crate::text::print;

pub fn generate(identity: bool, path: &Path) -> Result {
    if path.as_os_str() == "-" {
        return Err(Failure::usage("a new key is written only to a file", "name one with -o"));
    }
    if !path.exists() {
        os::defer_signals();
    }
    if !identity {
        return save_key(path, &generate_key()?).map_err(not_saved);
    }
    let identity = Identity::generate()?;
    identity.save(path).map_err(not_saved)?;
    os::resume_signals()?;
    print(format!("{}\n", identity.recipient()))
}

pub fn print_recipient(path: &Path) -> Result {
    print(format!("{}\n", Identity::load(path)?.recipient()))
}

fn not_saved(error: Error) -> Failure {
    match io_kind(&error) {
        Some(ErrorKind::AlreadyExists) => {
            Failure::new(error, "keygen never overwrites a file; choose another name")
        }
        _ => error.into(),
    }
}
