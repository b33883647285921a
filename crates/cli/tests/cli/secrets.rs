//! Secrets from scripts.

use crate::sandbox::Sandbox;

#[test]
fn every_secret_can_come_from_standard_input_or_a_variable() {
    Sandbox::new().ok(r#"export K=$(<key) I=$(<id) P='correct horse'
        ccb3 encrypt --key-env K --passphrase-env P -R - -o out plain <id.pub
        ccb3 verify -k - out <key; cat id | ccb3 verify -i - out; ccb3 verify --passphrase-file - out <pass
        ccb3 verify --identity-env I out; ccb3 recipient <id | cmp id.pub
        ccb3 recipient --identity-env I | cmp id.pub
        ccb3 rekey -i id --new-key-env K --new-passphrase-env P -o new out 2>note
        ccb3 verify -k key new; ccb3 verify --passphrase-file pass new"#);
}

#[test]
fn a_missing_or_empty_variable_is_an_error_that_repeats_no_secret() {
    let sandbox = Sandbox::new();
    sandbox.fails(1, "ccb3 encrypt --key-env NO_KEY -o out plain", "NO_KEY is not set");
    sandbox.fails(
        1,
        "P= ccb3 encrypt --passphrase-env P -o out plain",
        "$P: passphrase must not be empty",
    );
    let message =
        sandbox.fails(1, "ccb3 encrypt --passphrase-env 'a horse' -o out plain", "not set");
    assert!(!message.contains("horse"));
}

#[test]
fn a_secret_shares_no_stream() {
    let sandbox = Sandbox::new();
    sandbox.ok("mkfifo fifo");
    for script in [
        "echo words | ccb3 encrypt --passphrase-file /dev/stdin -o out",
        "ccb3 encrypt --passphrase-file /dev/stdin -o out <pass",
        "cat key | ccb3 encrypt -k - -o out",
        "cat key | ccb3 encrypt -k - -o out /dev/fd/0",
        "cat id.pub | ccb3 encrypt -R - -o out -",
        "cat key | ccb3 encrypt -k /dev/fd/3 -o out 3<&0",
        "ccb3 encrypt -k fifo -o out fifo",
        "cat key sealed | ccb3 decrypt -k - -o out",
        "cat id | ccb3 verify -i - sealed -",
        "cat key | ccb3 rekey -k - --new-key - -o out sealed",
    ] {
        sandbox.fails(2, script, "one stream");
    }
}

#[test]
fn keygen_writes_to_standard_output() {
    let modes = Sandbox::new().ok(
        "umask 022; ccb3 keygen >a; ccb3 keygen -o - | ccb3 encrypt -k - -o out plain
        ccb3 encrypt -k a plain | ccb3 verify -k a >/dev/null
        ccb3 keygen --identity >b 2>note; grep -q $(ccb3 recipient b) note; stat -c %a a b",
    );
    assert_eq!(modes, "600\n600\n");
}

#[test]
fn force_spares_a_key_file_however_it_was_saved() {
    let sandbox = Sandbox::new();
    for save in [
        "iconv -t UTF-16",
        "iconv -t UTF-16BE",
        "iconv -t UTF-32",
        r"sed '1i# cl\xe9'",
        r"sed 's/^/\xef\xbb\xbf  /; s/$/\r/'",
        r"sed '1i# note' | tr '\n' '\r'",
        r"sed 's/^/{\\rtf1\\ansi /; s/$/}/'",
        "tr a-z A-Z",
        "sed 's/^/<html><p>/'",
    ] {
        for file in ["key", "id"] {
            sandbox.ok(&format!("cat {file} | {save} >saved"));
            sandbox.fails(1, "ccb3 encrypt -k key -fo saved plain", "never overwritten");
        }
    }
    sandbox.ok("printf 'AGE-PLUGIN-FIDO2-HMAC-1%040d' 0 | tr 0 Q >age-plugin-fido2-hmac-1.txt");
    sandbox.fails(1, "ccb3 encrypt -k key -fo age-plugin-* plain", "never overwritten");
    sandbox.fails(1, "ccb3 encrypt --passphrase-file - -fo pass plain <pass", "never overwritten");
}

/// Commit d73fe2c made this file from `пароль`, a tab and `1`, typed on a KOI8-R terminal.
#[test]
fn the_changelog_opens_a_file_from_the_lossy_prompt() {
    let sandbox = Sandbox::empty();
    std::fs::write(sandbox.path("old"), include_bytes!("koi8-prompt.ccb3")).unwrap();
    let script =
        r"printf '\xef\xbf\xbd\xef\xbf\xbd\xef\xbf\xbd1' | ccb3 decrypt --passphrase-file - old";
    assert_eq!(sandbox.ok(script), "hello\n");
}
