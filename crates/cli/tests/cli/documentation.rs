//! The examples of the README, `docs/reference/cli.md` and `docs/guides/age.md`.

use crate::sandbox::Sandbox;

fn page(name: &str) -> String {
    std::fs::read_to_string(format!("{}/../../{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

#[test]
fn the_examples_print_what_they_show() {
    check_examples(&page("README.md"));
    check_examples(&page("docs/reference/cli.md"));
    check_examples(&page("docs/guides/age.md"));
}

/// In a `console` block, a line that starts with `$ ` is a command, and the rest is what it prints.
fn check_examples(manual: &str) {
    let (sandbox, mut count) = (Sandbox::empty(), 0);
    for block in manual.split("```console").skip(1) {
        for example in block.split_once("\n```").unwrap().0.split("\n$ ").skip(1) {
            let (command, shown) = example.split_once('\n').unwrap_or((example, ""));
            let output = sandbox.run(&format!("exec 2>&1; {command}"));
            assert_eq!(String::from_utf8_lossy(&output.stdout).trim_end(), shown, "{command}");
            assert_eq!(output.status.success(), !shown.contains("error:"), "{command}");
            count += 1;
        }
    }
    assert_eq!(count, manual.matches("\n$ ").count());
    assert!(count > 0);
}

#[test]
fn every_option_is_in_the_manual() {
    let options = Sandbox::empty()
        .ok("for command in keygen recipient encrypt decrypt verify inspect rekey; do
        ccb3 $command --help; done | grep -oE -- '--[a-z-]+' | grep -vx -- --help");
    let manual = page("docs/reference/cli.md");
    options.lines().for_each(|option| assert!(manual.contains(option), "{option}"));
}
