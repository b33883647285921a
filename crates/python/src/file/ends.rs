//! Where ciphertext comes from and goes: a path, or a Python file object.

use std::io::{self, Read, Seek, SeekFrom, Write};

use chacha20blake3::Result;
use chacha20blake3::file::{Access, Existing, Output, RegularFile};
use pyo3::exceptions::{PyBlockingIOError, PyOSError};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyString};

use crate::call;
use crate::convert::FilePath;
use crate::memory::Input;

pub(super) trait ReadSeek: Read + Seek + Send {}
impl<T: Read + Seek + Send> ReadSeek for T {}

pub(super) type Source = Box<dyn ReadSeek>;

/// Opens a `str` as the path of a regular file, and takes anything else for a file object.
pub(super) fn source(file: &Bound<'_, PyAny>) -> PyResult<Source> {
    if !file.is_instance_of::<PyString>() {
        return Ok(Box::new(Object(file.clone().unbind())));
    }
    let FilePath(path) = file.extract()?;
    Ok(Box::new(call::slow(file.py(), || RegularFile::open(path))?))
}

pub(super) enum Sink {
    Path(Box<Output>),
    Object(Object),
}

impl Sink {
    /// Takes a `str` for a path, and anything else for a file object.
    pub fn new(file: &Bound<'_, PyAny>, existing: Existing) -> PyResult<Self> {
        if !file.is_instance_of::<PyString>() {
            return Ok(Self::Object(Object(file.clone().unbind())));
        }
        let FilePath(path) = file.extract()?;
        call::slow(file.py(), || Output::create(path, Access::Ordinary, existing))
            .map(|output| Self::Path(output.into()))
    }

    pub fn commit(self) -> Result<()> {
        match self {
            Self::Path(output) => output.commit(),
            Self::Object(_) => Ok(()),
        }
    }

    fn inner(&mut self) -> &mut dyn Write {
        match self {
            Self::Path(output) => output,
            Self::Object(object) => object,
        }
    }
}

impl Write for Sink {
    fn write(&mut self, data: &[u8]) -> io::Result<usize> {
        self.inner().write(data)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.inner().flush()
    }
}

/// A Python file object. It is never shown our own memory, which it could keep hold of.
pub(super) struct Object(Py<PyAny>);

impl Object {
    /// An exception travels through the core inside an error of no kind, so nothing retries it.
    fn call<T>(&self, work: impl FnOnce(&Bound<'_, PyAny>) -> PyResult<T>) -> io::Result<T> {
        Python::attach(|py| work(self.0.bind(py))).map_err(io::Error::other)
    }
}

fn would_block() -> PyErr {
    PyBlockingIOError::new_err("the file object must be in blocking mode")
}

fn at_most(limit: usize, count: usize, method: &str) -> PyResult<usize> {
    if count <= limit {
        return Ok(count);
    }
    Err(PyOSError::new_err(format!("the file object's {method}() gave {count} of {limit} bytes")))
}

impl Read for Object {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        self.call(|file| {
            let data = file.call_method1("read", (out.len(),))?;
            let data = data.extract::<Option<Input<'_>>>()?.ok_or_else(would_block)?;
            let len = at_most(out.len(), data.len(), "read")?;
            out[..len].copy_from_slice(&data);
            Ok(len)
        })
    }
}

impl Seek for Object {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.call(|file| {
            match to {
                SeekFrom::Start(position) => file.call_method1("seek", (position, 0)),
                SeekFrom::Current(offset) => file.call_method1("seek", (offset, 1)),
                SeekFrom::End(offset) => file.call_method1("seek", (offset, 2)),
            }?;
            file.call_method0("tell")?.extract()
        })
    }
}

impl Write for Object {
    fn write(&mut self, data: &[u8]) -> io::Result<usize> {
        self.call(|file| {
            let py = file.py();
            match file.call_method1("write", (PyBytes::new(py, data),))?.extract()? {
                Some(count) => at_most(data.len(), count, "write"),
                // From a raw file, `None` means that nothing was written. Others just do not count.
                None if file.is_instance(&py.import("io")?.getattr("RawIOBase")?)? => {
                    Err(would_block())
                }
                None => Ok(data.len()),
            }
        })
    }

    fn flush(&mut self) -> io::Result<()> {
        self.call(|file| file.getattr_opt("flush")?.map_or(Ok(()), |flush| flush.call0().map(drop)))
    }
}
