//! `--exec`.

use crate::sandbox::Sandbox;

#[test]
fn the_words_after_exec_go_to_the_program_as_they_are() {
    let printed =
        Sandbox::new().ok("ccb3 encrypt -k key -o out --exec printf '%s|' -k --help '$HOME; a' --
        env --ignore-signal=CHLD ccb3 decrypt -k key out --exec cat -u
        ccb3 encrypt -k key --exec cat <plain | ccb3 decrypt -k key --exec cmp plain -
        ccb3 encrypt -k key --exec true | ccb3 decrypt -k key --exec cmp /dev/null -");
    assert_eq!(printed, "-k|--help|$HOME; a|--|");
}

#[test]
fn a_failed_producer_leaves_the_old_file_and_no_whole_stream() {
    let sandbox = Sandbox::new();
    for (program, message) in [
        ("sh -c 'cat plain; exit 3'", "sh failed (exit status: 3)"),
        ("sh -c 'cat plain; kill -9 $$'", "signal: 9"),
        ("sh -c 'cat plain; exec >&-; sleep 0.2; false'", "failed"),
        ("false", "failed"),
        ("'cat plain'", "cannot run cat plain"),
    ] {
        sandbox.fails(1, &format!("ccb3 encrypt -k key -fo sealed --exec {program}"), message);
        let script = format!("ccb3 encrypt -k key --exec {program} >part; true");
        sandbox.run(&script);
        assert_eq!(sandbox.run("ccb3 verify -k key part").status.code(), Some(1), "{program}");
    }
}

#[test]
fn nothing_runs_if_the_job_cannot_begin() {
    let sandbox = Sandbox::new();
    sandbox.fails(1, "ccb3 encrypt -k key -o sealed --exec touch ran", "--force");
    sandbox.fails(1, "ccb3 decrypt -i id sealed --exec touch ran", "no key fits");
}

#[test]
fn no_part_of_a_consumer_sees_the_end_of_a_damaged_file() {
    let sandbox = Sandbox::new();
    sandbox.ok("seq 2000000 | ccb3 encrypt -k key | head -c -1 >cut");
    for script in [
        "cat >/dev/null; touch end",
        "exec 3<&0; (cat <&3 | (cat >/dev/null; touch end)) &",
        "cat | (cat >/dev/null; touch end)",
        "trap '' TERM; (cat | sh -c \"cat >/dev/null; touch end\"); true",
    ] {
        let script = script.replace('\'', "\"");
        sandbox.fails(
            1,
            &format!("ccb3 decrypt -k key cut --exec sh -c '{script}'"),
            "cut: the file is damaged",
        );
    }
}

#[test]
fn a_consumer_that_fails_or_stops_early_is_a_failure() {
    let sandbox = Sandbox::new();
    sandbox.fails(
        1,
        "ccb3 decrypt -k key sealed --exec sh -c 'cat >/dev/null; exit 4'",
        "status: 4",
    );
    sandbox.fails(1, "ccb3 decrypt -k key sealed --exec false", "status: 1");
    sandbox.fails(1, "ccb3 decrypt -k key sealed --exec true", "before it had read all");
    let script = "echo short | ccb3 encrypt -k key | ccb3 decrypt -k key --exec sleep 0.1";
    sandbox.fails(1, script, "before it had read all");
}

#[test]
fn the_program_gets_no_secret_and_none_of_our_settings() {
    let sandbox = Sandbox::new();
    sandbox.ok(r#"export K=$(<key) P=words I=$(<id) KEPT=1; ulimit -Sc hard
        state='echo $K$P$KEPT; ulimit -c; grep -E "^Sig(Ign|Blk)" /proc/self/status | cut -c18-; cat'
        ccb3 encrypt --key-env K --passphrase-env P -R id.pub -o out --exec sh -c "$state"
        K= P= sh -c "$state" >expected; ccb3 decrypt -k key out | cmp expected
        test "$(ccb3 decrypt --identity-env I out --exec sh -c 'cat >/dev/null; echo $I$KEPT')" = 1"#);
    sandbox.fails(1, "ccb3 encrypt -k /dev/stdin -o new --exec cat <key", "cat failed");
}
