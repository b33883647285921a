//! The native half of a file that is open for reading.

use bridge::file::{self, Goal, line_len};
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use super::exclusive::Exclusive;
use crate::call;
use crate::convert::{FilePath, Index};
use crate::interpreter::{Input, Output, copy_to_bytes};
use crate::secrets::Unlock;

/// Decrypts a path, or what it is fed. A `with` block is one call of several steps.
///
/// Outside one, a method that could not finish at once returns None and changes nothing. Iterating
/// gives the lines that are at hand.
#[pyclass(frozen, module = "chacha20blake3._native")]
pub(crate) struct Reader {
    state: Exclusive<file::Reader>,
    /// The file's name, to put in the message of a `DecryptionError`.
    name: Option<String>,
}

/// `None` and negative sizes mean no limit.
#[inline]
fn limit(size: Option<Index<isize>>) -> usize {
    size.and_then(|size| size.0.try_into().ok()).unwrap_or(usize::MAX)
}

impl Reader {
    /// Takes bytes that are already decrypted. `len` sees them and says how many to take, or
    /// returns `None` if they are not enough.
    #[inline]
    fn at_once<'py>(
        &self,
        py: Python<'py>,
        len: impl FnOnce(&[u8]) -> Option<usize>,
    ) -> PyResult<Option<Bound<'py, PyBytes>>> {
        self.state.if_free(|reader| {
            let text = reader.at_hand();
            let Some(len) = len(text).filter(|&len| len != 0) else { return Ok(None) };
            let bytes = copy_to_bytes(py, &text[..len])?;
            reader.consume(len);
            Ok(Some(bytes))
        })
    }

    #[cold]
    fn naming(&self, py: Python<'_>, error: PyErr) -> PyErr {
        match &self.name {
            Some(name) if error.is_instance_of::<call::DecryptionError>(py) => {
                call::DecryptionError::new_err(format!("{name}: {}", error.value(py)))
            }
            _ => error,
        }
    }

    fn step(&self, py: Python<'_>, goal: Goal) -> PyResult<Option<(Option<u64>, usize)>> {
        let request = self.state.with(py, |reader| match goal {
            Goal::Plaintext(_) if !reader.plaintext().is_empty() => Ok(None),
            _ => call::slow(py, || reader.step(goal)),
        });
        Ok(request
            .map_err(|error| self.naming(py, error))?
            .map(|request| (request.offset, request.len)))
    }
}

#[pymethods]
impl Reader {
    #[classattr]
    #[pyo3(name = "more")]
    const MORE: bool = true;

    #[new]
    fn new(
        py: Python<'_>,
        path: Option<FilePath>,
        unlock: &Unlock,
        seekable: bool,
        name: Option<String>,
    ) -> PyResult<Self> {
        let path = path.as_ref().map(|path| &*path.0);
        let reader = call::slow(py, || file::Reader::new(unlock.0.clone(), path, seekable))?;
        Ok(Self { state: Exclusive::new(reader), name })
    }

    /// Return a reader of its own at `position`, each of whose requests has an offset.
    fn another(&self, py: Python<'_>, position: Index<i64>) -> PyResult<Self> {
        let another = self.state.with(py, |reader| call::quick(|| reader.another(position.0)));
        let another = another.map_err(|error| self.naming(py, error))?;
        Ok(Self { state: Exclusive::new(another), name: self.name.clone() })
    }

    /// Note that the file object has been moved for another reader.
    fn displaced(&self, py: Python<'_>) -> PyResult<()> {
        self.state.with(py, |reader| {
            reader.displaced();
            Ok(())
        })
    }

    fn is_armored(&self, py: Python<'_>) -> PyResult<bool> {
        self.state.with(py, |reader| Ok(reader.is_armored()))
    }

    /// Take `data` from `offset` on, until there is some plaintext. Return the offset reached.
    fn push(&self, py: Python<'_>, data: Input<'_>, offset: usize) -> PyResult<usize> {
        let data = data.source();
        self.state.with(py, |reader| {
            let len = if reader.must_derive() { usize::MAX } else { data.len() - offset };
            call::run(py, len, || reader.push(data, offset))
        })
    }

    fn read<'py>(
        &self,
        py: Python<'py>,
        size: Option<Index<isize>>,
    ) -> PyResult<Option<Bound<'py, PyBytes>>> {
        self.at_once(py, |text| Some(limit(size)).filter(|&len| len <= text.len()))
    }

    fn read1<'py>(
        &self,
        py: Python<'py>,
        size: Option<Index<isize>>,
    ) -> PyResult<Option<Bound<'py, PyBytes>>> {
        self.at_once(py, |text| Some(limit(size).min(text.len())))
    }

    fn readline<'py>(
        &self,
        py: Python<'py>,
        size: Option<Index<isize>>,
    ) -> PyResult<Option<Bound<'py, PyBytes>>> {
        self.at_once(py, |text| match text.get(..limit(size)) {
            Some(text) => line_len(b"", text, b"\n").or(Some(text.len())),
            None => line_len(b"", text, b"\n"),
        })
    }

    fn readinto(&self, mut buffer: Output) -> PyResult<Option<usize>> {
        self.state.if_free(|reader| {
            let mut room = buffer.memory().room();
            let len = room.len();
            let Some(text) = reader.at_hand().get(..len).filter(|_| len != 0) else {
                return Ok(None);
            };
            room.push(text);
            reader.consume(len);
            Ok(Some(len))
        })
    }

    fn __iter__(this: Py<Self>) -> Py<Self> {
        this
    }

    fn __next__<'py>(&self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyBytes>>> {
        self.at_once(py, |text| line_len(b"", text, b"\n"))
    }

    fn __enter__(&self, py: Python<'_>) -> PyResult<()> {
        self.state.enter(py, file::Reader::begin).map_err(|error| self.naming(py, error))
    }

    fn __exit__(
        &self,
        py: Python<'_>,
        kind: Option<&Bound<'_, PyAny>>,
        _error: &Bound<'_, PyAny>,
        _traceback: &Bound<'_, PyAny>,
    ) -> PyResult<()> {
        self.state.leave(py, if kind.is_none() { file::Reader::end } else { file::Reader::fail })
    }

    /// These three return None when they are done, or else where and how much to read for `feed`.
    fn open(&self, py: Python<'_>) -> PyResult<Option<(Option<u64>, usize)>> {
        self.step(py, Goal::Header)
    }

    fn fill(
        &self,
        py: Python<'_>,
        wanted: Option<Index<isize>>,
    ) -> PyResult<Option<(Option<u64>, usize)>> {
        self.step(py, Goal::Plaintext(limit(wanted)))
    }

    fn find_size(&self, py: Python<'_>) -> PyResult<Option<(Option<u64>, usize)>> {
        self.step(py, Goal::Size)
    }

    fn feed(&self, py: Python<'_>, data: Input<'_>) -> PyResult<()> {
        self.state.with(py, |reader| call::quick(|| reader.feed(data.source())))
    }

    /// Return up to `size` bytes of what `fill` has brought, and with `line` no more than one line.
    fn take<'py>(
        &self,
        py: Python<'py>,
        size: Option<Index<isize>>,
        line: bool,
        consume: bool,
    ) -> PyResult<Bound<'py, PyBytes>> {
        self.state.with(py, |reader| {
            let text = reader.plaintext();
            let text = &text[..text.len().min(limit(size))];
            let len = line_len(b"", text, if line { b"\n" } else { b"" }).unwrap_or(text.len());
            let bytes = copy_to_bytes(py, &text[..len])?;
            reader.consume(if consume { len } else { 0 });
            Ok(bytes)
        })
    }

    /// Like `take`, into `buffer` from `offset` on.
    fn take_into(&self, py: Python<'_>, mut buffer: Output, offset: usize) -> PyResult<usize> {
        self.state.with(py, |reader| {
            let mut room = buffer.memory().room();
            room.take(offset.min(room.len()));
            let len = reader.plaintext().len().min(room.len());
            room.push(&reader.plaintext()[..len]);
            reader.consume(len);
            Ok(len)
        })
    }

    fn needs_measuring(&self, py: Python<'_>) -> PyResult<bool> {
        self.state.with(py, |reader| Ok(reader.needs_measuring()))
    }

    fn measured(&self, py: Python<'_>, here: u64, end: u64) -> PyResult<()> {
        self.state.with(py, |reader| call::quick(|| reader.measured(here, end)))
    }

    fn seek(&self, py: Python<'_>, offset: Index<i64>, whence: Index<i32>) -> PyResult<u64> {
        self.state.with(py, |reader| call::quick(|| reader.seek(offset.0, whence.0)))
    }

    fn size(&self, py: Python<'_>) -> PyResult<Option<u64>> {
        self.state.with(py, |reader| Ok(reader.size()))
    }

    fn tell(&self, py: Python<'_>) -> PyResult<u64> {
        self.state.with(py, |reader| Ok(reader.position()))
    }

    /// Return the stretch of the encrypted file that is read for this stretch of plaintext.
    fn stored_range(&self, py: Python<'_>, start: u64, end: Option<u64>) -> PyResult<(u64, u64)> {
        let range = self
            .state
            .with(py, |reader| Ok(reader.stored_range(start..end.unwrap_or(u64::MAX))))?;
        Ok(range.map_or((0, 0), |range| (range.start, range.end)))
    }

    fn fail(&self, py: Python<'_>) {
        _ = self.state.with(py, |reader| {
            reader.fail();
            Ok(())
        });
    }

    fn close(&self, py: Python<'_>) {
        self.state.close(py);
    }
}
