//! Work that a worker does while its owner goes on.

use std::mem;
use std::sync::{Arc, Mutex};

use super::pool::{POOL, Task, lock};

/// If no worker has begun it by the time that its result is wanted, its owner does it. So it needs
/// no thread of its own, and workers can end at any time. Dropping it cancels it, or waits for it.
pub(crate) struct Errand<T>(Arc<Mutex<Stage<T>>>);

enum Stage<T> {
    Waiting(Box<dyn FnOnce() -> T + Send>),
    Done(T),
    Gone,
}

impl<T: Send> Task for Mutex<Stage<T>> {
    fn run(&self) {
        let mut stage = lock(self);
        *stage = match mem::replace(&mut *stage, Stage::Gone) {
            Stage::Waiting(work) => Stage::Done(work()),
            other => other,
        };
    }
}

impl<T: Send + 'static> Errand<T> {
    pub fn start(work: impl FnOnce() -> T + Send + 'static) -> Self {
        let stage = Arc::new(Mutex::new(Stage::Waiting(Box::new(work))));
        POOL.get().invite(&(stage.clone() as Arc<dyn Task>));
        Self(stage)
    }

    pub fn finish(self) -> T {
        self.0.run();
        match mem::replace(&mut *lock(&self.0), Stage::Gone) {
            Stage::Done(result) => result,
            _ => panic!("a worker thread panicked"),
        }
    }
}

impl<T> Drop for Errand<T> {
    fn drop(&mut self) {
        *lock(&self.0) = Stage::Gone;
    }
}
