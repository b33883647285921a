//! The native half of a file that is open for reading.

use std::io::{BufRead, Seek, SeekFrom};

use chacha20blake3::file::{self, Header};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use super::ends::{self, Source};
use super::exclusive::Exclusive;
use crate::call;
use crate::memory::{Input, Output};
use crate::secrets::Unlock;

/// Enough for the threads to share.
const MAX_READ_AHEAD: u64 = 1 << 20;

/// Return the plaintext's length, going by the header and the stored length. It is not authenticated.
#[pyfunction]
pub(crate) fn plaintext_size(header: Input<'_>, stored: u64) -> PyResult<Option<u64>> {
    call::quick(|| Ok(Header::read(&*header)?.plaintext_size(stored)))
}

/// Decrypts a path or a file object. Iterating gives its lines.
#[pyclass(frozen, module = "chacha20blake3._native")]
pub(crate) struct Reader {
    state: Exclusive<State>,
    name: Option<String>,
}

impl Reader {
    #[inline]
    fn with<T>(&self, py: Python<'_>, work: impl FnOnce(&mut State) -> PyResult<T>) -> PyResult<T> {
        self.state.with(py, work).map_err(|error| naming(py, self.name.as_deref(), error))
    }
}

#[cold]
fn naming(py: Python<'_>, name: Option<&str>, error: PyErr) -> PyErr {
    match name {
        Some(name) if error.is_instance_of::<call::DecryptionError>(py) => {
            call::DecryptionError::new_err(format!("{name}: {}", error.value(py)))
        }
        _ => error,
    }
}

struct State {
    reader: file::Reader<Source>,
    /// How much plaintext is known to be there without any work, so without releasing the GIL.
    at_hand: usize,
    /// Where reading in sequence began. `None` for a pipe, where reading ahead could block.
    run_start: Option<u64>,
}

impl State {
    /// The plaintext from the position on, which is empty only at the end.
    #[inline]
    fn fill(&mut self, py: Python<'_>, wanted: usize) -> PyResult<&[u8]> {
        if self.at_hand == 0 {
            py.check_signals()?;
            // Growing with the run, so that at most a fifth of what is fetched goes unused.
            let run = self.run_start.map_or(0, |start| self.reader.position() - start);
            let wanted = wanted.max((run / 4).min(MAX_READ_AHEAD) as usize);
            self.at_hand = call::slow(py, || Ok(self.reader.fill(wanted)?.len()))?;
        }
        self.reader.fill(0).map_err(call::exception)
    }

    #[inline]
    fn consume(&mut self, len: usize) {
        self.reader.consume(len);
        self.at_hand -= len;
    }

    /// Up to `limit` bytes from one fill, and whether they are the last that the caller wants.
    #[inline]
    fn piece<'py>(
        &mut self,
        py: Python<'py>,
        limit: usize,
        line: bool,
    ) -> PyResult<(Bound<'py, PyBytes>, bool)> {
        if limit == 0 {
            return Ok((PyBytes::new(py, b""), true));
        }
        let text = self.fill(py, if line { 0 } else { limit })?;
        let text = &text[..text.len().min(limit)];
        let newline = if line { memchr::memchr(b'\n', text) } else { None };
        let len = newline.map_or(text.len(), |at| at + 1);
        let piece = PyBytes::new(py, &text[..len]);
        self.consume(len);
        Ok((piece, newline.is_some() || len == 0 || len == limit))
    }

    /// `limit` bytes, or fewer at the end of the file or, with `line`, of a line.
    #[inline]
    fn read<'py>(
        &mut self,
        py: Python<'py>,
        mut limit: usize,
        line: bool,
    ) -> PyResult<Bound<'py, PyBytes>> {
        let (mut piece, mut last) = self.piece(py, limit, line)?;
        if last {
            return Ok(piece);
        }
        // It grows in place and gives up its `bytes` without a copy, so a huge limit costs nothing.
        let whole = py.import("io")?.call_method0("BytesIO")?;
        loop {
            limit -= piece.as_bytes().len();
            whole.call_method1("write", (piece,))?;
            if last {
                return Ok(whole.call_method0("getvalue")?.cast_into()?);
            }
            (piece, last) = self.piece(py, limit, line)?;
        }
    }
}

/// `None` and negative sizes mean no limit.
fn limit(size: Option<isize>) -> usize {
    size.and_then(|size| size.try_into().ok()).unwrap_or(usize::MAX)
}

#[pymethods]
impl Reader {
    #[new]
    fn new(
        file: &Bound<'_, PyAny>,
        unlock: &Unlock,
        seekable: bool,
        name: Option<String>,
    ) -> PyResult<Self> {
        let source = ends::source(file)?;
        let reader = call::slow(file.py(), || file::Reader::new(source, &unlock.0))
            .map_err(|error| naming(file.py(), name.as_deref(), error))?;
        let state = State { reader, at_hand: 0, run_start: seekable.then_some(0) };
        Ok(Self { state: Exclusive::new(state), name })
    }

    /// Return the stretch of the encrypted file that is read for this stretch of plaintext.
    fn stored_range(&self, py: Python<'_>, start: u64, end: Option<u64>) -> PyResult<(u64, u64)> {
        let range =
            self.with(py, |state| Ok(state.reader.stored_range(start..end.unwrap_or(u64::MAX))))?;
        Ok((range.start, range.end))
    }

    fn read<'py>(&self, py: Python<'py>, size: Option<isize>) -> PyResult<Bound<'py, PyBytes>> {
        self.with(py, |state| state.read(py, limit(size), false))
    }

    fn readline<'py>(&self, py: Python<'py>, size: Option<isize>) -> PyResult<Bound<'py, PyBytes>> {
        self.with(py, |state| state.read(py, limit(size), true))
    }

    fn read1<'py>(&self, py: Python<'py>, size: Option<isize>) -> PyResult<Bound<'py, PyBytes>> {
        self.with(py, |state| {
            let at_hand = if size == Some(0) { 0 } else { state.fill(py, 0)?.len() };
            Ok(state.piece(py, limit(size).min(at_hand), false)?.0)
        })
    }

    fn peek<'py>(&self, py: Python<'py>, size: usize) -> PyResult<Bound<'py, PyBytes>> {
        self.with(py, |state| {
            let text = state.fill(py, 0)?;
            Ok(PyBytes::new(py, &text[..text.len().min(size)]))
        })
    }

    fn readinto(&self, py: Python<'_>, mut buffer: Output) -> PyResult<usize> {
        self.with(py, |state| {
            let (wanted, mut done) = (buffer.len(), 0);
            while done < wanted {
                let text = state.fill(py, wanted - done)?;
                let len = text.len().min(wanted - done);
                if len == 0 {
                    break;
                }
                // Borrowed only now, because a fill runs Python code, which may use the buffer.
                let [_, next] = buffer.split(done, len)?;
                next.copy_from_slice(&text[..len]);
                state.consume(len);
                done += len;
            }
            Ok(done)
        })
    }

    fn seek(&self, py: Python<'_>, offset: i64, whence: i32) -> PyResult<u64> {
        let to = match (whence, offset.try_into()) {
            (0, Ok(position)) => SeekFrom::Start(position),
            (0, Err(_)) => return Err(PyValueError::new_err("negative seek position")),
            (1, _) => SeekFrom::Current(offset),
            (2, _) => SeekFrom::End(offset),
            _ => return Err(PyValueError::new_err(format!("whence must be 0 to 2, got {whence}"))),
        };
        self.with(py, |state| {
            state.at_hand = 0;
            let position = call::slow(py, || Ok(state.reader.seek(to)?))?;
            state.run_start = Some(position);
            Ok(position)
        })
    }

    fn size(&self, py: Python<'_>) -> PyResult<u64> {
        self.with(py, |state| {
            state.at_hand = 0;
            call::slow(py, || state.reader.size())
        })
    }

    fn tell(&self, py: Python<'_>) -> PyResult<u64> {
        self.with(py, |state| Ok(state.reader.position()))
    }

    fn close(&self, py: Python<'_>) -> PyResult<()> {
        self.state.close(py, |_| Ok(()))
    }

    fn __iter__(this: Py<Self>) -> Py<Self> {
        this
    }

    fn __next__<'py>(&self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyBytes>>> {
        self.readline(py, None).map(|line| (!line.as_bytes().is_empty()).then_some(line))
    }
}
