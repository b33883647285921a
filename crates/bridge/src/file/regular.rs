//! A source for a reader that survives a `fork`.

use std::fs::File;
use std::io::{self, ErrorKind};
use std::path::Path;
use std::sync::Arc;

use chacha20blake3::file::{FileError, check_path, read_at};
use chacha20blake3::{Error, Result};

/// It keeps its own position, because the kernel's is shared with every forked child.
#[derive(Clone)]
pub(super) struct RegularFile {
    file: Arc<File>,
    path: Arc<Path>,
    pub position: u64,
}

impl RegularFile {
    pub fn open(path: &Path) -> Result<Self> {
        check_path(path)?;
        let file = File::open(path).map_err(at(path))?.into();
        Ok(Self { file, path: path.into(), position: 0 })
    }

    pub fn read(&mut self, out: &mut [u8]) -> Result<usize> {
        loop {
            match read_at(&self.file, out, self.position) {
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                result => {
                    return result
                        .inspect(|&len| self.position += len as u64)
                        .map_err(at(&self.path));
                }
            }
        }
    }

    pub fn len(&self) -> Result<u64> {
        Ok(self.file.metadata().map_err(at(&self.path))?.len())
    }
}

fn at(path: &Path) -> impl Fn(io::Error) -> Error {
    move |error| FileError::Io { path: Some(path.into()), error }.into()
}
