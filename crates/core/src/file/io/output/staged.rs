//! A file that is written beside its destination.

use std::fs::{File, Metadata};
use std::io;
use std::sync::Arc;

use super::destination::{Destination, Existing, Temporary};
use super::write_behind::WriteBehind;
use crate::file::io::platform::{self, Access};

/// How much is written before the disk is asked to start on it, which shortens the final sync.
const WRITE_BACK_EVERY: u64 = 8 << 20;

#[derive(Debug)]
pub(super) struct Staged {
    /// It is `None` in a job, which has threads of its own for writing. This field comes first so that
    /// it is dropped before the file and its name.
    behind: Option<WriteBehind>,
    file: Arc<File>,
    /// `None` for a file without a name.
    temporary: Option<Temporary>,
    pub destination: Destination,
    len: u64,
    written_back: u64,
}

impl Staged {
    /// `old` describes the file that is at the destination now.
    pub fn new(
        destination: Destination,
        old: Option<&Metadata>,
        access: Access,
    ) -> io::Result<Self> {
        destination.remove_leftover();
        if old.is_some() {
            platform::check_not_mounted(&destination.path)?;
            match destination.existing {
                Existing::Keep => return Err(platform::already_exists()),
                Existing::Replace => platform::check_writable(&destination.path)?,
            }
        }
        // A replacement starts private, and is opened up once its owner and group are settled.
        let initial = if old.is_some() { Access::Private } else { access };
        let (file, temporary) = match platform::create_unnamed(destination.directory(), initial) {
            Some(file) => (file, None),
            None => {
                let (file, name) =
                    destination.beside(|name| platform::create_new(name, initial))?;
                (file, Some(name))
            }
        };
        if let Some(old) = old {
            platform::inherit_access(&file, &destination.path, old, access);
        }
        let behind = Some(WriteBehind::default());
        Ok(Self { behind, file: file.into(), temporary, destination, len: 0, written_back: 0 })
    }

    pub fn write(&mut self, data: &[u8]) -> io::Result<usize> {
        let len = match &mut self.behind {
            Some(behind) => behind.write(&self.file, data)?,
            None => platform::write_all_at(&self.file, data, self.len).map(|()| data.len())?,
        };
        self.len += len as u64;
        if self.len - self.written_back >= WRITE_BACK_EVERY {
            platform::start_write_back(&self.file, self.written_back..self.len);
            self.written_back = self.len;
        }
        Ok(len)
    }

    pub fn flush(&mut self) -> io::Result<()> {
        self.behind.as_mut().map_or(Ok(()), |behind| behind.flush(&self.file))
    }

    pub fn stop_writing_behind(&mut self) -> io::Result<()> {
        self.flush().map(|()| self.behind = None)
    }

    /// The memory that its buffers take.
    pub fn capacity(&self) -> usize {
        self.behind.as_ref().map_or(0, WriteBehind::capacity)
    }

    /// Syncs a flushed file, and gives it its name.
    pub fn commit(self) -> io::Result<()> {
        platform::sync(&self.file)?;
        match self.temporary {
            Some(temporary) => self.destination.rename(temporary)?,
            None => self.destination.link(&self.file)?,
        }
        // The file is in place, so this must not fail the job; some systems cannot sync a directory.
        let _ = File::open(self.destination.directory()).and_then(|directory| directory.sync_all());
        Ok(())
    }
}
