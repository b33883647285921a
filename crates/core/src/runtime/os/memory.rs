//! Pages and address space. Nothing here outlasts its call.

/// Gives a large output its pages, and says whether it now has them all. Page faults would
/// otherwise cost more than the encryption.
///
/// # Safety
///
/// The `len` bytes at `start` are ours alone to write, and hold nothing yet.
#[cold]
pub(crate) unsafe fn provide_pages(start: *mut u8, len: usize) -> bool {
    #[cfg(target_os = "linux")]
    // SAFETY: the caller promises as much.
    return has_page(start.wrapping_add(len / 2))
        && has_page(start.wrapping_add(len - PAGE_MARGIN))
        || unsafe { make_huge_pages(start, len) };
    #[cfg(not(target_os = "linux"))]
    {
        let _ = (start, len);
        true
    }
}

/// How far before its end a block is tested for pages. Its last page proves nothing, because an
/// allocator writes to that one itself.
#[cfg(target_os = "linux")]
const PAGE_MARGIN: usize = 128 << 10;

#[cfg(target_os = "linux")]
fn page_of(address: *mut u8) -> *mut libc::c_void {
    // SAFETY: this only reads a constant.
    let page_size = unsafe { libc::sysconf(libc::_SC_PAGESIZE) } as usize;
    address.wrapping_sub(address.addr() % page_size).cast()
}

#[cfg(target_os = "linux")]
fn has_page(address: *mut u8) -> bool {
    let mut status = 0;
    // SAFETY: the kernel writes one byte for the one page, and fails if that is not mapped.
    unsafe { libc::mincore(page_of(address), 1, &mut status) == 0 && status & 1 == 1 }
}

/// Unlike `MADV_HUGEPAGE`, which stays on the heap for good, `MADV_COLLAPSE` (Linux 6.1) acts once.
/// It fails in a process that has turned huge pages off, as Ruby does.
///
/// # Safety
///
/// As for [`provide_pages`].
#[cfg(target_os = "linux")]
unsafe fn make_huge_pages(start: *mut u8, len: usize) -> bool {
    const HUGE_PAGE: usize = 2 << 20;
    const MADV_COLLAPSE: libc::c_int = 25;
    // `MADV_COLLAPSE` works even if the administrator has turned huge pages off, so we check that
    // setting ourselves.
    let mode = std::fs::read_to_string("/sys/kernel/mm/transparent_hugepage/enabled");
    let first = start.addr().wrapping_neg() % HUGE_PAGE;
    mode.is_ok_and(|mode| !mode.contains("[never]"))
        && (first..=len - HUGE_PAGE).step_by(HUGE_PAGE).all(|offset| {
            // SAFETY: the huge page lies within our bytes. It needs one small page to grow from.
            unsafe {
                start.add(offset).write_volatile(0);
                libc::madvise(start.add(offset).cast(), HUGE_PAGE, MADV_COLLAPSE) == 0
            }
        })
}

/// Has the kernel supply the small pages from `start` on, as writing to each of them would.
#[cold]
pub(crate) fn populate(start: *mut u8, len: usize) {
    #[cfg(target_os = "linux")]
    // SAFETY: the advice changes no byte, and fails for an address that is not mapped. Before
    // Linux 5.14 it is refused, which only costs time.
    unsafe {
        let page = page_of(start);
        libc::madvise(page, start.addr() - page.addr() + len, libc::MADV_POPULATE_WRITE);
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
