//! The state of a `Writer` or `Reader`, which one call at a time may use.

use std::cell::Cell;

use chacha20blake3::file::FileError;
use magnus::prelude::*;
use magnus::value::Opaque;
use magnus::{Error, Mutex, RClass, Ruby, Thread, gc};

use crate::error;

/// A call takes the state out and puts it back, so one that never ends (in a fiber that is dropped,
/// or in a thread that a fork left behind) leaves the file failed and not half changed.
///
/// Callers queue on a Ruby `Mutex`: waiting for it frees the GVL, can be interrupted and suits a
/// fiber scheduler, and a wait that could never end is a `ThreadError`.
pub(super) struct Exclusive<T> {
    mutex: Opaque<Mutex>,
    /// The last thread to hold the mutex.
    holder: Cell<Option<Opaque<Thread>>>,
    state: Cell<Option<Box<T>>>,
    closed: Cell<bool>,
}

impl<T> Exclusive<T> {
    pub fn new(mutex: Mutex, state: T) -> Self {
        Self {
            mutex: mutex.into(),
            holder: None.into(),
            state: Some(state.into()).into(),
            closed: false.into(),
        }
    }

    pub fn mark(&self, marker: &gc::Marker) {
        marker.mark(self.mutex);
        if let Some(holder) = self.holder.get() {
            marker.mark(holder);
        }
    }

    pub fn is_closed(&self) -> bool {
        self.closed.get()
    }

    /// Drops the state. It does not wait for a call under way, which drops the state as it ends.
    pub fn close(&self) {
        self.closed.set(true);
        self.state.take();
    }

    /// Lends out the state, and keeps it whatever `work` returns.
    #[inline]
    pub fn with<U>(
        &self,
        ruby: &Ruby,
        work: impl FnOnce(&mut T) -> Result<U, Error>,
    ) -> Result<U, Error> {
        self.in_turn(ruby, || {
            let mut state = self.take(ruby)?;
            let result = work(&mut state);
            self.put_back(state);
            result
        })
    }

    /// Lends out the state without queueing, if it is free. `work` must not let other threads run.
    #[inline]
    pub fn if_idle<U>(&self, work: impl FnOnce(&mut T) -> Option<U>) -> Option<U> {
        let mut state = self.state.take()?;
        let result = work(&mut state);
        self.put_back(state);
        result
    }

    /// Lends out the state, and drops it if `work` fails, so that every later call fails too.
    #[inline]
    pub fn or_fail(
        &self,
        ruby: &Ruby,
        work: impl FnOnce(&mut T) -> Result<(), Error>,
    ) -> Result<(), Error> {
        self.in_turn(ruby, || {
            let mut state = self.take(ruby)?;
            work(&mut state).map(|()| self.put_back(state))
        })
    }

    /// Gives the state away, and closes if `work` succeeds. Does nothing if already closed.
    pub fn finish(
        &self,
        ruby: &Ruby,
        work: impl FnOnce(T) -> Result<(), Error>,
    ) -> Result<(), Error> {
        self.in_turn(ruby, || match self.is_closed() {
            true => Ok(()),
            false => work(*self.take(ruby)?).map(|()| self.close()),
        })
    }

    #[inline]
    fn in_turn<U>(&self, ruby: &Ruby, work: impl FnOnce() -> Result<U, Error>) -> Result<U, Error> {
        let mutex = ruby.get_inner(self.mutex);
        if !mutex.trylock() {
            self.check_can_wait(ruby)?;
            mutex.lock()?;
        }
        self.holder.set(Some(ruby.thread_current().into()));
        let result = work();
        mutex.unlock().and(result)
    }

    /// Without a scheduler, a thread that waits cannot resume its own paused fiber. Ruby 3.1's
    /// `Mutex` would wait all the same.
    #[cold]
    fn check_can_wait(&self, ruby: &Ruby) -> Result<(), Error> {
        let Some(holder) = self.holder.get() else { return Ok(()) };
        let fiber: RClass = ruby.class_object().const_get("Fiber")?;
        if ruby.get_inner(holder).equal(ruby.thread_current())?
            && !fiber.funcall::<_, _, bool>("current_scheduler", ())?
        {
            let message = "deadlock; this thread is already inside a call on this file";
            return Err(Error::new(ruby.exception_thread_error(), message));
        }
        Ok(())
    }

    #[inline]
    fn take(&self, ruby: &Ruby) -> Result<Box<T>, Error> {
        match self.state.take() {
            Some(state) => Ok(state),
            None if self.is_closed() => Err(Error::new(ruby.exception_io_error(), "closed stream")),
            None => error::call(ruby, || Err(FileError::Failed.into())),
        }
    }

    #[inline]
    fn put_back(&self, state: Box<T>) {
        if !self.is_closed() {
            self.state.set(Some(state));
        }
    }
}
