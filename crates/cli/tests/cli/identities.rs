//! Files of identities and of recipients, and identities that are locked with a passphrase.

use crate::pty::Terminal;
use crate::sandbox::Sandbox;

/// Adds `for-ssh`, `for-id` and `for-pq`, which are age files.
fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new().with_more_keys();
    sandbox
        .ok("for id in ssh id pq; do ccb3 encrypt --format age -R $id.pub -o for-$id plain; done");
    sandbox
}

#[test]
fn a_file_may_hold_several_identities() {
    sandbox().ok("cat id x25519.txt pq >all; ccb3 verify -i all for-id for-pq classical.age
        ccb3 recipient x25519.txt | cat id.pub - pq.pub | cmp <(ccb3 recipient all)");
}

#[test]
fn an_ssh_key_is_read_as_editors_and_configuration_files_leave_it() {
    sandbox().ok(r#"for edit in 's/$/  /' 's/^/    /' 's/$/\r/' G '1i# for the backups'; do
        sed "$edit" ssh | ccb3 verify -i - for-ssh
    done
    sed 's/$/ /' ssh-locked | ccb3 verify -i - --identity-passphrase-file pass for-ssh"#);
}

#[test]
fn authorized_keys_is_a_file_of_recipients() {
    sandbox().ok(
        r#"{ echo '# team'; echo "no-pty,command=\"echo hi\" $(<ssh.pub)"; } >authorized_keys
        ccb3 encrypt -R authorized_keys plain | ccb3 verify -i ssh
        ccb3 encrypt -r "$(<ssh.pub)" plain | ccb3 verify -i ssh"#,
    );
}

#[test]
fn a_script_can_give_the_passphrase_of_an_identity() {
    let sandbox = sandbox();
    sandbox.ok(r#"export P='correct horse'; ccb3 encrypt --passphrase-file pass -o id-locked id
        ccb3 verify -i id-locked -i ssh-locked --identity-passphrase-file pass for-id for-ssh
        ccb3 recipient --identity-passphrase-env P x25519.txt.age | cmp <(ccb3 recipient x25519.txt)
        ccb3 decrypt -i id-locked --identity-passphrase-env P for-id --exec sh -c 'test -z "$P" && cat'
        head -c -1 id-locked >cut"#);
    for (arguments, message) in [
        ("-i ssh-locked for-ssh", "--identity-passphrase-file"),
        (
            "-i id-locked --identity-passphrase-file key for-id",
            "error: id-locked: wrong passphrase",
        ),
        ("-i cut --identity-passphrase-file pass for-id", "error: cut: the file is damaged"),
        ("-i id-locked --identity-passphrase-file pass -fo pass for-id", "never overwritten"),
        ("-i id-locked --identity-passphrase-file pass -fo id-locked for-id", "never overwritten"),
    ] {
        sandbox.fails(1, &format!("setsid -w ccb3 decrypt {arguments}"), message);
    }
    sandbox.fails(2, "ccb3 verify -k key --identity-passphrase-file pass sealed", "cannot be used");
}

/// Without a terminal, a question would fail.
#[test]
fn a_locked_identity_is_not_asked_for_in_vain() {
    let sandbox = sandbox();
    sandbox.ok("setsid -w ccb3 verify -i x25519.txt.age -i ssh-locked -i id for-id
        ccb3 encrypt -R pq.pub -o ours plain; mkdir tree; cp for-id tree/a.age
        echo 'ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIFhmZmZmZmZmZmZmZmZmZmZmZmZmZmZmZmZmZmZmZmZm' |
            ccb3 encrypt --format age -R - -o for-another plain");
    for arguments in [
        "-i ssh-locked for-id",
        "-i ssh-locked for-another",
        "-i ssh-locked -i id ours",
        "-i ssh-locked --recursive -o out tree",
        "-i x25519.txt.age sealed",
    ] {
        sandbox.fails(1, &format!("setsid -w ccb3 decrypt {arguments}"), "no key fits");
    }
}

#[test]
fn a_locked_identity_is_asked_for_once() {
    let sandbox = sandbox();
    sandbox.ok("mkdir tree; cp for-id tree/a.age; cp for-ssh tree/b.age
        ccb3 encrypt -R ssh.pub -o tree/c.ccb3 plain");
    for arguments in [
        "verify -i ssh-locked for-ssh tree/c.ccb3",
        "decrypt -i ssh-locked -i id --recursive -o back tree",
        "decrypt -i ssh-locked --range :4 tree/c.ccb3",
        "recipient ssh-locked",
    ] {
        let mut terminal = Terminal::start(&sandbox, &format!("ccb3 {arguments}"));
        terminal.answer("Passphrase for ssh-locked: ", "correct horse\r");
        assert!(terminal.finish().success() && terminal.echoes(), "{arguments}");
        assert_eq!(terminal.screen().matches("Passphrase").count(), 1);
    }
    sandbox.ok("for name in a b c; do cmp plain back/$name; done");
}
