//! The command line. Its doc comments are the help text and the man page.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use chacha20blake3::{Algorithm, Recipient};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{ArgGroup, Args, Parser, ValueHint};

use crate::failure::{Failure, Result};
use crate::range::Range;
use crate::text::inert;

const EXAMPLES: &str = "\
Examples:
  ccb3 keygen -o my.key
  ccb3 encrypt -k my.key -o notes.ccb3 notes.txt
  ccb3 decrypt -k my.key notes.ccb3

Exit status: 0 for success, 1 for a failure, 2 for wrong usage.";

/// Encrypt files and pipes of any size with keys, passphrases or public keys
#[derive(Parser)]
#[command(name = "ccb3", bin_name = "ccb3", version, after_help = EXAMPLES)]
pub enum Command {
    /// Make a new key, or an identity
    Keygen {
        /// Make an identity (an X25519 secret key), and print its recipient
        #[arg(long)]
        identity: bool,
        /// The file to create. An existing file is never overwritten
        #[arg(short, long, value_name = "FILE")]
        output: PathBuf,
    },
    /// Print the recipient (the public key) of an identity
    Recipient {
        /// The identity file
        file: PathBuf,
    },
    /// Encrypt for any mix of keys, recipients and one passphrase
    Encrypt(Encrypt),
    /// Decrypt with keys, identities or a passphrase
    Decrypt(Decrypt),
    /// Authenticate a whole file without writing its plaintext
    Verify(Verify),
    /// Show what a file's header says, without a key and without authenticating it
    Inspect {
        /// Print one line of JSON
        #[arg(long)]
        json: bool,
        #[command(flatten)]
        source: Source,
    },
    /// Encrypt a file again for new keys, with no plaintext on disk
    Rekey(Rekey),
    /// Print a completion script for a shell
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
    /// Print the man page
    Man,
}

#[derive(Args)]
#[command(group = ArgGroup::new("lock").required(true).multiple(true)
    .args(["key", "passphrase", "passphrase_file", "recipient", "recipients_file"]))]
pub struct Encrypt {
    #[command(flatten)]
    pub secrets: Secrets,
    /// A public key, ccb3-recipient1... (repeatable)
    #[arg(short, long, value_hint = ValueHint::Other)]
    pub recipient: Vec<Recipient>,
    /// A file of public keys, one to a line (repeatable)
    #[arg(short = 'R', long, value_name = "FILE")]
    pub recipients_file: Vec<PathBuf>,
    /// The cipher [default: chacha20-blake3]
    #[arg(long, value_name = "NAME", value_parser = algorithms())]
    pub algorithm: Option<Algorithm>,
    #[command(flatten)]
    pub destination: Destination,
    #[command(flatten)]
    pub work: Work,
}

#[derive(Args)]
pub struct Decrypt {
    #[command(flatten)]
    pub opener: Opener,
    /// Only these bytes of the plaintext, counted from 0, with END excluded. Either may be left out
    #[arg(long, value_name = "START:END", value_hint = ValueHint::Other)]
    pub range: Option<Range>,
    #[command(flatten)]
    pub destination: Destination,
    #[command(flatten)]
    pub work: Work,
}

#[derive(Args)]
pub struct Verify {
    #[command(flatten)]
    pub opener: Opener,
    #[command(flatten)]
    pub work: Work,
}

#[derive(Args)]
#[command(group = ArgGroup::new("lock").required(true).multiple(true).args([
    "new_key", "new_passphrase", "new_passphrase_file", "new_recipient", "new_recipients_file",
]))]
pub struct Rekey {
    #[command(flatten)]
    pub opener: Opener,
    /// A key file for the result (repeatable)
    #[arg(long, value_name = "FILE")]
    pub new_key: Vec<PathBuf>,
    /// Ask on the terminal for a passphrase for the result
    #[arg(long, conflicts_with = "new_passphrase_file")]
    pub new_passphrase: bool,
    /// A passphrase file for the result
    #[arg(long, value_name = "FILE")]
    pub new_passphrase_file: Option<PathBuf>,
    /// A public key for the result (repeatable)
    #[arg(long, value_name = "RECIPIENT", value_hint = ValueHint::Other)]
    pub new_recipient: Vec<Recipient>,
    /// A file of public keys for the result (repeatable)
    #[arg(long, value_name = "FILE")]
    pub new_recipients_file: Vec<PathBuf>,
    /// Associated data for the result [default: that of --aad]
    #[arg(long, value_name = "TEXT", value_hint = ValueHint::Other)]
    pub new_aad: Option<OsString>,
    /// The cipher of the result [default: the file's own]
    #[arg(long, value_name = "NAME", value_parser = algorithms())]
    pub algorithm: Option<Algorithm>,
    #[command(flatten)]
    pub destination: Destination,
    #[command(flatten)]
    pub work: Work,
}

// What serves both to encrypt and to decrypt.
#[derive(Args)]
pub struct Secrets {
    /// A key file from `ccb3 keygen` (repeatable)
    #[arg(short, long, value_name = "FILE")]
    pub key: Vec<PathBuf>,
    /// Ask for a passphrase on the terminal
    #[arg(short, long, conflicts_with = "passphrase_file")]
    pub passphrase: bool,
    /// A file whose one line is the passphrase
    #[arg(long, value_name = "FILE")]
    pub passphrase_file: Option<PathBuf>,
    /// Associated data: text that is not stored, and must be the same to decrypt
    #[arg(long, value_name = "TEXT", value_hint = ValueHint::Other)]
    pub aad: Option<OsString>,
}

#[derive(Args)]
#[command(group = ArgGroup::new("unlock").required(true)
    .args(["key", "passphrase", "passphrase_file", "identity"]))]
pub struct Opener {
    #[command(flatten)]
    pub secrets: Secrets,
    /// An identity file from `ccb3 keygen --identity` (repeatable)
    #[arg(short, long, value_name = "FILE")]
    pub identity: Vec<PathBuf>,
}

#[derive(Args)]
pub struct Destination {
    /// The file to write [default: standard output]
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    /// Replace OUT if it exists
    #[arg(short, long)]
    pub force: bool,
}

#[derive(Args)]
pub struct Work {
    /// The most threads to use [default: the number of cores]
    #[arg(long, value_name = "N", value_hint = ValueHint::Other)]
    pub threads: Option<usize>,
    #[command(flatten)]
    pub source: Source,
}

#[derive(Args)]
pub struct Source {
    /// The file to read [default: standard input]
    #[arg(value_name = "IN")]
    input: Option<PathBuf>,
}

impl Source {
    /// `None` for standard input.
    pub fn path(&self) -> Option<&Path> {
        self.input.as_deref().filter(|path| path.as_os_str() != "-")
    }
}

impl Destination {
    /// `None` for standard output.
    pub fn path(&self) -> Option<&Path> {
        self.output.as_deref().filter(|path| path.as_os_str() != "-")
    }
}

fn algorithms() -> impl TypedValueParser<Value = Algorithm> {
    PossibleValuesParser::new(Algorithm::ALL.iter().map(|algorithm| algorithm.name()))
        .try_map(|name| name.parse::<Algorithm>())
}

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
