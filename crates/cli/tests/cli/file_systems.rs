//! File systems and directories that lack something.

use crate::sandbox::Sandbox;

#[test]
fn the_plainest_file_system_takes_new_files_and_keys() {
    let sandbox = Sandbox::new().with_plain_file_system();
    sandbox.ok("! ./plain-fs ln plain link 2>/dev/null || false
        ./plain-fs ccb3 keygen -o new; ./plain-fs ccb3 encrypt -k new -o out plain
        ./plain-fs ccb3 decrypt -k new -fo out out; cmp plain out; test -z \"$(find . -name '.ccb3*')\"");
    sandbox.fails(1, "./plain-fs ccb3 keygen -o new", "never overwrites");
}

#[test]
fn an_ancestor_of_the_working_directory_need_not_be_searchable() {
    // Root can search anything until it gives up its capabilities.
    Sandbox::new().ok("mkdir -p a/b/in; cp key plain a/b; cp plain a/b/in; cd a/b
        as=; if ((EUID == 0)); then as='setpriv --bounding-set -all --inh-caps -all'; fi
        trap 'chmod 700 ..' EXIT; chmod 0 ..; if $as test -e $PWD; then false; fi
        $as ccb3 encrypt -k key -o out plain; $as ccb3 decrypt -k key -fo out out; cmp plain out
        $as ccb3 encrypt -k key --recursive -o tree in; $as ccb3 verify -k key tree/plain.ccb3
        echo words >pass; $as ccb3 encrypt --passphrase-file pass -fo out plain; ln -s in link
        ($as ccb3 encrypt -k key --recursive -o link/new in 2>&1 || true) | grep inside");
}

#[test]
fn a_leased_file_is_waited_for() {
    let holder = "import fcntl, signal, subprocess, sys
file = open(sys.argv[1], 'r+')
signal.signal(signal.SIGIO, lambda *_: fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_UNLCK))
fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_WRLCK)
sys.exit(subprocess.call(sys.argv[2:]))";
    Sandbox::new().ok(&format!(
        "for file in key plain sealed; do
            python3 -c \"{holder}\" $file ccb3 encrypt -k key -fo sealed plain
        done"
    ));
}

#[test]
fn the_next_run_removes_the_copy_that_a_kill_has_left() {
    let sandbox = Sandbox::new();
    // The first 8 bytes of the BLAKE3 hash of `plain`.
    sandbox.ok("cp plain .ccb3-d79b5f7ee0e69d01; flock .ccb3-* ccb3 decrypt -k key -fo plain sealed; test -e .ccb3-*
        ccb3 decrypt -k key -fo plain sealed; test ! -e .ccb3-*");
}
