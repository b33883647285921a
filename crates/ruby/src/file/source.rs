//! What a `Reader` reads. It is used only by a thread that holds the GVL.

use std::io::{self, Read, Seek, SeekFrom};
use std::path::PathBuf;

use chacha20blake3::file::RegularFile;
use magnus::prelude::*;
use magnus::value::Opaque;
use magnus::{Error, RString, Ruby, Value};

use crate::{error, vm};

pub(super) enum Source {
    File(RegularFile),
    /// A `Source` of `source.rb`, which the caller must keep pinned.
    Io(Opaque<Value>),
}

impl Source {
    /// `origin` is the path of a regular file, or a `Source` of `source.rb`.
    pub fn new(ruby: &Ruby, origin: Value) -> Result<Self, Error> {
        if RString::from_value(origin).is_none() {
            return Ok(Self::Io(origin.into()));
        }
        let path = PathBuf::try_convert(origin)?;
        vm::without_gvl(ruby, || RegularFile::open(path)).map(Self::File)
    }
}

impl Read for Source {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        in_ruby(|ruby| match self {
            Self::File(file) => vm::without_gvl(ruby, || Ok(file.read(out)?)),
            Self::Io(io) => match ruby.get_inner(*io).funcall("read", (out.len(),))? {
                None => Ok(0),
                Some(bytes) if vm::len(bytes) > out.len() => Err(Error::new(
                    ruby.exception_io_error(),
                    "the IO returned more bytes than were asked for",
                )),
                Some(bytes) => vm::peek(ruby, bytes, |mut bytes| Ok(bytes.read(out)?)),
            },
        })
    }
}

impl Seek for Source {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        match self {
            Self::File(file) => file.seek(to),
            Self::Io(io) => in_ruby(|ruby| match to {
                SeekFrom::Start(offset) => ruby.get_inner(*io).funcall("seek", (offset, 0)),
                SeekFrom::Current(offset) => ruby.get_inner(*io).funcall("seek", (offset, 1)),
                SeekFrom::End(offset) => ruby.get_inner(*io).funcall("seek", (offset, 2)),
            }),
        }
    }
}

fn in_ruby<T>(work: impl FnOnce(&Ruby) -> Result<T, Error>) -> io::Result<T> {
    work(&Ruby::get().map_err(io::Error::other)?).map_err(error::through_core)
}
