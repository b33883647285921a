//! `--recursive`.

use crate::pty::Terminal;
use crate::sandbox::Sandbox;

fn with_tree() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.ok(
        r"mkdir -p in/a/b in/empty in/d.ccb3; cp plain in/a/b/large.tar.gz; cp sealed in/s.ccb3
        for n in {1..100}; do echo $n >in/a/$n; done; : >in/.hidden; echo odd >in/$'\xff \n.'",
    );
    sandbox
}

#[test]
fn a_tree_comes_back_as_it_was() {
    let sandbox = with_tree();
    let modes = sandbox.ok("umask 022; chmod 700 in/a; ccb3 encrypt -k key --recursive -o enc in
        ccb3 decrypt -k key enc/a/b/large.tar.gz.ccb3 | cmp plain; ln -s enc link
        ccb3 rekey -k key --keep --new-recipients-file id.pub --recursive -o more link 2>note
        grep -q 'kept 104 key slots' note
        ccb3 decrypt -i id --recursive --threads 1 -o back/ more/; diff -r in back
        stat -c %a enc enc/a back back/a/1");
    assert_eq!(modes, "755\n700\n700\n600\n");
}

#[test]
fn a_passphrase_is_stretched_with_one_salt_for_all() {
    let sandbox = with_tree();
    sandbox.ok("ccb3 encrypt --passphrase-file pass --recursive -o enc in
        echo apart | tee in/apart | ccb3 encrypt --passphrase-file pass -o enc/apart.ccb3
        ccb3 decrypt --passphrase-file pass --recursive -o back enc; diff -r in back");
    let [a, b, apart] =
        ["a/1", "a/2", "apart"].map(|name| sandbox.read(&format!("enc/{name}.ccb3")));
    let (file_salt, argon2_salt) = (11..43, 45..61);
    assert_eq!(a[argon2_salt.clone()], b[argon2_salt.clone()]);
    assert_ne!(a[argon2_salt.clone()], apart[argon2_salt]);
    assert_ne!(a[file_salt.clone()], b[file_salt]);
}

#[test]
fn symlinks_and_special_files_are_reported_and_not_followed() {
    let printed = Sandbox::new().ok(
        "mkdir in; cp plain in; ln -s .. in/up; ln -s ../key in/link; mkfifo in/fifo
        ccb3 encrypt -k key --recursive -o enc in 2>&1; ls -A enc; echo hello >enc/README
        ccb3 decrypt -k key --recursive -o back enc 2>&1; ls -A back",
    );
    let expected = "ccb3: skipped: in/fifo: not a regular file
ccb3: skipped: in/link: a symlink
ccb3: skipped: in/up: a symlink
plain.ccb3
ccb3: skipped: enc/README: not an encrypted file
plain
";
    assert_eq!(printed, expected);
}

#[test]
fn a_bad_file_does_not_stop_the_rest() {
    let sandbox = with_tree();
    sandbox.ok("ccb3 encrypt -k key --recursive -o enc in; truncate -s -1 enc/a/7.ccb3
        cp sealed enc/unnamed; mkdir -p back/a elsewhere; echo old >back/a/8
        ln -s ../../elsewhere back/a/b; ln -s ../../elsewhere/9 back/a/9");
    let output = sandbox.run("ccb3 decrypt -k key --recursive -o back enc");
    let errors = String::from_utf8(output.stderr).unwrap();
    assert_eq!(output.status.code(), Some(1));
    for message in [
        "enc/a/7.ccb3: the file is damaged",
        "back/a/8: File exists",
        "back/a/9 exists, and is not a regular file",
        "back/a/b exists, and is not a directory",
        "enc/unnamed: it is encrypted",
        "6 of 106 failed",
    ] {
        assert!(errors.contains(message), "{message}\n{errors}");
    }
    assert_eq!(
        sandbox.ok("ls elsewhere; ls back/a | wc -l; cat back/a/{8,100}"),
        "100\nold\n100\n"
    );
    sandbox.run("ccb3 decrypt -k key --recursive -fo back enc");
    assert_eq!(sandbox.ok("ls elsewhere; cat back/a/8"), "8\n");
}

#[test]
fn an_output_inside_the_input_is_refused() {
    let sandbox = with_tree();
    sandbox.ok("ln -s in/a link; mkdir in/in");
    for output in ["in", "in/new", "link/new", "missing/../in/new", "./in/a/..", "."] {
        let script = format!("ccb3 encrypt -k key --recursive -fo {output} in");
        sandbox.fails(2, &script, "inside the input");
    }
}

#[test]
fn a_symlink_that_appears_after_the_walk_is_not_followed() {
    let sandbox = Sandbox::new();
    sandbox.ok("mkdir -p in/d; touch in/a in/b in/d/key");
    let mut terminal = Terminal::start(&sandbox, "ccb3 encrypt -p --recursive -o enc in");
    terminal.answer("New passphrase: ", "words\r");
    sandbox.ok("ln -sf ../key in/a; mv plain in/b; mv in/d away; ln -s .. in/d");
    terminal.answer("Repeat it: ", "words\r");
    assert_eq!(terminal.finish().code(), Some(1));
    assert_eq!(sandbox.ok("find enc -type f"), "enc/b.ccb3\n");
}

#[test]
fn dropped_slots_are_counted_even_if_a_file_fails_and_descriptors_are_few() {
    with_tree().ok("ulimit -n 32; ccb3 encrypt -k key -R id.pub --recursive -o enc in
        truncate -s -1 enc/a/7.ccb3
        ccb3 rekey -k key --new-key key --recursive -o new enc 2>note || true
        grep 'dropped 206' note; grep '1 of 104 failed' note");
}

#[test]
fn rekey_asks_once_for_the_old_passphrase_and_for_a_new_one_only_if_that_fits() {
    let sandbox = Sandbox::new();
    sandbox
        .ok("mkdir in; touch in/{a,b}; ccb3 encrypt --passphrase-file pass --recursive -o enc in");
    let command = "ccb3 rekey -p --new-passphrase --recursive -o new enc";
    let mut terminal = Terminal::start(&sandbox, command);
    terminal.answer("Passphrase: ", "wrong\r");
    assert_eq!(terminal.finish().code(), Some(1));
    terminal.expect("enc/a.ccb3: wrong passphrase");

    let mut terminal = Terminal::start(&sandbox, command);
    terminal.answer("Passphrase: ", "correct horse\r");
    terminal.answer("New passphrase: ", "words\r");
    terminal.answer("Repeat it: ", "words\r");
    assert!(terminal.finish().success());
    sandbox.ok("echo words | ccb3 verify --passphrase-file - new/{a,b}.ccb3");
}
