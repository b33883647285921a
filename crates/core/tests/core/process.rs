//! What survives a `fork`.
#![cfg(unix)]
#![allow(unsafe_code)]

use std::io::{Read, Write};

use chacha20blake3::{Cipher, Error, Stream, generate_nonce};

use crate::with_threads;

/// Whether `check` holds in a forked child. A child that hangs is killed.
pub fn holds_in_child(check: impl FnOnce() -> bool) -> bool {
    // SAFETY: the child runs only `check`, and leaves without returning to the test harness.
    unsafe {
        let child = libc::fork();
        assert!(child >= 0);
        if child == 0 {
            libc::alarm(120);
            let held = std::panic::catch_unwind(std::panic::AssertUnwindSafe(check));
            libc::_exit(if held.unwrap_or(false) { 0 } else { 1 });
        }
        let mut status = -1;
        libc::waitpid(child, &mut status, 0);
        status == 0
    }
}

#[test]
fn an_inherited_stream_decrypts_but_does_not_encrypt() {
    let new = || Stream::new(&[1; 32], &[2; 24]).unwrap();
    let (message, stream) = (new().encrypt(b"text", b"").unwrap(), new());
    assert!(holds_in_child(|| {
        matches!(stream.encrypt(b"", b""), Err(Error::Forked))
            && stream.decrypt(&message, b"").is_ok()
            && new().encrypt(b"", b"").is_ok()
    }));
    assert_eq!(stream.encrypt(b"text", b"").unwrap(), message);
}

#[test]
fn a_child_draws_other_nonces_than_its_parent() {
    generate_nonce().unwrap();
    let (mut reader, mut writer) = std::io::pipe().unwrap();
    assert!(holds_in_child(|| writer.write_all(&generate_nonce().unwrap()).is_ok()));
    let mut theirs = [0; 24];
    reader.read_exact(&mut theirs).unwrap();
    assert_ne!(*generate_nonce().unwrap(), theirs);
}

#[test]
#[cfg_attr(target_arch = "aarch64", ignore = "qemu-user cannot start a thread after a fork")]
fn a_child_does_large_work_after_its_parent_has() {
    let (cipher, plaintext) = (Cipher::new(&[1; 32]).unwrap(), vec![3; 1 << 20]);
    with_threads(2, || {
        let sealed = cipher.seal(&plaintext, b"").unwrap();
        // The caller alone would give the same bytes, so look for the child's own worker too.
        let has_worker = || {
            !cfg!(target_os = "linux") || std::fs::read_dir("/proc/self/task").unwrap().count() == 2
        };
        assert!(holds_in_child(|| cipher.open(&sealed, b"").unwrap() == plaintext && has_worker()));
    });
}

#[test]
#[cfg(target_os = "linux")]
#[cfg_attr(target_arch = "aarch64", ignore = "qemu-user cannot start a thread after a fork")]
fn idle_workers_end_before_a_fork_and_come_back_after_it() {
    let threads = || std::fs::read_dir("/proc/self/task").unwrap().count();
    let large_call = || Cipher::new(&[1; 32]).unwrap().seal(&vec![3; 1 << 20], b"").is_ok();
    // In a child, so that no other test's threads are counted.
    with_threads(3, || {
        assert!(holds_in_child(|| {
            (0..20).all(|_| {
                large_call() && threads() == 3 && holds_in_child(|| true) && threads() == 1
            })
        }));
    });
}
