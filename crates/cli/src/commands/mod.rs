//! One file for each kind of command.

mod convert;
mod inspect;
mod keys;
mod manual;
mod range;
mod single;
mod tree;
mod verify;

use crate::args::Command;
use crate::ends::Inlet;
use crate::failure::Result;

pub fn run(command: Command) -> Result {
    match command {
        Command::Keygen(args) => keys::generate(&args),
        Command::Recipient(args) => keys::print_recipients(&args),
        Command::Encrypt(args) => convert::encrypt(&args),
        Command::Decrypt(args) => convert::decrypt(&args),
        Command::Verify(args) => verify::run(&args),
        Command::Inspect { json, input } => {
            let inlet = Inlet::new(input.as_deref());
            inspect::print(inlet, json).map_err(|failure| failure.about(inlet.name()))
        }
        Command::Rekey(args) => convert::rekey(&args),
        Command::Completions { shell } => manual::print_completions(shell),
        Command::Man => manual::print_man_page(),
    }
}
