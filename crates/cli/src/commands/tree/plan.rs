//! What a tree holds, and where each part of it is to go.

use std::collections::HashSet;
use std::fs::Metadata;
use std::io::ErrorKind;
use std::path::{self, Component, Path, PathBuf};

use chacha20blake3::Error;
use chacha20blake3::file::{FileError, Format, Header, Input};
use walkdir::WalkDir;

use crate::failure::{Failure, Result, at};
use crate::os;
use crate::text::tell;

#[derive(Default)]
pub struct Plan {
    /// The directories to make, parents first, each with the metadata of the input directory that it
    /// mirrors.
    pub directories: Vec<(PathBuf, Metadata)>,
    pub files: Vec<Entry>,
    /// How many failures have been reported.
    pub failed: usize,
    /// The output names so far. They reveal a clash, as when `a.age` and `a.ccb3` would both become
    /// `a`.
    targets: HashSet<PathBuf>,
}

/// How a file's name changes. A format's name is also its extension.
#[derive(Clone, Copy)]
pub enum Naming {
    Add(Format),
    Remove,
    Change(Format),
    Keep,
}

pub struct Entry {
    pub source: PathBuf,
    pub target: PathBuf,
    /// The number of components in `source` below the root of the tree.
    depth: usize,
    pub metadata: Metadata,
}

impl Entry {
    /// Whether its name says that it is in `format`.
    pub fn is_named_for(&self, format: Format) -> bool {
        self.source.extension().is_some_and(|extension| extension == format.name())
    }

    /// Opens the source, but fails if a symlink has taken its place, or a directory's, since the walk.
    pub fn open(&self) -> Result<Input> {
        let input = Input::open(&self.source)?;
        let opened = input.file().metadata()?;
        // A different inode does not prove that there is a symlink: editors save under a new inode, and
        // some file systems invent the numbers.
        let has_symlink = || self.source.ancestors().take(self.depth).any(Path::is_symlink);
        match opened.is_file() && (os::is_same_file(&opened, &self.metadata) || !has_symlink()) {
            true => Ok(input),
            false => Err(Failure::new(
                format!("{} is no longer a regular file", self.source.display()),
                "run the command again",
            )),
        }
    }
}

impl Plan {
    /// Walks the tree at `from`, and reports each entry that is left out. It changes nothing on the
    /// disk.
    pub fn new(from: &Path, to: &Path, naming: Naming) -> Result<Self> {
        check_apart(from, to)?;
        let mut plan = Self::default();
        // With a slash, a symlink that the user has named is walked as its directory.
        for found in WalkDir::new(from.join("")).sort_by_file_name() {
            let added = found.and_then(|found| Ok((found.metadata()?, found.into_path())));
            let added = added.map_err(walk_failure).and_then(|(metadata, source)| {
                let inner = source.strip_prefix(from).expect("the walk stays under its root");
                let (target, depth) = (to.join(inner), inner.components().count());
                plan.add(Entry { source, target, depth, metadata }, naming)
            });
            if let Err(failure) = added {
                failure.report();
                plan.failed += 1;
            }
        }
        Ok(plan)
    }

    fn add(&mut self, mut entry: Entry, naming: Naming) -> Result {
        let is_named = entry.is_named_for(Format::Ccb3) || entry.is_named_for(Format::Age);
        let is_encrypted = !matches!(naming, Naming::Add(_));
        let Entry { source, target, metadata, .. } = &mut entry;
        let skip = |what| {
            tell(&[("skipped", &format!("{}: {what}", source.display()))]);
            Ok(())
        };
        if metadata.is_dir() {
            self.directories.push((entry.target, entry.metadata));
            return Ok(());
        } else if metadata.is_symlink() {
            return skip("a symlink");
        } else if !metadata.is_file() {
            return skip("not a regular file");
        } else if is_encrypted && !is_named {
            return match Input::open(&source).and_then(Header::read) {
                Err(Error::File(FileError::NotEncrypted)) => skip("not an encrypted file"),
                Err(error) => Err(Failure::from(error).about(source)),
                Ok(_) => Err(Failure::new(
                    format!("{}: it is encrypted, but not named so", source.display()),
                    "add .ccb3 or .age to its name",
                )),
            };
        }
        match naming {
            Naming::Add(format) => target.as_mut_os_string().push(format!(".{format}")),
            Naming::Remove => target.set_file_name(source.file_stem().unwrap_or_default()),
            Naming::Change(format) => _ = target.set_extension(format.name()),
            Naming::Keep => {}
        }
        if is_encrypted && !self.targets.insert(target.clone()) {
            return Err(Failure::new(
                format!("{}: another file also becomes {}", source.display(), target.display()),
                "their names differ only in .age and .ccb3; rename one of them",
            ));
        }
        self.files.push(entry);
        Ok(())
    }
}

fn walk_failure(error: walkdir::Error) -> Failure {
    let path = error.path().unwrap_or(Path::new("")).to_owned();
    at(path)(error.into_io_error().unwrap_or_else(|| ErrorKind::Other.into()))
}

fn check_apart(from: &Path, to: &Path) -> Result {
    let root = from.metadata().map_err(at(from))?;
    if !root.is_dir() {
        let message = format!("{} is not a directory", from.display());
        return Err(Failure::usage(message, "leave out --recursive for one file"));
    }
    let is_under_root = is_under(to, &root);
    let (from, to) = (resolve(from), resolve(to));
    // In `-o . data`, the files of `data/data` would land in `data`.
    let comes_back = from.strip_prefix(&to).is_ok_and(|inner| from.join(inner).is_dir());
    if is_under_root || to.starts_with(&from) || comes_back {
        return Err(Failure::usage(
            "the output would be inside the input directory",
            "give -o a directory outside it",
        ));
    }
    Ok(())
}

/// Whether `path` is inside the directory `root`. Comparing inodes sees through a bind mount, and needs
/// no absolute path.
fn is_under(path: &Path, root: &Metadata) -> bool {
    let mut path = Path::new(".").join(path);
    if !path.exists() {
        path.pop();
    }
    // `/..` is `/` again, so the loop needs a limit.
    for _ in 0..256 {
        let Ok(here) = path.metadata() else { break };
        if os::is_same_file(&here, root) {
            return true;
        }
        path.push("..");
    }
    false
}

/// An absolute path without symlinks, as far as it exists and can be searched.
fn resolve(path: &Path) -> PathBuf {
    let mut resolved = PathBuf::new();
    for component in path::absolute(path).as_deref().unwrap_or(path).components() {
        match component {
            Component::ParentDir => _ = resolved.pop(),
            _ => resolved.push(component),
        }
        resolved = resolved.canonicalize().unwrap_or(resolved);
    }
    resolved
}
