//! One caller at a time, and an error wherever waiting would never end.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError, TryLockError};
use std::{mem, process, ptr};

use pyo3::exceptions::{PyRuntimeError, PyValueError};
use pyo3::prelude::*;
use pyo3::sync::MutexExt;

/// The state of an open file. Its holder may run Python code, and may detach from the interpreter.
pub(super) struct Exclusive<T> {
    /// `None` once closed.
    state: Mutex<Option<T>>,
    /// The holder's [`this_thread`], or 0. A thread only ever looks for its own mark.
    holder: AtomicUsize,
    process: u32,
}

fn this_thread() -> usize {
    thread_local!(static MARK: u8 = const { 0 });
    MARK.with(|mark| ptr::from_ref(mark).addr())
}

impl<T> Exclusive<T> {
    pub fn new(state: T) -> Self {
        Self { state: Mutex::new(Some(state)), holder: AtomicUsize::new(0), process: process::id() }
    }

    /// Whether this process got the file through `fork`.
    pub fn is_inherited(&self) -> bool {
        process::id() != self.process
    }

    /// Does `work` on an open file.
    #[inline]
    pub fn with<R>(&self, py: Python<'_>, work: impl FnOnce(&mut T) -> PyResult<R>) -> PyResult<R> {
        self.lock(py, |state| match state {
            Some(state) => work(state),
            None => Err(PyValueError::new_err("I/O operation on closed file")),
        })
    }

    /// Gives the state, if the file is open, to `work`. Other callers wait until that is done.
    pub fn close(&self, py: Python<'_>, work: impl FnOnce(T) -> PyResult<()>) -> PyResult<()> {
        self.lock(py, |state| state.take().map_or(Ok(()), work))
    }

    /// Closes a file that is being dropped, without running its destructor.
    pub fn forget(&mut self) {
        mem::forget(self.state.get_mut().unwrap_or_else(PoisonError::into_inner).take());
    }

    #[inline]
    fn lock<R>(
        &self,
        py: Python<'_>,
        work: impl FnOnce(&mut Option<T>) -> PyResult<R>,
    ) -> PyResult<R> {
        let thread = this_thread();
        let refuse = |reason: &'static str| Err(PyRuntimeError::new_err(reason));
        // The core's own latch remembers a panic, so a poisoned lock adds nothing.
        let mut state = match self.state.try_lock() {
            Ok(state) => state,
            Err(TryLockError::Poisoned(poisoned)) => poisoned.into_inner(),
            Err(TryLockError::WouldBlock) if self.holder.load(Relaxed) == thread => {
                return refuse("reentrant call on an encrypted file");
            }
            // The holder may be a thread of the parent, which does not exist here.
            Err(TryLockError::WouldBlock) if self.is_inherited() => {
                return refuse("this file was inherited through fork while in use; open it again");
            }
            Err(TryLockError::WouldBlock) => {
                self.state.lock_py_attached(py).unwrap_or_else(PoisonError::into_inner)
            }
        };
        self.holder.store(thread, Relaxed);
        let result = work(&mut state);
        self.holder.store(0, Relaxed);
        result
    }
}
