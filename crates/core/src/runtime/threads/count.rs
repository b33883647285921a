//! How many threads a call may use.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::thread;

use crate::runtime::error::{Error, Result, check_range};
use crate::runtime::os;

const MAX: usize = 1024;

/// 0 until first used. A `Once` that another thread held at a `fork` would stay locked in the child.
static THREADS: AtomicUsize = AtomicUsize::new(0);

/// The most threads that one call uses, the caller's included.
///
/// The default is the environment variable `CHACHA20BLAKE3_THREADS`, or else the number of cores
/// that this process may use.
pub fn threads() -> Result<usize> {
    if THREADS.load(Relaxed) == 0 {
        let count = match os::variable("CHACHA20BLAKE3_THREADS") {
            Some(text) => (text.to_str().and_then(|text| text.trim().parse().ok()))
                .filter(|count| (1..=MAX).contains(count))
                .ok_or(Error::ThreadsVariable(MAX))?,
            None => thread::available_parallelism().map_or(1, |cores| cores.get().min(MAX)),
        };
        // If this fails, `set_threads` came first and stands.
        let _ = THREADS.compare_exchange(0, count, Relaxed, Relaxed);
    }
    Ok(THREADS.load(Relaxed))
}

/// Sets [`threads`] for the whole process, from 1 to 1,024. With 1, no thread is started.
pub fn set_threads(count: usize) -> Result<()> {
    check_range("threads", 1, MAX, count)?;
    THREADS.store(count, Relaxed);
    Ok(())
}
