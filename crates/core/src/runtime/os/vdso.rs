//! Linux's `getrandom` without a system call (kernel 6.11 and later), which glibc uses only from
//! 2.41. The kernel reseeds it after a fork or a restored snapshot, as no buffer of ours could be.

use std::ffi::{c_int, c_uint, c_void};
use std::ptr::null_mut;

type Function = unsafe extern "C" fn(*mut u8, usize, c_uint, *mut c_void, usize) -> isize;

/// `struct vgetrandom_opaque_params`
#[repr(C)]
#[derive(Default)]
struct Parameters {
    state_len: u32,
    protection: c_int,
    flags: c_int,
    reserved: [u32; 13],
}

/// The function, and one thread's state for it.
struct Generator {
    function: Function,
    state: *mut c_void,
    state_len: usize,
}

/// Fills `out` and returns true, if this system has the function.
pub(super) fn fill(out: &mut [u8]) -> bool {
    thread_local!(static GENERATOR: Option<Generator> = Generator::new());
    let fill = |generator: &Option<Generator>| {
        generator.as_ref().is_some_and(|&Generator { function, state, state_len }| {
            // SAFETY: `out` is ours to write, and the state is this thread's, mapped as asked.
            unsafe {
                function(out.as_mut_ptr(), out.len(), 0, state, state_len) == out.len() as isize
            }
        })
    };
    GENERATOR.try_with(fill).unwrap_or(false)
}

impl Generator {
    fn new() -> Option<Self> {
        let name =
            if cfg!(target_arch = "x86_64") { c"__vdso_getrandom" } else { c"__kernel_getrandom" };
        // A static program cannot look up either name, and makes the system call.
        let library =
            if cfg!(target_env = "musl") { c"linux-gate.so.1" } else { c"linux-vdso.so.1" };
        // SAFETY: nothing is loaded: the vDSO is mapped for the life of the process, and the
        // kernel's ABI gives the symbol this type. A null pointer becomes `None`.
        let function = unsafe {
            let vdso = libc::dlopen(library.as_ptr(), libc::RTLD_LAZY | libc::RTLD_NOLOAD);
            let symbol = if vdso.is_null() { vdso } else { libc::dlsym(vdso, name.as_ptr()) };
            std::mem::transmute::<*mut c_void, Option<Function>>(symbol)?
        };
        let mut asked = Parameters::default();
        // SAFETY: with these arguments the function only fills in `asked`.
        if unsafe { function(null_mut(), 0, 0, (&raw mut asked).cast(), usize::MAX) } != 0 {
            return None;
        }
        let state_len = asked.state_len as usize;
        // SAFETY: a new anonymous mapping touches no existing memory.
        let state =
            unsafe { libc::mmap(null_mut(), state_len, asked.protection, asked.flags, -1, 0) };
        (state != libc::MAP_FAILED).then(|| Self { function, state, state_len })
    }
}

impl Drop for Generator {
    fn drop(&mut self) {
        // SAFETY: the mapping is ours, and this was its only user.
        unsafe { libc::munmap(self.state, self.state_len) };
    }
}

#[cfg(test)]
mod tests {
    /// Without this, a failure to find the function would only show as lost speed.
    #[test]
    #[cfg(all(target_arch = "x86_64", not(target_feature = "crt-static")))]
    fn it_is_used_on_a_kernel_that_has_it() {
        let release = std::fs::read_to_string("/proc/sys/kernel/osrelease").unwrap();
        let version: Vec<u32> =
            release.split(['.', '-']).map_while(|part| part.parse().ok()).collect();
        let mut bytes = [0; 32];
        assert_eq!(super::fill(&mut bytes) && bytes != [0; 32], version >= vec![6, 11]);
    }
}
