//! Each command and option, used rightly.

use crate::sandbox::Sandbox;

#[test]
fn files_and_pipes_round_trip_around_chunk_boundaries() {
    Sandbox::new().ok("for size in 0 1 65535 65536 65537 1000000; do
        head -c $size plain >in
        ccb3 encrypt -k key -fo out in; ccb3 decrypt -k key -fo back out; cmp in back
        cat in | ccb3 encrypt -k key --threads 1 | ccb3 decrypt -k key --threads 5 -o - - | cmp in
    done");
}

#[test]
fn every_secret_of_a_mix_opens_the_file() {
    Sandbox::new().ok(r#"ccb3 keygen -o key2; ccb3 keygen -o other
        for n in 2 3 4; do ccb3 keygen --identity -o id$n >id$n.pub; done
        cat id3.pub id4.pub >team
        ccb3 encrypt -k key --key key2 --passphrase-file pass -r "$(ccb3 recipient id)" \
            --recipient "$(cat id2.pub)" -R team -o out plain
        for secret in '-k key' '-k other -k key2' '--passphrase-file pass' -i\ id{,2,3,4}; do
            ccb3 decrypt $secret out | cmp plain
        done
        ccb3 decrypt -k <(cat key) out | cmp plain"#);
}

#[test]
fn every_algorithm_is_used_when_named() {
    let sandbox = Sandbox::new();
    for algorithm in chacha20blake3::Algorithm::ALL {
        let name = algorithm.name();
        let header = sandbox.ok(&format!(
            "ccb3 encrypt -k key --algorithm {name} -fo out plain
            ccb3 decrypt -k key out | cmp plain; ccb3 inspect --json out"
        ));
        assert!(header.contains(&format!(r#""algorithm":"{name}""#)), "{header}");
    }
}

#[test]
fn aad_is_taken_as_bytes() {
    let sandbox = Sandbox::new();
    sandbox.ok(
        r"ccb3 encrypt -k key --aad $'\xff' -o out plain; ccb3 verify -k key --aad $'\xff' out",
    );
    sandbox.fails(1, r"ccb3 verify -k key --aad $'\xfe' out", "wrong aad");
}

#[test]
fn keys_and_plaintext_are_private() {
    let modes = Sandbox::new().ok("umask 022; ccb3 decrypt -k key -o a sealed
        ccb3 decrypt -k key --range :9 -o b sealed; ccb3 encrypt -k key -o c plain
        stat -c %a key id a b c");
    assert_eq!(modes, "600\n600\n600\n600\n644\n");
}

#[test]
fn a_file_can_replace_itself() {
    Sandbox::new().ok("cp plain a; ccb3 encrypt -k key --force -o a a; ccb3 verify -k key a
        ccb3 decrypt -k key --force -o a a; cmp plain a");
}

#[test]
fn fifos_and_devices_are_written_to_without_force() {
    Sandbox::new().ok("mkfifo fifo; ccb3 encrypt -k key -o fifo plain &
        ccb3 decrypt -k key fifo | cmp plain; wait $!; test -p fifo
        ccb3 decrypt -k key -o /dev/null sealed; test -c /dev/null");
}

#[test]
fn a_range_is_that_slice_of_the_plaintext() {
    let sandbox = Sandbox::new();
    let plain = String::from_utf8(sandbox.read("plain")).unwrap();
    let size = plain.len();
    for (range, expected) in [
        ("0:0", ""),
        ("9:9", ""),
        (":7", &plain[..7]),
        ("65535:65537", &plain[65535..65537]),
        ("70000:", &plain[70000..]),
        (":", &plain),
        ("1000000:99999999999", &plain[1_000_000..]),
        (&format!("{size}:"), ""),
    ] {
        assert!(
            sandbox.ok(&format!("ccb3 decrypt -k key --range {range} sealed")) == expected,
            "{range}"
        );
    }
    assert_eq!(
        sandbox.ok("truncate -s 200000 sealed; ccb3 decrypt -k key --range 2:4 <sealed"),
        "2\n"
    );
    sandbox.fails(1, "ccb3 decrypt -k key --range 2: -o out sealed", "cut short");
}

#[test]
fn rekey_replaces_the_keys_and_keeps_the_rest() {
    let sandbox = Sandbox::new();
    sandbox.ok(r#"ccb3 keygen -o new; ccb3 keygen --identity -o id2 >id2.pub
        ccb3 encrypt -k key --aad a --algorithm aes-256-gcm -o out plain
        ccb3 rekey -k key --aad a --new-key new --new-recipient "$(cat id.pub)" \
            --new-recipients-file id2.pub --new-passphrase-file pass -fo out out 2>note
        grep "dropped 1 key slot;" note
        for secret in '-k new' '-i id' '-i id2' '--passphrase-file pass'; do
            ccb3 decrypt $secret --aad a out | cmp plain
        done
        ccb3 inspect out | grep aes-256-gcm
        ccb3 rekey -i id --aad a --new-aad b --algorithm aes-128-gcm --new-key key <out >again 2>note
        grep "dropped 4 key slots;" note
        ccb3 decrypt -k key --aad b again | cmp plain; ccb3 inspect again | grep aes-128-gcm"#);
    sandbox.fails(1, "ccb3 verify -k key --aad a out", "no key fits");
}

#[test]
fn rekey_keep_adds_keys_and_encrypts_afresh() {
    let sandbox = Sandbox::new();
    sandbox.ok(r#"ccb3 keygen -o new; ccb3 encrypt -R id.pub --passphrase-file pass -o team plain
        ccb3 rekey -i id --keep --new-key new <team >more 2>note; grep 'kept 2.*cannot revoke' note
        for secret in '-k new' '-i id' '--passphrase-file pass'; do
            ccb3 decrypt $secret more | cmp plain
        done
        for _ in {1..63}; do cat id.pub; done >crowd"#);
    let [old, new] = ["team", "more"].map(|name| sandbox.read(name));
    assert_eq!(old[..43], new[..43]);
    assert_ne!(old[old.len() - 64..old.len() - 32], new[new.len() - 64..new.len() - 32]);
    for (option, message) in [
        ("--new-passphrase-file pass", "has a passphrase already"),
        ("--new-passphrase", "has a passphrase already"),
        ("--new-recipients-file crowd", "got 65"),
    ] {
        sandbox.fails(1, &format!("ccb3 rekey -i id --keep {option} -fo team team"), message);
    }
}

#[test]
fn verify_names_each_file_and_goes_on_after_a_bad_one() {
    let sandbox = Sandbox::new();
    sandbox.ok(r#"head -c -1 sealed >cut; cp sealed $'a"\\\e'"#);
    let script = "ccb3 verify -k key cut missing sealed 2>&1 | grep -v hint: || echo $?";
    let expected = "ccb3: error: cut: the file is damaged or cut short at byte 1245957
ccb3: error: missing: No such file or directory (os error 2)
sealed: OK
ccb3: error: 2 of 3 failed
1
";
    assert_eq!(sandbox.ok(script), expected);
    let expected = r#"{"file":"plain","ok":false,"error":"not a chacha20blake3 encrypted file"}
{"file":"a\"\\\u001b","ok":true,"error":null}
{"file":"-","ok":true,"error":null}
1
"#;
    assert_eq!(sandbox.ok("ccb3 verify -k key --json plain a* - <sealed || echo $?"), expected);
}

#[test]
fn help_fits_80_columns() {
    let help = Sandbox::empty().ok("ccb3 --help
        for command in keygen recipient encrypt decrypt verify inspect rekey; do ccb3 $command --help; done");
    help.lines().for_each(|line| assert!(line.len() <= 80, "{line}"));
}

#[test]
fn inspect_reads_files_and_pipes_alike() {
    let sandbox = Sandbox::new();
    sandbox.ok("printf hello | ccb3 encrypt -k key --passphrase-file pass -R id.pub -o out");
    let json = concat!(
        r#"{"format":"ccb3","version":1,"armor":false,"algorithm":"chacha20-blake3","#,
        r#""chunk_size":65536,"file_size":434,"plaintext_size":5,"post_quantum":false,"#,
        r#""slots":[{"kind":"key"},{"kind":"passphrase","memory_kib":65536,"passes":3,"lanes":4},"#,
        r#"{"kind":"recipient","type":"X25519"}]}"#,
        "\n"
    );
    assert_eq!(sandbox.ok("ccb3 inspect --json out"), json);
    assert_eq!(sandbox.ok("cat out | ccb3 inspect --json"), json);
    assert_eq!(sandbox.ok(r#"cp out $'"\e\n'; ccb3 inspect --json $'"\e\n'"#), json);
    assert!(sandbox.ok("head -c 400 out | ccb3 inspect --json").contains(r#"_size":null"#));
}

#[test]
fn more_than_4_gib_go_through_a_pipe() {
    let size = (4u64 << 30) + 70_000;
    Sandbox::new().ok(&format!(
        "truncate -s {size} large; seq 9999 >>large
        ccb3 encrypt -k key large | ccb3 decrypt -k key | cmp large"
    ));
}

#[test]
fn help_completions_and_the_man_page_cover_the_options() {
    let sandbox = Sandbox::empty();
    assert_eq!(sandbox.ok("ccb3 --version"), format!("ccb3 {}\n", chacha20blake3::VERSION));
    for shell in ["bash", "elvish", "fish", "powershell", "zsh"] {
        assert!(sandbox.ok(&format!("ccb3 completions {shell}")).contains("new-recipient"));
    }
    let offered = sandbox.ok(r#"source <(ccb3 completions bash); set +eu
        COMP_WORDS=(ccb3 decrypt --ra) COMP_CWORD=2; _ccb3 ccb3 --ra decrypt; echo "${COMPREPLY[@]}""#);
    assert_eq!(offered, "--range\n");
    let page = sandbox.ok("ccb3 man");
    assert!(page.contains(".TH ccb3 1") && page.contains(r"\-\-new\-recipient"), "{page}");
}
