//! `ccb3` encrypts files and pipes. `docs/reference/cli.md` is its manual.

mod args;
mod commands;
mod ends;
mod failure;
mod hints;
mod os;
mod progress;
mod secrets;
mod signals;
mod stdio;
mod text;

use std::process::ExitCode;

use failure::Failure;

fn main() -> ExitCode {
    os::prepare();
    let result = match args::parse().and_then(commands::run) {
        Err(Failure::Arguments(help)) if !help.use_stderr() => stdio::print(help.to_string()),
        result => result,
    };
    // Everything has been dropped by now: temporary files are gone, and keys are wiped.
    os::end_if_signalled();
    result.map_or_else(|failure| failure.report(), |()| ExitCode::SUCCESS)
}
