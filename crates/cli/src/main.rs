//! `ccb3` encrypts files and pipes. `docs/cli.md` is its manual.

mod args;
mod ends;
mod failure;
mod inspect;
mod keys;
mod manual;
mod os;
mod progress;
mod prompt;
mod range;
mod secrets;
mod text;
mod transform;

use std::process::ExitCode;

use args::Command;
use failure::Result;

fn main() -> ExitCode {
    os::prepare();
    let result = args::parse().and_then(run);
    // Everything has been dropped by now: temporary files are gone, and keys are wiped.
    os::end_if_signalled();
    result.map_or_else(|failure| failure.report(), |()| ExitCode::SUCCESS)
}

fn run(command: Command) -> Result {
    match command {
        Command::Keygen { identity, output } => keys::generate(identity, &output),
        Command::Recipient { file } => keys::print_recipient(&file),
        Command::Encrypt(args) => transform::encrypt(args),
        Command::Decrypt(args) => transform::decrypt(args),
        Command::Verify(args) => transform::verify(args),
        Command::Inspect { json, source } => inspect::print(&source, json),
        Command::Rekey(args) => transform::rekey(args),
        Command::Completions { shell } => manual::print_completions(shell),
        Command::Man => manual::print_man_page(),
    }
}
