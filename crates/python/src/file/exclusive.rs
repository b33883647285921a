//! Lets one thread at a time use an open file, and raises an error where waiting would deadlock.

use std::ptr;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError, TryLockError};
use std::time::Duration;

use bridge::Process;
use chacha20blake3::file::FileError;
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use pyo3::sync::MutexExt;

use crate::call;

/// The state of an open file.
///
/// The mutex is held for one step, during which no Python code runs. A thread's *turn* lasts for
/// all the steps of a call.
pub(super) struct Exclusive<T> {
    slot: Mutex<Slot<T>>,
    turn_ended: Condvar,
    owner: Process,
}

struct Slot<T> {
    /// `None` once closed.
    state: Option<T>,
    turn: Option<Turn>,
    waiting: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct Turn {
    process: Process,
    thread: usize,
}

impl Turn {
    fn mine() -> Self {
        thread_local!(static MARK: u8 = const { 0 });
        Self { process: Process::current(), thread: MARK.with(|mark| ptr::from_ref(mark).addr()) }
    }
}

fn inherited() -> PyErr {
    PyRuntimeError::new_err("this file was inherited through fork while in use; open it again")
}

impl<T: Send> Exclusive<T> {
    pub fn new(state: T) -> Self {
        let slot = Slot { state: Some(state), turn: None, waiting: 0 }.into();
        Self { slot, turn_ended: Condvar::new(), owner: Process::current() }
    }

    /// Does one step on an open file.
    #[inline]
    pub fn with<R>(&self, py: Python<'_>, work: impl FnOnce(&mut T) -> PyResult<R>) -> PyResult<R> {
        match &mut self.lock(py)?.state {
            Some(state) => work(state),
            None => Err(call::exception(FileError::Closed.into())),
        }
    }

    /// Like [`Self::with`], but it gives `None` rather than wait or fail.
    #[inline]
    pub fn if_free<R>(
        &self,
        work: impl FnOnce(&mut T) -> PyResult<Option<R>>,
    ) -> PyResult<Option<R>> {
        self.slot
            .try_lock()
            .ok()
            .and_then(|mut slot| slot.state.as_mut().map(work))
            .unwrap_or(Ok(None))
    }

    /// Takes the state away, unless that has been done or a `fork` has left it locked.
    pub fn close(&self, py: Python<'_>) -> Option<T> {
        self.lock(py).ok()?.state.take()
    }

    /// Waits for this thread's turn, and starts it with `begin`.
    pub fn enter(
        &self,
        py: Python<'_>,
        begin: impl FnOnce(&mut T) -> chacha20blake3::Result<()>,
    ) -> PyResult<()> {
        let mine = Turn::mine();
        loop {
            let mut slot = self.lock(py)?;
            match slot.turn {
                None => {
                    let state = slot.state.as_mut().ok_or(FileError::Closed.into());
                    call::quick(|| state.and_then(begin))?;
                    slot.turn = Some(mine);
                    return Ok(());
                }
                Some(turn) if turn.process != mine.process => return Err(inherited()),
                Some(turn) if turn == mine => {
                    return Err(PyRuntimeError::new_err("reentrant call on an encrypted file"));
                }
                Some(_) => drop(slot),
            }
            py.detach(|| self.wait_briefly());
            py.check_signals()?;
        }
    }

    /// Ends this thread's turn with `end`.
    pub fn leave(&self, py: Python<'_>, end: impl FnOnce(&mut T)) -> PyResult<()> {
        let mut slot = self.lock(py)?;
        slot.turn = None;
        if slot.waiting != 0 {
            self.turn_ended.notify_one();
        }
        slot.state.as_mut().map(end);
        Ok(())
    }

    fn wait_briefly(&self) {
        let mut slot = self.slot.lock().unwrap_or_else(PoisonError::into_inner);
        if slot.turn.is_some() {
            slot.waiting += 1;
            let waited = self.turn_ended.wait_timeout(slot, Duration::from_millis(20));
            waited.unwrap_or_else(PoisonError::into_inner).0.waiting -= 1;
        }
    }

    /// A poisoned lock is used as it is, because the core itself marks a file as failed after a
    /// panic.
    #[inline]
    fn lock(&self, py: Python<'_>) -> PyResult<MutexGuard<'_, Slot<T>>> {
        match self.slot.try_lock() {
            Ok(slot) => Ok(slot),
            Err(TryLockError::Poisoned(poisoned)) => Ok(poisoned.into_inner()),
            // The holder may be a thread of the parent, which does not exist here.
            Err(TryLockError::WouldBlock) if self.owner != Process::current() => Err(inherited()),
            Err(TryLockError::WouldBlock) => {
                Ok(self.slot.lock_py_attached(py).unwrap_or_else(PoisonError::into_inner))
            }
        }
    }
}
