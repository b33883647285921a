//! Sees every block that the process frees. It replaces the C library's `free` and `realloc`
//! rather than Rust's allocator, so that it sees AWS-LC's blocks too.
#![allow(unsafe_code)]

use std::ffi::c_void;
use std::sync::Mutex;

/// Less than Argon2's memory, which therefore has to be all zeros when it is freed.
const CAPACITY: usize = 48 << 20;

static LOG: Mutex<Option<Vec<u8>>> = Mutex::new(None);

unsafe extern "C" {
    fn __libc_free(block: *mut c_void);
}

#[unsafe(no_mangle)]
unsafe extern "C" fn free(block: *mut c_void) {
    if block.is_null() {
        return;
    }
    // SAFETY: the caller has given up this block, which came from `malloc`.
    let bytes = unsafe {
        std::slice::from_raw_parts_mut(block.cast::<u8>(), libc::malloc_usable_size(block))
    };
    if let Some(log) = &mut *LOG.lock().unwrap()
        && bytes.iter().fold(0, |any, byte| any | byte) != 0
    {
        // The log must not grow, which would free a block.
        log.extend(&bytes[..bytes.len().min(CAPACITY - log.len())]);
    }
    // Or the next owner of the block would be blamed for it.
    zeroize::zeroize_bytes(bytes);
    // SAFETY: as above.
    unsafe { __libc_free(block) }
}

/// Always moves the block, as `realloc` may.
#[unsafe(no_mangle)]
unsafe extern "C" fn realloc(old: *mut c_void, len: usize) -> *mut c_void {
    // SAFETY: `old` is null or came from `malloc`, and the copy fits both blocks.
    unsafe {
        let new = libc::malloc(len);
        if !new.is_null() && !old.is_null() {
            new.copy_from_nonoverlapping(old, len.min(libc::malloc_usable_size(old)));
            free(old);
        }
        new
    }
}

/// What was in the blocks that any thread freed during `work`, but for those that were all zeros.
pub fn freed_by(work: impl FnOnce()) -> Vec<u8> {
    *LOG.lock().unwrap() = Some(Vec::with_capacity(CAPACITY));
    work();
    let log = LOG.lock().unwrap().take().unwrap();
    assert!(log.len() < CAPACITY, "a very large block was freed unwiped");
    log
}
