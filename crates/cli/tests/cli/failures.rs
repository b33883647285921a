//! Each failure has its status, its message and a hint, and changes no file.

use crate::sandbox::Sandbox;

#[test]
fn wrong_usage_has_status_2() {
    let sandbox = Sandbox::new();
    for (arguments, message) in [
        ("", "Usage"),
        ("encrpyt", "encrypt"),
        ("encrypt plain", "required"),
        ("decrypt sealed", "required"),
        ("rekey -k key sealed", "--new-key"),
        ("decrypt -k key -i id sealed", "cannot be used with"),
        ("encrypt -p --passphrase-file pass plain", "cannot be used with"),
        ("encrypt -k key --algorithm des plain", "aes-256-gcm"),
        ("encrypt -k key --threads 0 plain", "between 1 and"),
        ("encrypt -r $(cut -c-50 id.pub) plain", "checksum"),
        ("decrypt -k key --range 5 sealed", "two byte offsets"),
        ("decrypt -k key --range 5:4 sealed", "less than START"),
        ("encrypt -r id.pub plain", "give it with -R"),
        ("rekey -k key --new-recipient id.pub sealed", "with --new-recipients-file"),
        ("decrypt --key-env A --identity-env B sealed", "cannot be used with"),
        ("decrypt -k key --passphrase-env B sealed", "cannot be used with"),
        ("encrypt -k key plain --exec true", "cannot be used with"),
        ("encrypt -k key --exec", "required"),
        ("decrypt -k key -o out sealed --exec cat", "cannot be used with"),
        ("encrypt -k key --recursive .", "--output"),
        ("encrypt -k key --recursive -o out plain", "not a directory"),
        ("rekey -k key --keep --new-key key --algorithm aes-256-gcm sealed", "cannot be used with"),
        ("completions cmd", "zsh"),
    ] {
        sandbox.fails(2, &format!("ccb3 {arguments}"), message);
    }
}

#[test]
fn failures_have_status_1() {
    let sandbox = Sandbox::new();
    sandbox.ok(r"ccb3 keygen -o other; head -c -1 sealed >cut; : >empty; echo old >old
        { head -c 8 sealed; printf '\2'; } >newer; { head -c 10 sealed; printf '\77'; } >huge
        cut -c-40 key >typo; for _ in {1..65}; do cat id.pub; done >crowd");
    for (arguments, message) in [
        ("decrypt -k key -fo old plain", "plain: not a chacha20blake3"),
        ("decrypt -k key -fo old newer", "version 2"),
        ("decrypt -k other -fo old sealed", "sealed: no key fits"),
        ("decrypt -k other --range :1 sealed", "sealed: no key fits"),
        ("decrypt -k other <sealed", "standard input: no key fits"),
        ("decrypt --passphrase-file pass sealed", "sealed: the file has no passphrase"),
        ("decrypt -i id -fo old sealed", "opens with a key"),
        ("decrypt -k key --aad x -fo old sealed", "wrong aad"),
        ("decrypt -k key -fo old cut", "cut short at byte"),
        ("rekey -k key --new-key other -fo cut cut", "cut short at byte"),
        ("verify -k key cut", "cut short at byte"),
        ("inspect huge", "huge: the header is damaged or past a limit"),
        ("inspect .", ".: is a directory"),
        ("inspect missing", "missing: No such file"),
        ("decrypt -k key --range 9999999: -o out sealed", "has 1288895 bytes"),
        ("decrypt -k key --range 9999999:9999999 sealed", "has 1288895 bytes"),
        ("decrypt -k key --range 0:9 sealed >>sealed", "overwrite the input"),
        ("decrypt -k key --range 1:2 <(cat sealed)", "not a pipe"),
        ("encrypt -k key -o old plain", "--force"),
        ("encrypt -k key -fo other plain", "never overwritten"),
        ("encrypt --passphrase-file pass -fo ./pass plain", "never overwritten"),
        ("encrypt -k key plain >>plain", "overwrite the input"),
        ("encrypt -k key -o out .", "tar"),
        ("encrypt -k key -o missing/out plain", "missing/out: No such file"),
        ("encrypt -k id -o out plain", "an identity decrypts"),
        ("encrypt -k typo -o out plain", "checksum"),
        ("encrypt -R crowd -o out plain", "at most 64"),
        ("encrypt --passphrase-file empty -o out plain", "must not be empty"),
        ("recipient key", "with -k"),
        ("keygen -o key", "never overwrites"),
        ("keygen --identity -o old", "never overwrites"),
    ] {
        sandbox.fails(1, &format!("ccb3 {arguments}"), message);
    }
    sandbox.fails(1, "setsid -w ccb3 encrypt -p -o out plain", "--passphrase-file");
}

#[test]
fn a_pasted_secret_is_refused_and_not_repeated() {
    let sandbox = Sandbox::new();
    for option in ["-k $(cat key)", "-r $(cat id)", "--key=$(tr a-z A-Z <key)"] {
        let message = sandbox.fails(2, &format!("ccb3 encrypt {option} plain"), "is a secret key");
        assert!(!message.to_lowercase().contains("ccb3-"), "{message}");
    }
    sandbox.ok("cp key ccb3-key1.txt; ccb3 verify -k ccb3-key1.txt sealed");
}

#[test]
fn names_in_messages_are_inert() {
    let sandbox = Sandbox::new();
    let (name, shown) = (r"$'é\e[2J\n\xe2\x80\xae\xff'", "é\\u{1b}[2J\\n\\u{202e}\u{fffd}");
    sandbox.fails(1, &format!("ccb3 inspect {name}"), shown);
    sandbox.fails(1, &format!("ccb3 verify -k {name} sealed"), shown);
    sandbox.fails(2, &format!("ccb3 inspect sealed {name}"), shown);
    let verdict = sandbox.ok(&format!("cp sealed {name}; ccb3 verify -k key {name}"));
    assert_eq!(verdict, format!("{shown}: OK\n"));
}

#[test]
fn a_full_disk_is_reported_and_spares_the_old_file() {
    let sandbox = Sandbox::new();
    for arguments in ["encrypt -k key -o /dev/full plain", "man >/dev/full", "--help >/dev/full"] {
        sandbox.fails(1, &format!("ccb3 {arguments}"), "No space left");
    }
    sandbox.fails(1, "ulimit -f 100; ccb3 decrypt -k key -fo sealed sealed", "make room");
}

#[test]
fn a_closed_pipe_ends_quietly_with_status_1() {
    let sandbox = Sandbox::new();
    for arguments in
        ["encrypt -k key plain", "decrypt -k key sealed", "decrypt -k key --range 1: sealed"]
    {
        assert_eq!(sandbox.ok(&format!("ccb3 {arguments} | true || echo $?")), "1\n");
    }
}
