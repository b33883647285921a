//! Pages and address space. Nothing here outlasts its call.

/// Has the kernel supply the pages from `start` on, as writing to each of them would.
#[cold]
pub(crate) fn populate(start: *mut u8, len: usize) {
    #[cfg(target_os = "linux")]
    {
        // SAFETY: the first call only reads a constant. The advice changes no byte, and fails for
        // an address that is not mapped. Before Linux 5.14 it is refused, which only costs time.
        unsafe {
            let before = start.addr() % libc::sysconf(libc::_SC_PAGESIZE) as usize;
            let page = start.wrapping_sub(before).cast();
            libc::madvise(page, before + len, libc::MADV_POPULATE_WRITE);
        }
    }
    let _ = (start, len);
}

/// Whether `len` more bytes fit under the process's limit on its address space.
pub fn has_room(len: usize) -> bool {
    #[cfg(unix)]
    // SAFETY: a new anonymous mapping touches no existing memory, and only it is unmapped.
    unsafe {
        let flags = libc::MAP_PRIVATE | libc::MAP_ANON;
        let start = libc::mmap(std::ptr::null_mut(), len, libc::PROT_NONE, flags, -1, 0);
        if start == libc::MAP_FAILED {
            return false;
        }
        libc::munmap(start, len);
    }
    let _ = len;
    true
}
