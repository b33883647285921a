//! Prompts, refusals and the progress bar.

use std::os::unix::process::ExitStatusExt;

use crate::interruption::end_with;
use crate::pty::Terminal;
use crate::sandbox::Sandbox;

#[test]
fn a_passphrase_is_asked_twice_to_encrypt_and_once_to_decrypt() {
    let sandbox = Sandbox::new();
    let mut terminal = Terminal::start(&sandbox, "sh -c 'cat plain | ccb3 encrypt -p -o out'");
    terminal.answer("New passphrase: ", "correct horse\r");
    terminal.answer("Repeat it: ", "correct horsx\x7fe\r");
    assert!(terminal.finish().success() && terminal.echoes());
    assert!(!terminal.screen().contains("horse"));
    sandbox.ok("ccb3 decrypt --passphrase-file pass out | cmp plain");

    let mut terminal = Terminal::start(&sandbox, "ccb3 rekey -p --new-passphrase -fo out out");
    terminal.answer("Passphrase: ", "correct horse\r");
    terminal.answer("New passphrase: ", "é\r");
    terminal.answer("Repeat it: ", "é\r");
    assert!(terminal.finish().success());

    let mut terminal = Terminal::start(&sandbox, "ccb3 decrypt --passphrase --range :4 out");
    terminal.answer("Passphrase: ", "e\u{301}\r");
    assert!(terminal.finish().success());
    terminal.expect("1\r\n2\r\n");
}

#[test]
fn the_prompt_and_a_file_give_the_same_passphrase_or_refusal() {
    let sandbox = Sandbox::new();
    for (text, is_good) in
        [(&b" a\tb "[..], true), (b"\x1b[A\xc3\xa9", true), (b"\xd0\xc1\xd2\xcf", false)]
    {
        std::fs::write(sandbox.path("pass"), text).unwrap();
        let mut terminal = Terminal::start(&sandbox, "ccb3 encrypt -p -fo out plain");
        terminal.answer("New passphrase: ", [text, b"\r"].concat());
        if is_good {
            terminal.answer("Repeat it: ", [text, "ж\x7f\r".as_bytes()].concat());
            assert!(terminal.finish().success());
            sandbox.ok("ccb3 verify --passphrase-file pass out");
        } else {
            assert_eq!(terminal.finish().code(), Some(1));
            terminal.expect("not UTF-8");
            sandbox.fails(1, "ccb3 encrypt --passphrase-file pass -fo out plain", "not UTF-8");
        }
    }
}

#[test]
fn a_passphrase_is_asked_only_for_files_that_have_one_and_only_once() {
    let sandbox = Sandbox::new();
    sandbox.ok(
        "mkdir tree; cp sealed tree/a.ccb3; ccb3 encrypt --passphrase-file pass -o words plain",
    );
    for arguments in [
        "decrypt sealed",
        "decrypt --range :1 sealed",
        "decrypt --recursive -o out tree",
        "verify sealed",
        "rekey --new-key key -o out sealed",
    ] {
        let mut terminal = Terminal::start(&sandbox, &format!("ccb3 {arguments} -p"));
        assert_eq!(terminal.finish().code(), Some(1), "{arguments}");
        terminal.expect("has no passphrase; it opens with a key");
    }
    let mut terminal = Terminal::start(&sandbox, "ccb3 verify -p words words");
    terminal.answer("Passphrase: ", "correct horse\r");
    assert!(terminal.finish().success());

    let mut terminal = Terminal::start(&sandbox, "ccb3 rekey -p --new-passphrase -o out words");
    terminal.answer("Passphrase: ", "wrong\r");
    assert_eq!(terminal.finish().code(), Some(1));
    terminal.expect("words: wrong passphrase");
}

#[test]
fn only_text_is_decrypted_to_a_terminal() {
    let sandbox = Sandbox::new();
    sandbox.ok(
        r"{ printf x; printf 'é%.0s' {1..150000}; echo $'\tend'; } | ccb3 encrypt -k key -o text
        printf 'a\e[2J' | ccb3 encrypt -k key -o escape; ccb3 encrypt -k key -o binary sealed",
    );
    let mut terminal = Terminal::start(&sandbox, "ccb3 decrypt -k key text");
    assert!(terminal.finish().success());
    assert!(terminal.screen() == format!("x{}\tend\r\n", "é".repeat(150_000)));
    for arguments in ["escape", "binary", "--range :9 binary", "-o /dev/tty binary"] {
        let mut terminal = Terminal::start(&sandbox, &format!("ccb3 decrypt -k key {arguments}"));
        assert_eq!(terminal.finish().code(), Some(2), "{arguments}");
        assert!(terminal.screen().starts_with("ccb3: error: the plaintext is binary"));
    }
}

#[test]
fn a_bad_answer_writes_nothing() {
    let sandbox = Sandbox::new();
    for (answers, message) in [
        (&["a\r", "b\r"][..], "differ"),
        (&["\r"], "must not be empty"),
        (&["\x04"], "no passphrase"),
    ] {
        let mut terminal = Terminal::start(&sandbox, "ccb3 encrypt -p -o out plain");
        for (prompt, keys) in ["New passphrase: ", "Repeat it: "].iter().zip(answers) {
            terminal.answer(prompt, keys);
        }
        assert_eq!(terminal.finish().code(), Some(1));
        terminal.expect(message);
        assert!(terminal.echoes() && !sandbox.path("out").exists());
    }
}

#[test]
fn a_wrong_path_is_reported_before_any_question() {
    let sandbox = Sandbox::new();
    for arguments in ["-o out missing", "-o sealed plain"] {
        let mut terminal = Terminal::start(&sandbox, &format!("ccb3 encrypt -p {arguments}"));
        assert_eq!(terminal.finish().code(), Some(1));
        assert!(!terminal.screen().contains("passphrase"));
    }
}

#[test]
fn the_echo_comes_back_after_ctrl_c_or_a_signal() {
    let sandbox = Sandbox::new();
    let mut terminal = Terminal::start(&sandbox, "ccb3 encrypt -p -o out plain");
    terminal.answer("New passphrase: ", "half\x03");
    assert_eq!(terminal.finish().signal(), Some(libc::SIGINT));
    assert!(terminal.echoes() && !sandbox.path("out").exists());

    sandbox.ok("ccb3 encrypt --passphrase-file pass -fo sealed plain");
    for signal in [libc::SIGINT, libc::SIGTERM] {
        let mut terminal = Terminal::start(&sandbox, "ccb3 decrypt -p sealed");
        terminal.answer("Passphrase: ", "half");
        end_with(&sandbox, &mut terminal.child, signal);
        assert!(terminal.echoes());
    }
}

#[test]
fn ciphertext_and_secrets_stay_off_the_terminal() {
    let sandbox = Sandbox::new();
    for arguments in [
        "encrypt -k key plain",
        "encrypt -k key -o /dev/tty plain",
        "rekey -k key --new-key key sealed",
        "decrypt -k key",
        "inspect",
        "keygen",
        "keygen --identity -o -",
        "encrypt --passphrase-file - -o out plain",
    ] {
        let mut terminal = Terminal::start(&sandbox, &format!("ccb3 {arguments}"));
        assert_eq!(terminal.finish().code(), Some(2), "{arguments}");
        terminal.expect("a terminal");
        assert!(!terminal.screen().contains("CCB3"));
    }
}

#[test]
fn a_long_job_shows_its_rate_and_time_left_until_ctrl_c() {
    let sandbox = Sandbox::new();
    sandbox.ok("truncate -s 1T large");
    for (input, text) in [("large", " left"), ("/dev/zero", "B/s")] {
        let command = format!("ccb3 encrypt -k key --threads 1 -o /dev/null {input}");
        let mut terminal = Terminal::start(&sandbox, &command);
        terminal.expect("B/s");
        terminal.expect(text);
        terminal.press("\x03");
        assert_eq!(terminal.finish().signal(), Some(libc::SIGINT));
    }
}
