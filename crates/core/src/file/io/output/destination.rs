//! The name that a finished file is to have, and the ways to give it that name in one step.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use crate::file::io::platform::{self, Access};
use crate::runtime::os;

/// What to do if the destination is an existing regular file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Existing {
    /// Fail with `AlreadyExists`.
    Keep,
    /// Replace it, unless it is write-protected or a key file.
    Replace,
}

#[derive(Debug)]
pub(super) struct Destination {
    pub path: PathBuf,
    pub existing: Existing,
}

/// A hidden name beside the destination, which is removed when this is dropped.
#[derive(Debug)]
pub(super) struct Temporary(Option<PathBuf>);

impl Destination {
    /// Follows a chain of symlinks to its end, even if nothing is there yet. The caller has already
    /// refused a loop. Returns `None` for a path such as `/dev/stdout`, which stands for an open file
    /// and not for a name.
    pub fn resolve(path: &Path, existing: Existing) -> Option<Self> {
        // An absolute path survives a change of directory, but needs every ancestor to be searchable.
        let absolute = std::path::absolute(path).ok().filter(|path| directory_of(path).is_dir());
        let mut path = absolute.unwrap_or_else(|| path.into());
        for _ in 0..40 {
            let Ok(target) = fs::read_link(&path) else { break };
            if platform::is_descriptor_link(&path) {
                return None;
            }
            path = directory_of(&path).join(target);
        }
        Some(Self { path, existing })
    }

    pub fn directory(&self) -> &Path {
        directory_of(&self.path)
    }

    /// Calls `create` with an unused name beside the destination.
    pub fn beside<T>(
        &self,
        create: impl FnOnce(&Path) -> io::Result<T>,
    ) -> io::Result<(T, Temporary)> {
        let mut random = [0; 8];
        os::random(&mut random)?;
        let name = self.hidden_name(random);
        Ok((create(&name)?, Temporary(Some(name))))
    }

    /// Puts a file that has no name in place.
    ///
    /// A link cannot replace a file, so the file has a second name between two system calls. That
    /// name follows from the destination's, so that [`Self::remove_leftover`] can find it.
    pub fn link(&self, file: &File) -> io::Result<()> {
        match platform::link(file, &self.path) {
            Err(error)
                if error.kind() == ErrorKind::AlreadyExists
                    && self.existing == Existing::Replace => {}
            result => return result,
        }
        let name = self.leftover_name();
        // The lock tells other writers that the name is in use. It ends with the process.
        let temporary = match file.try_lock().is_ok() && platform::link(file, &name).is_ok() {
            true => Temporary(Some(name)),
            false => self.beside(|name| platform::link(file, name))?.1,
        };
        self.rename(temporary)
    }

    /// Removes the copy that a process has left if it was killed in the middle of [`Self::link`].
    pub fn remove_leftover(&self) {
        let name = self.leftover_name();
        if fs::symlink_metadata(&name).is_ok_and(|metadata| metadata.is_file())
            && let Ok((file, None)) = platform::open_to_read(&name)
            && file.try_lock_shared().is_ok()
        {
            let _ = fs::remove_file(name);
        }
    }

    /// Puts a file that has a temporary name in place.
    pub fn rename(&self, mut temporary: Temporary) -> io::Result<()> {
        let from = temporary.0.as_deref().expect("it has a name until it is renamed");
        let is_final = |result: &io::Result<()>| {
            result.as_ref().err().is_none_or(|error| error.kind() == ErrorKind::AlreadyExists)
        };
        if self.existing == Existing::Replace {
            fs::rename(from, &self.path)?;
        } else if let Some(result) =
            Some(platform::rename_if_free(from, &self.path)).filter(is_final)
        {
            result?;
        } else if let Some(result) = Some(fs::hard_link(from, &self.path)).filter(is_final) {
            return result;
        } else {
            // Some FUSE and network file systems have neither an exclusive rename nor hard links. There
            // we claim the name with an empty file, and then replace that.
            drop(platform::create_new(&self.path, Access::Private)?);
            let mut claim = Temporary(Some(self.path.clone()));
            fs::rename(from, &self.path)?;
            claim.0 = None;
        }
        temporary.0 = None;
        Ok(())
    }

    fn leftover_name(&self) -> PathBuf {
        let hash = blake3::hash(self.path.file_name().unwrap_or_default().as_encoded_bytes());
        self.hidden_name(hash.as_bytes().as_chunks().0[0])
    }

    fn hidden_name(&self, id: [u8; 8]) -> PathBuf {
        self.directory().join(format!(".ccb3-{:016x}", u64::from_be_bytes(id)))
    }
}

impl Drop for Temporary {
    fn drop(&mut self) {
        if let Some(name) = &self.0 {
            let _ = fs::remove_file(name);
        }
    }
}

fn directory_of(path: &Path) -> &Path {
    path.parent()
        .map_or(path, |parent| if parent.as_os_str().is_empty() { Path::new(".") } else { parent })
}
