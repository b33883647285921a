//! Devices, and files that belong to someone else. Only root can make them.
#![cfg(target_os = "linux")]

use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};

use chacha20blake3::file::{Access, Existing, Output, decrypt_file, encrypt_file};
use rustix::fs::{CWD, FileType, Mode, OFlags, XattrFlags, makedev, mkfifoat, mknodat, setxattr};

use super::paths::{mode, scene};
use super::*;

const STRANGER: u32 = 54_321;

#[test]
#[ignore = "make assure-ownership"]
fn ciphertext_keeps_the_old_owner_and_plaintext_stays_ours() {
    let (_directory, a, b) = scene(b"text");
    let owner = |path| fs::metadata(path).map(|file| (file.uid(), file.gid())).unwrap();
    fs::write(&b, "").unwrap();
    fs::set_permissions(&b, Permissions::from_mode(0o666)).unwrap();
    chown(&b, Some(STRANGER), Some(STRANGER)).unwrap();
    encrypt_file(&a, &b, lock()).unwrap();
    assert_eq!((owner(&b), mode(&b)), ((STRANGER, STRANGER), 0o666));
    decrypt_file(&b, &b, unlock()).unwrap();
    assert_eq!((owner(&b), mode(&b)), (owner(&a), 0o600));
}

#[test]
#[ignore = "make assure-ownership"]
#[allow(unsafe_code)]
fn a_member_of_its_group_who_replaces_a_file_leaves_it_shared() {
    let (_directory, a, _) = scene(b"text");
    fs::set_permissions(&a, Permissions::from_mode(0o660)).unwrap();
    chown(&a, Some(STRANGER), None).unwrap();
    assert!(crate::process::holds_in_child(|| {
        let (mut version_3_for_self, no_rights) = ([0x2008_0522_u32, 0], [0_u32; 6]);
        // SAFETY: the arrays have the layouts of `capset`'s header and data.
        let status = unsafe {
            libc::syscall(libc::SYS_capset, version_3_for_self.as_mut_ptr(), no_rights.as_ptr())
        };
        status == 0 && encrypt_file(&a, &a, lock()).is_ok()
    }));
    assert_ne!(a.metadata().unwrap().uid(), STRANGER);
    assert_eq!(mode(&a), 0o660);
}

#[test]
#[ignore = "make assure-ownership"]
fn a_stranger_s_fifo_is_refused_only_where_anyone_could_have_planted_it() {
    let (directory, _, fifo) = scene(b"");
    mkfifoat(CWD, &fifo, Mode::RWXU).unwrap();
    fs::set_permissions(&fifo, Permissions::from_mode(0o666)).unwrap();
    let opens_under = |mode| {
        fs::set_permissions(&directory, Permissions::from_mode(mode)).unwrap();
        Output::create(&fifo, Access::Private, Existing::Keep).is_ok()
    };
    assert!(opens_under(0o1777));
    chown(&fifo, Some(STRANGER), None).unwrap();
    assert_eq!([0o1777, 0o1755, 0o755].map(opens_under), [false, true, true]);
}

/// The group's bits are then the list's mask, and would mean something else on the new file.
#[test]
#[ignore = "make assure-ownership"]
fn an_access_list_on_the_old_file_or_the_directory_makes_the_replacement_private() {
    // Version 2, then read and write for the owner, a named user and the mask, and nothing else.
    let entries = [(1, 6), (2, 6), (4, 0), (16, 6), (32, 0)];
    let entries = entries.map(|(tag, bits)| [tag | bits << 16, STRANGER].map(u32::to_le_bytes));
    let list = [&2_u32.to_le_bytes(), entries.as_flattened().as_flattened()].concat();
    for name in ["system.posix_acl_access", "system.posix_acl_default"] {
        let (directory, a, _) = scene(b"text");
        fs::set_permissions(&a, Permissions::from_mode(0o660)).unwrap();
        let holder = if name.ends_with("default") { directory.path() } else { &a };
        setxattr(holder, name, &list, XattrFlags::empty()).unwrap();
        encrypt_file(&a, &a, lock()).unwrap();
        assert_eq!(mode(&a), 0o600, "{name}");
    }
}

/// The nodes are only looked at, through `O_PATH`, so no device is opened.
#[test]
#[ignore = "make assure-ownership"]
fn a_block_device_is_known_under_any_name_and_is_synced() {
    let (directory, ..) = scene(b"");
    let node = |name, kind, minor| {
        let path = directory.path().join(name);
        mknodat(CWD, &path, kind, Mode::RUSR, makedev(240, minor)).unwrap();
        fs::File::from(rustix::fs::open(&path, OFlags::PATH, Mode::empty()).unwrap())
    };
    let output = Output::from_file(node("disk", FileType::BlockDevice, 0), "disk");
    assert!(output.check_apart_from(&node("same", FileType::BlockDevice, 0)).is_err());
    assert!(output.check_apart_from(&node("other", FileType::BlockDevice, 1)).is_ok());
    assert!(output.check_apart_from(&node("terminal", FileType::CharacterDevice, 0)).is_ok());
    // Such a descriptor cannot be synced, which shows that it was tried.
    assert!(output.commit().unwrap_err().to_string().starts_with("disk: Bad file descriptor"));
}
