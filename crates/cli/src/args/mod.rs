//! The command line. Its doc comments are the help text and the man page.

mod commands;
mod options;
mod values;

use chacha20blake3::contains_secret_key;
use clap::Parser;

use crate::failure::{Failure, Result};
use crate::text::inert;
pub use commands::{Command, Decrypt, Encrypt, Keygen, Rekey, ShowRecipient, Verify};
pub use options::{Destination, IdentityPassphrase, KeyOptions, Opener, Threads};
pub use values::Range;

pub fn parse() -> Result<Command> {
    let words = || std::env::args_os().map(|word| word.to_string_lossy().into_owned());
    // This comes first, or a message could repeat a pasted key.
    if words().any(|word| contains_secret_key(word.as_bytes())) {
        return Err(Failure::usage(
            "an argument is a secret key, which other users and your shell's history can see",
            "give the name of a key file with -k or -i, or a public key with -r",
        ));
    }
    Command::try_parse().map_err(|error| {
        // clap repeats arguments in its messages without escaping control codes. So parse again with
        // escaped arguments, and show that error.
        Failure::Arguments(
            Command::try_parse_from(words().map(|word| inert(&word))).err().unwrap_or(error),
        )
    })
}
