//! What happens on the file system.
#![cfg(unix)]

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use chacha20blake3::Identity;
use chacha20blake3::file::*;
use tempfile::TempDir;

use super::*;

/// A directory in which `a` holds `content`, and `b` does not exist.
pub fn scene(content: &[u8]) -> (TempDir, PathBuf, PathBuf) {
    let directory = TempDir::new().unwrap();
    let (a, b) = (directory.path().join("a"), directory.path().join("b"));
    fs::write(&a, content).unwrap();
    (directory, a, b)
}

pub fn mode(path: &Path) -> u32 {
    path.metadata().unwrap().permissions().mode() & 0o7777
}

fn entries(directory: &TempDir) -> usize {
    directory.path().read_dir().unwrap().count()
}

#[test]
fn source_and_destination_may_be_the_same_file() {
    let (directory, a, _) = scene(&text(300_000));
    encrypt_file(&a, &a, lock()).unwrap();
    assert!(opens(&unlock(), &fs::read(&a).unwrap()) == text(300_000));
    decrypt_file(&a, &a, unlock()).unwrap();
    assert!(fs::read(&a).unwrap() == text(300_000));
    assert_eq!(entries(&directory), 1);
}

#[test]
fn a_failed_or_cancelled_job_leaves_the_destination_as_it_was() {
    let file = write(&lock(), &text(300_000));
    let (directory, a, b) = scene(&file[..file.len() - 1]);
    assert!(decrypt_file(&a, &b, unlock()).is_err() && !b.exists());
    fs::write(&b, "old").unwrap();
    assert!(decrypt_file(&a, &b, unlock()).is_err());
    assert!(decrypt_file(&a, &b, Unlock::new().key(&[1; 32])).is_err());

    assert!(FileJob::open(Task::Encrypt(lock()), &a, &b).unwrap().commit().is_err());
    let mut job = FileJob::open(Task::Encrypt(lock()), &a, &b).unwrap();
    while !job.advance().unwrap() {}
    assert_eq!((job.done(), job.total()), (file.len() as u64 - 1, Some(file.len() as u64 - 1)));
    drop(job);
    assert_eq!((fs::read(&b).unwrap(), entries(&directory)), (b"old".to_vec(), 2));
}

#[test]
fn plaintext_is_private_and_a_replaced_file_is_never_opened_up() {
    let (_directory, a, b) = scene(b"text");
    encrypt_file(&a, &b, lock()).unwrap();
    assert_eq!(mode(&b), mode(&a));
    fs::remove_file(&a).unwrap();
    decrypt_file(&b, &a, unlock()).unwrap();
    assert_eq!(mode(&a), 0o600);
    for old in [0o600, 0o640, 0o4644] {
        fs::set_permissions(&b, Permissions::from_mode(old)).unwrap();
        encrypt_file(&a, &b, lock()).unwrap();
        assert_eq!(mode(&b), old & if cfg!(target_os = "linux") { 0o777 } else { 0o700 });
        decrypt_file(&b, &b, unlock()).unwrap();
        assert_eq!(mode(&b), 0o600);
    }
}

#[test]
fn a_symlink_is_followed_even_to_a_new_file() {
    let (directory, a, b) = scene(b"text");
    symlink("c", &b).unwrap();
    for _ in 0..2 {
        encrypt_file(&a, &b, lock()).unwrap();
        assert!(b.is_symlink());
        assert_eq!(opens(&unlock(), &fs::read(directory.path().join("c")).unwrap()), b"text");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_fifo_is_used_not_replaced_and_a_job_never_blocks_on_it() {
    use std::os::unix::fs::FileTypeExt;
    let (directory, a, fifo) = scene(&text(3 << 20));
    rustix::fs::mkfifoat(rustix::fs::CWD, &fifo, rustix::fs::Mode::RWXU).unwrap();
    let out = directory.path().join("out");
    let mut encrypt = FileJob::open(Task::Encrypt(lock()), &a, &fifo).unwrap();
    assert!(!encrypt.advance().unwrap());
    let mut decrypt = FileJob::open(Task::Decrypt(unlock()), &fifo, &out).unwrap();
    assert!(!decrypt.advance().unwrap());
    while !encrypt.advance().unwrap() {
        assert!(!decrypt.advance().unwrap());
    }
    encrypt.commit().unwrap();
    decrypt.run().unwrap();
    assert!(fs::read(out).unwrap() == text(3 << 20));
    assert!(fifo.metadata().unwrap().file_type().is_fifo());
}

#[test]
#[cfg(target_os = "linux")]
fn io_errors_name_their_path() {
    let (directory, a, b) = scene(b"text");
    let message = |from: &Path, to: &Path| encrypt_file(from, to, lock()).unwrap_err().to_string();
    assert!(message(&a, "/dev/full".as_ref()).starts_with("/dev/full: No space left"));
    assert!(message(&b, &a).starts_with(&format!("{}: No such file", b.display())));
    assert!(message(&a, &b.join("c")).starts_with(&format!("{}/c: No such file", b.display())));
    assert!(message(&a, directory.path()).contains("Is a directory"));
    assert!(message(directory.path(), &b).contains("Is a directory"));
    assert_eq!(entries(&directory), 1);
}

#[test]
fn a_source_may_shrink_or_grow_after_it_is_opened() {
    for len in [10, 900_000] {
        let (_directory, a, b) = scene(&text(300_000));
        let job = FileJob::open(Task::Encrypt(lock()), &a, &b).unwrap();
        fs::write(&a, text(len)).unwrap();
        job.run().unwrap();
        assert!(opens(&unlock(), &fs::read(&b).unwrap()) == text(len));
    }
}

#[test]
fn appending_to_the_source_is_refused() {
    let (_directory, a, _) = scene(b"text");
    let output = Output::from_file(fs::File::options().append(true).open(&a).unwrap(), "output");
    assert!(FileJob::new(Task::Encrypt(lock()), Input::open(&a).unwrap(), output).is_err());
}

#[test]
fn a_file_that_appears_in_mid_run_is_kept() {
    let (_directory, _, b) = scene(b"");
    let output = Output::create(&b, Access::Private, Existing::Keep).unwrap();
    fs::write(&b, "theirs").unwrap();
    assert!(output.commit().is_err());
    assert_eq!(fs::read(&b).unwrap(), b"theirs");
}

#[test]
fn a_key_file_is_private_and_never_overwritten() {
    let (directory, a, key) = scene(b"text");
    let (identity, path) = (Identity::generate().unwrap(), directory.path().join("identity"));
    save_key(&key, KEY).and_then(|()| identity.save(&path)).unwrap();
    for path in [&key, &path] {
        assert_eq!(mode(path), 0o600);
        assert!(save_key(path, &[1; 32]).is_err() && identity.save(path).is_err());
        assert!(encrypt_file(&a, path, lock()).unwrap_err().to_string().contains("is a key file"));
    }
    assert_eq!(&*load_key(&key).unwrap(), KEY);
    assert_eq!(Identity::load(&path).unwrap().recipient(), identity.recipient());
    assert!(load_key(&path).unwrap_err().to_string().contains("line 1 is a secret identity"));
}

#[test]
fn passphrase_and_recipient_files_are_read_as_people_save_them() {
    let passphrase =
        |saved: &[u8]| load_passphrase(&scene(saved).1).map_err(|error| error.to_string());
    for saved in [" a #b ", " a #b \n", "\u{feff} a #b \r\n", " a #b \r\n\r\n"] {
        assert_eq!(*passphrase(saved.as_bytes()).unwrap(), " a #b ");
    }
    assert!(passphrase(b"\r\n").unwrap_err().ends_with("must not be empty"));
    assert!(passphrase(b"a\n\nb").unwrap_err().ends_with("line 3 has more text"));
    assert!(passphrase(b"\xff\xfea\0").unwrap_err().ends_with("not UTF-8 text"));
    assert!(load_key("/dev/zero").unwrap_err().to_string().contains("longer than"));

    let [a, b] = [(); 2].map(|()| Identity::generate().unwrap().recipient());
    let (_directory, path, _) =
        scene(format!("\u{feff}# team\r\n{a} # Ann\r\n\r\n {b}").as_bytes());
    assert_eq!(load_recipients(path).unwrap(), [a, b]);
}

#[test]
fn a_key_is_protected_among_other_lines_and_when_saved_in_mid_run() {
    let (_directory, a, b) = scene(b"text");
    let mut job = FileJob::open(Task::Encrypt(lock()), &a, &b).unwrap();
    while !job.advance().unwrap() {}
    let key = chacha20blake3::encode_key(KEY).unwrap();
    let saved = [b"notes\r\n ", key.as_bytes(), b" # caf\xe9\r\n"].concat();
    fs::write(&b, &saved).unwrap();
    assert!(job.commit().is_err() && encrypt_file(&a, &b, lock()).is_err());
    assert_eq!(fs::read(&b).unwrap(), saved);
    assert!(save_key("/dev/null", KEY).is_err());
}

#[test]
fn an_ssh_key_is_protected_but_a_configuration_file_that_holds_one_is_replaced() {
    let (_directory, a, b) = scene(b"text");
    let key = str::from_utf8(age_sample!("ssh")).unwrap();
    let settings = format!("deploy_key: |\n  {}", key.replace('\n', "\n  "));
    for (old, is_replaced) in
        [(key.into(), false), (format!("\u{feff}# mine\r\n\r\n{key}"), false), (settings, true)]
    {
        fs::write(&b, old).unwrap();
        assert_eq!(encrypt_file(&a, &b, lock()).is_ok(), is_replaced);
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_descriptor_s_path_is_appended_to_and_not_replaced() {
    use std::os::fd::AsRawFd;
    let (directory, a, b) = scene(&write(&lock(), b"new"));
    fs::write(&b, "old ").unwrap();
    let file = fs::File::open(&b).unwrap();
    fs::remove_file(&b).unwrap();
    decrypt_file(&a, format!("/proc/self/fd/{}", file.as_raw_fd()), unlock()).unwrap();
    assert_eq!(
        (std::io::read_to_string(file).unwrap().as_str(), entries(&directory)),
        ("old new", 1)
    );
}

#[test]
#[cfg(target_os = "linux")]
fn a_job_returns_from_a_trickling_source_and_a_stalled_sink() {
    use std::os::fd::OwnedFd;
    let (source, mut feeder) = std::io::pipe().unwrap();
    let (_drain, sink) = std::io::pipe().unwrap();
    let sink = || Output::from_file(OwnedFd::from(sink.try_clone().unwrap()).into(), "sink");

    let trickle = std::thread::spawn(move || {
        (0..CHUNK)
            .take_while(|_| {
                std::thread::sleep(std::time::Duration::from_millis(2));
                feeder.write_all(b"x").is_ok()
            })
            .count()
    });
    let source = Input::from_file(OwnedFd::from(source).into(), "source").unwrap();
    assert!(!FileJob::new(Task::Encrypt(lock()), source, sink()).unwrap().advance().unwrap());
    assert!(trickle.join().unwrap() < CHUNK);

    let mut job =
        FileJob::new(Task::Encrypt(lock()), Input::open("/dev/zero").unwrap(), sink()).unwrap();
    (0..5).for_each(|_| assert!(!job.advance().unwrap()));
}

#[test]
fn a_writer_on_a_path_keeps_its_order_and_a_forked_child_cannot_disturb_it() {
    let (_directory, _, b) = scene(b"");
    let plaintext = text(3 << 20);
    crate::with_threads(2, || {
        let mut output = Some(Output::create(&b, Access::Ordinary, Existing::Keep).unwrap());
        let file = write(&lock(), &plaintext);
        file.chunks(70_001).for_each(|piece| output.as_mut().unwrap().write_all(piece).unwrap());
        assert!(crate::process::holds_in_child(|| {
            let mut output = output.take().unwrap();
            output.write_all(b"x").is_err() && output.commit().is_err()
        }));
        output.unwrap().commit().unwrap();
    });
    assert!(opens(&unlock(), &fs::read(&b).unwrap()) == plaintext);
}

#[test]
#[cfg(target_os = "linux")]
fn an_unfinished_file_has_no_name_and_debug_shows_none_of_it() {
    let (directory, _, b) = scene(b"");
    let mut output = Output::create(&b, Access::Private, Existing::Keep).unwrap();
    output.write_all(b"text").unwrap();
    assert!(format!("{output:?}").contains("WriteBehind { .. }"));
    output.flush().unwrap();
    assert_eq!(entries(&directory), 1);
}

#[test]
fn a_loop_of_symlinks_is_an_error() {
    let (_directory, a, b) = scene(b"text");
    symlink("b", &b).unwrap();
    assert!(encrypt_file(&a, &b, lock()).is_err() && b.is_symlink());
}

#[test]
fn a_write_protected_file_is_replaced_only_by_one_who_could_write_to_it() {
    let (_directory, a, _) = scene(b"text");
    fs::set_permissions(&a, Permissions::from_mode(0o400)).unwrap();
    let is_root = fs::File::options().write(true).open(&a).is_ok();
    assert_eq!(encrypt_file(&a, &a, lock()).is_ok(), is_root);
}

#[test]
fn a_key_file_ends_at_one_mebibyte() {
    let mut saved = format!("{}\n#", *chacha20blake3::encode_key(KEY).unwrap()).into_bytes();
    for (len, is_key_file) in [(1 << 20, true), ((1 << 20) + 1, false)] {
        saved.resize(len, b'#');
        let (_directory, a, _) = scene(&saved);
        assert_eq!(load_key(&a).is_ok(), is_key_file);
        assert_eq!(Output::create(&a, Access::Private, Existing::Replace).is_err(), is_key_file);
    }
}

#[test]
fn an_input_s_size_is_what_it_has_left() {
    let (_directory, a, _) = scene(b"some text");
    let mut file = fs::File::open(a).unwrap();
    file.read_exact(&mut [0; 5]).unwrap();
    assert_eq!(Input::from_file(file, "a").unwrap().size(), Some(4));
}

#[test]
fn a_socket_is_an_error_and_not_a_fifo_to_wait_for() {
    let (_directory, _, b) = scene(b"");
    let _listener = std::os::unix::net::UnixListener::bind(&b).unwrap();
    assert!(Output::create(&b, Access::Private, Existing::Replace).is_err());
}

#[test]
#[cfg(target_os = "linux")]
fn an_output_holds_back_little_and_lets_go_of_its_file() {
    let (directory, _, b) = scene(b"");
    // The length of the unnamed file, once for each descriptor. The thread has one of its own.
    let lengths = || -> Vec<_> {
        (fs::read_dir("/proc/self/fd").unwrap().flatten().map(|entry| entry.path()))
            .filter(|link| link.read_link().is_ok_and(|file| file.starts_with(&directory)))
            .map(|link| link.metadata().unwrap().len())
            .collect()
    };
    for threads in [1, 2] {
        crate::with_threads(threads, || {
            let mut output = Output::create(&b, Access::Private, Existing::Keep).unwrap();
            output.write_all(&[1; 1000]).and_then(|()| output.write_all(&[1; 1000])).unwrap();
            assert_eq!(lengths(), [0]);
            (0..99).for_each(|_| output.write_all(&[1; 70_000]).unwrap());
            assert!(lengths()[0] >= 5_000_000);
            output.flush().unwrap();
            assert_eq!(lengths(), [6_932_000]);
            output.write_all(&vec![1; 3 << 20]).unwrap();
            drop(output);
            assert_eq!(lengths(), []);
        });
    }
}

#[test]
fn an_output_s_last_byte_does_not_overtake_the_run_that_its_thread_has() {
    let (_directory, _, b) = scene(b"");
    let bytes = text((512 << 10) + 1);
    crate::with_threads(2, || {
        for _ in 0..5 {
            let mut output = Output::create(&b, Access::Private, Existing::Replace).unwrap();
            output.write_all(&bytes).unwrap();
            output.commit().unwrap();
            assert!(fs::read(&b).unwrap() == bytes);
        }
    });
}

#[test]
fn a_writer_commits_its_output() {
    let (_directory, _, b) = scene(b"");
    let output = Output::create(&b, Access::Ordinary, Existing::Keep).unwrap();
    let mut writer = chacha20blake3::file::Writer::new(output, &lock()).unwrap();
    writer.write_all(b"text").unwrap();
    assert!(!b.exists());
    writer.finish().unwrap();
    assert_eq!(opens(&unlock(), &fs::read(b).unwrap()), b"text");
}

#[test]
fn a_key_in_place_of_a_path_is_not_repeated() {
    let text = chacha20blake3::encode_key(KEY).unwrap();
    let binary = "\u{1}".repeat(32);
    for key in [&**text, &hex::encode(KEY), &format!("{}=", "A".repeat(43)), &binary] {
        let message = load_key(key).unwrap_err().to_string();
        assert!(message.contains("a key itself") && !message.contains(key), "{message}");
    }
    assert!(chacha20blake3::file::save_key(&*text, KEY).is_err() && !fs::exists(&*text).unwrap());
}
