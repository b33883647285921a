//! Opening paths as Ruby's own `File` does.

use std::path::Path;

use chacha20blake3::file::{FileError, KeyFile};
use magnus::{Error, Ruby};

use crate::error::CoreResult;
use crate::vm;

/// `ENFILE` and `EMFILE` on every Unix, and `ERROR_TOO_MANY_OPEN_FILES` on Windows.
const OUT_OF_DESCRIPTORS: &[i32] = if cfg!(unix) { &[23, 24] } else { &[4] };

/// Runs `open` without the GVL. If no descriptor is free, garbage may be holding them, so it
/// collects that and tries once more.
pub(crate) fn open<T: Send>(
    ruby: &Ruby,
    open: impl Fn() -> CoreResult<T> + Sync,
) -> Result<T, Error> {
    let first = vm::without_gvl(ruby, || match open() {
        Err(chacha20blake3::Error::File(FileError::Io { error, .. }))
            if error.raw_os_error().is_some_and(|errno| OUT_OF_DESCRIPTORS.contains(&errno)) =>
        {
            Ok(None)
        }
        result => result.map(Some),
    })?;
    match first {
        Some(opened) => Ok(opened),
        None => {
            ruby.gc_start();
            vm::without_gvl(ruby, &open)
        }
    }
}

/// Reads a key file in steps, so that interrupts are taken while a FIFO has nothing to read.
pub(crate) fn read_key_file<T: Send>(
    ruby: &Ruby,
    path: &Path,
    decode: impl FnOnce(KeyFile) -> CoreResult<T> + Send,
) -> Result<T, Error> {
    let mut file = open(ruby, || KeyFile::open(path))?;
    while !vm::without_gvl(ruby, || file.advance())? {
        ruby.thread_check_ints()?;
    }
    vm::without_gvl(ruby, || decode(file))
}
