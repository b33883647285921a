//! age's format, armor and post-quantum keys. `make test-interop` tries them with age itself.

use crate::pty::Terminal;
use crate::sandbox::Sandbox;

fn sandbox() -> Sandbox {
    Sandbox::new().with_more_keys()
}

#[test]
fn every_reading_command_recognises_each_format_and_its_armor() {
    let sandbox = sandbox();
    for (options, start) in [
        ("", "CCB3"),
        ("--format age", "age-encryption.org/v1\n"),
        ("-a", "-----BEGIN CCB3 ENCRYPTED FILE-----\n"),
        ("--format age --armor", "-----BEGIN AGE ENCRYPTED FILE-----\n"),
    ] {
        sandbox.ok(&format!(
            "for id in id pq ssh; do
                ccb3 encrypt {options} -R $id.pub -fo out --exec cat plain
                ccb3 decrypt -i $id <out | cmp plain; ccb3 decrypt -i $id out --exec cmp plain
                ccb3 verify -i $id out
            done
            test $(ccb3 decrypt -i ssh --range 70000:70005 out | tr '\\n' .) = 8.135"
        ));
        let file = sandbox.read("out");
        assert!(file.windows(start.len()).take(2).any(|at| at == start.as_bytes()), "{options}");
        sandbox.ok("head -c -40 out >cut");
        sandbox.fails(1, "ccb3 decrypt -i ssh -o back cut", "cut: the ");
    }
}

#[test]
fn a_range_of_armor_is_that_of_the_binary_file() {
    let sandbox = Sandbox::new();
    sandbox.ok("ccb3 encrypt -k key -a -o text plain
        for range in 0:0 :7 65535:65537 70000: 1288895: 1288895:1288895 1000000:99999999999; do
            ccb3 decrypt -k key --range $range sealed >part
            ccb3 decrypt -k key --range $range text | cmp part
        done");
    for range in ["1288896:", "9999999:9999999"] {
        let script = format!("ccb3 decrypt -k key --range {range} -o out text");
        sandbox.fails(1, &script, "has 1288895 bytes");
    }
}

#[test]
fn rekey_changes_the_format_and_the_armor_only_when_told() {
    let sandbox = sandbox();
    let mut opener = "-k key";
    for (options, format, armor) in [
        ("--format age", "age", false),
        ("-a", "age", true),
        ("", "age", true),
        ("--format ccb3", "ccb3", true),
        ("--keep --no-armor", "ccb3", false),
    ] {
        let json = sandbox.ok(&format!(
            "ccb3 rekey {opener} --new-recipients-file pq.pub {options} -fo sealed sealed 2>note
            ccb3 decrypt -i pq sealed | cmp plain; ccb3 inspect --json sealed"
        ));
        let expected = format!(r#"{{"format":"{format}","version":1,"armor":{armor},"#);
        assert!(json.starts_with(&expected), "{options}: {json}");
        opener = "-i pq";
    }
}

#[test]
fn an_age_file_can_be_rekeyed_for_more_recipients_than_ours() {
    Sandbox::new().ok("for _ in {1..65}; do cat id.pub; done >crowd
        ccb3 encrypt --format age -R id.pub plain | ccb3 rekey -i id --new-recipients-file crowd -o out 2>note
        test $(ccb3 inspect out | grep -c X25519) = 65");
}

#[test]
fn keys_are_spelled_for_the_format_that_is_named() {
    let starts =
        Sandbox::empty().ok("for options in '' --pq '--format age' '--pq --format age'; do
            ccb3 keygen --identity $options -o id >pub; ccb3 recipient id | cmp pub
            ccb3 recipient --format age id | cat id pub - | sed 's/1[^1]*$//' | xargs; rm id
        done");
    let expected = "ccb3-identity ccb3-recipient age
ccb3-identity-pq ccb3-recipient-pq age1pq
AGE-SECRET-KEY- age age
AGE-SECRET-KEY-PQ- age1pq age1pq
";
    assert_eq!(starts, expected);
}

#[test]
fn inspect_names_the_slots_and_says_whether_they_are_post_quantum() {
    let sandbox = sandbox();
    sandbox.ok(r#"ccb3 encrypt -k key -R pq.pub -o mixed plain
        ccb3 encrypt --format age -R pq.pub plain | sed '1a-> "odd\\ x\n' >odd"#);
    for (file, end) in [
        ("mixed", r#"true,"slots":[{"kind":"key"},{"kind":"recipient","type":"mlkem768x25519"}]}"#),
        (
            "x25519.txt.age",
            r#"null,"post_quantum":true,"slots":[{"kind":"passphrase","scrypt_log_n"#,
        ),
        ("odd", r#""post_quantum":null,"slots":[{"kind":"unknown","type":"_odd_"},"#),
        ("classical.age", r#""post_quantum":false"#),
        ("classical.age", r#"{"kind":"recipient","type":"ssh-ed25519"}"#),
    ] {
        let json = sandbox.ok(&format!("ccb3 inspect --json {file}"));
        assert!(json.contains(end), "{json}");
    }
    assert!(sandbox.ok("ccb3 inspect pq.age").contains("the file is armored"));
}

/// None of these has a terminal, so a question would give another error.
#[test]
fn what_cannot_work_is_refused_with_a_hint_before_any_question() {
    let sandbox = sandbox();
    sandbox.ok(r"ccb3 encrypt --format age -R id.pub -o a.age plain
        ccb3 encrypt -k key --aad x -o bound plain; mkdir tree; cp a.age tree
        echo 'ssh-rsa AAAAB3NzaC1yc2E ann' | cat ssh.pub - >rsa.pub
        echo AGE-PLUGIN-YUBIKEY-1QQQQQQ >plugin; sed '1a-> ssh-rsa x\n' a.age >rsa.age");
    for (arguments, message) in [
        ("encrypt --format age -k key -o out plain", "encrypt to a recipient"),
        ("encrypt --format age -p --aad x -o out plain", "leave out --aad"),
        ("encrypt --format age -p --algorithm aegis-256 -o out plain", "no algorithm other"),
        ("encrypt --format age -p -R id.pub -o out plain", "no passphrase beside"),
        ("encrypt -p -R pq.pub -R ssh.pub -o out plain", "--identity --pq"),
        ("encrypt -R rsa.pub -o out plain", "line 2 has a key of type ssh-rsa"),
        ("decrypt -i plugin a.age", "runs no plugins"),
        ("decrypt -i pq rsa.age", "open it with age"),
        ("decrypt -i id --aad x a.age", "a.age: aad was given"),
        ("decrypt -i pq.age sealed", "goes last"),
        ("rekey -i id --new-key key --new-passphrase -o out a.age", "--format ccb3"),
        ("rekey -i id --new-key key --new-passphrase --recursive -o out tree", "--format ccb3"),
        ("rekey -k key --aad x --format age --new-passphrase -o out bound", "--new-aad ''"),
        ("rekey -i id --keep --new-recipients-file pq.pub -o out a.age", "protects nothing"),
    ] {
        sandbox.fails(1, &format!("setsid -w ccb3 {arguments}"), message);
    }
    for (arguments, message) in [
        ("keygen --pq", "--identity"),
        ("keygen --format age", "--identity"),
        ("encrypt --format pgp -k key plain", "ccb3, age"),
        ("encrypt -r $(cat ssh.pub)", "quotation marks"),
        ("encrypt -r 'ssh-rsa AAAA' plain", "ssh-keygen -t ed25519"),
        ("encrypt -r age1yubikey1qqqq plain", "runs no plugins"),
        ("decrypt -i \"$(cat x25519.txt)\" a.age", "is a secret key"),
        ("decrypt -i $(cat pq) a.age", "is a secret key"),
        ("decrypt --identity=\"$(cat ssh)\" a.age", "is a secret key"),
        ("rekey -i id --keep --format ccb3 --new-key key a.age", "cannot be used with"),
    ] {
        sandbox.fails(2, &format!("ccb3 {arguments}"), message);
    }
}

#[test]
fn the_files_of_a_tree_are_named_for_their_format() {
    let names = Sandbox::new().ok("mkdir in; cp plain in/a.txt
        ccb3 encrypt -R id.pub --format age -a --recursive -o 1 in
        ccb3 rekey -i id --new-recipients-file id.pub --recursive -o 2 1 2>note
        ccb3 rekey -i id --new-recipients-file id.pub --format ccb3 --recursive -o 3 2 2>note
        cp 2/a.txt.age 3/b.age; ccb3 decrypt -i id --recursive -o 4 3
        cmp plain 4/a.txt; cmp plain 4/b; echo [1-4]/*");
    assert_eq!(names, "1/a.txt.age 2/a.txt.age 3/a.txt.ccb3 3/b.age 4/a.txt 4/b\n");
}

#[test]
fn two_files_of_a_tree_never_become_one() {
    let sandbox = Sandbox::new();
    sandbox.ok("mkdir in; echo first | ccb3 encrypt -R id.pub --format age -o in/a.age
        echo second | ccb3 encrypt -R id.pub -o in/a.ccb3");
    for command in ["decrypt", "rekey --new-key key --format ccb3"] {
        let output = sandbox.run(&format!("ccb3 {command} -i id --recursive -fo out in"));
        assert_eq!(output.status.code(), Some(1));
        assert!(String::from_utf8_lossy(&output.stderr).contains("in/a.ccb3: another file also"));
    }
    assert_eq!(sandbox.ok("cat out/a; ccb3 decrypt -k key out/a.ccb3"), "first\nfirst\n");
}

#[test]
fn armor_goes_to_a_terminal_in_one_piece() {
    let sandbox = Sandbox::new();
    sandbox.ok("echo hello | ccb3 encrypt -k key -a -o text");
    for (arguments, typed) in [
        ("encrypt -k key -a", "hello\r\n"),
        ("encrypt -k key -a --exec echo hello", ""),
        ("rekey -k key --new-key key text", ""),
    ] {
        let mut terminal = Terminal::start(&sandbox, &format!("sh -c 'ccb3 {arguments} 2>note'"));
        if !typed.is_empty() {
            // By now it would have shown a header that it did not hold back.
            std::thread::sleep(std::time::Duration::from_millis(200));
            terminal.press("hello\r\x04");
        }
        assert!(terminal.finish().success(), "{arguments}");
        terminal.expect("-----END CCB3 ENCRYPTED FILE-----\r\n");
        std::fs::write(sandbox.path("copied"), terminal.screen().strip_prefix(typed).unwrap())
            .unwrap();
        assert_eq!(sandbox.ok("ccb3 decrypt -k key copied"), "hello\n");
    }
}
