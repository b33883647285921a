//! The command line. Its doc comments are the help text and the man page.

mod commands;
mod options;
mod values;

use clap::Parser;

use crate::failure::{Failure, Result};
use crate::text::inert;
pub use commands::{Command, Decrypt, Encrypt, Rekey, Verify};
pub use options::{Destination, KeyOptions, Opener, Threads};
pub use values::Range;

pub fn parse() -> Result<Command> {
    let words = || std::env::args_os().map(|word| word.to_string_lossy().into_owned());
    if words().any(|word| holds_secret(&word)) {
        return Err(Failure::usage(
            "an argument is a secret key, which other users and your shell's history can see",
            "give the name of a key file with -k or -i, or a public key with -r",
        ));
    }
    Command::try_parse().map_err(|error| {
        // clap quotes arguments as they are, so the message comes from a parse of inert ones.
        Failure::Arguments(
            Command::try_parse_from(words().map(|word| inert(&word))).err().unwrap_or(error),
        )
    })
}

/// Catches a pasted key before a message can repeat it. A name like `ccb3-key1.txt` is too short.
fn holds_secret(word: &str) -> bool {
    let word = word.to_ascii_lowercase();
    ["ccb3-key1", "ccb3-identity1"]
        .iter()
        .flat_map(|prefix| word.split(prefix).skip(1))
        .any(|rest| rest.bytes().take_while(u8::is_ascii_alphanumeric).count() >= 24)
}
