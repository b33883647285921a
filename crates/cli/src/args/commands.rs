//! The commands, and the options of each.

use std::ffi::OsString;
use std::path::PathBuf;

use chacha20blake3::file::Format;
use chacha20blake3::{Algorithm, Recipient};
use clap::{ArgGroup, Args, Parser, ValueHint};

use super::options::{Destination, IdentityPassphrase, KeyOptions, Opener, Threads};
use super::values::{Range, algorithms, formats, recipients};

const EXAMPLES: &str = "\
Examples:
  ccb3 keygen -o my.key
  ccb3 encrypt -k my.key -o notes.ccb3 notes.txt
  ccb3 decrypt -k my.key notes.ccb3
  ccb3 encrypt -k my.key -f -o night.ccb3 --exec pg_dump shop
  ccb3 encrypt --format age -R ~/.ssh/id_ed25519.pub -o notes.age notes.txt

Exit status: 0 for success, 1 for a failure, 2 for wrong usage.";

/// Encrypt files and pipes of any size with keys, passphrases or public keys
#[derive(Parser)]
#[command(name = "ccb3", bin_name = "ccb3", version, after_help = EXAMPLES, max_term_width = 80)]
pub enum Command {
    /// Make a new key, or an identity
    Keygen(Keygen),
    /// Print the recipient (the public key) of each identity in a file
    Recipient(ShowRecipient),
    /// Encrypt for any mix of keys, recipients and one passphrase
    #[command(override_usage = "ccb3 encrypt <-k FILE|-p|-r RECIPIENT|...> [OPTIONS] [IN]")]
    Encrypt(Encrypt),
    /// Decrypt with keys, identities or a passphrase
    #[command(override_usage = "ccb3 decrypt <-k FILE|-p|-i FILE|...> [OPTIONS] [IN]")]
    Decrypt(Decrypt),
    /// Authenticate whole files without writing their plaintext
    #[command(override_usage = "ccb3 verify <-k FILE|-p|-i FILE|...> [OPTIONS] [FILE]...")]
    Verify(Verify),
    /// Show what a file's header says, without a key and without authenticating it
    Inspect {
        /// Print one line of JSON
        #[arg(long)]
        json: bool,
        /// The file to read [default: standard input]
        #[arg(value_name = "IN")]
        input: Option<PathBuf>,
    },
    /// Encrypt a file again for new keys, with no plaintext on disk
    #[command(
        override_usage = "ccb3 rekey <-k FILE|-p|-i FILE|...> <--new-key FILE|...> [OPTIONS] [IN]"
    )]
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
pub struct Keygen {
    /// Make an identity (the secret key of a pair), and print its recipient
    #[arg(long)]
    pub identity: bool,
    /// Make a post-quantum identity: ML-KEM-768 with X25519, in place of X25519 alone
    #[arg(long, requires = "identity")]
    pub pq: bool,
    /// How to spell the identity. ccb3 reads both spellings, and age only its own [default: ccb3]
    #[arg(long, value_name = "NAME", value_parser = formats(), requires = "identity")]
    pub format: Option<Format>,
    /// The file to create, which must not exist [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
}

#[derive(Args)]
pub struct ShowRecipient {
    /// The identity file [default: standard input]
    pub file: Option<PathBuf>,
    /// An environment variable that holds the identity
    #[arg(long, value_name = "NAME", value_hint = ValueHint::Other, conflicts_with = "file")]
    pub identity_env: Option<OsString>,
    #[command(flatten)]
    pub identity_passphrase: IdentityPassphrase,
    /// How to spell the recipient [default: as the identity is spelled]
    #[arg(long, value_name = "NAME", value_parser = formats())]
    pub format: Option<Format>,
}

#[derive(Args)]
#[command(group = ArgGroup::new("lock").required(true).multiple(true).args([
    "key", "key_env", "passphrase", "passphrase_file", "passphrase_env", "recipient", "recipients_file",
]))]
pub struct Encrypt {
    #[command(flatten)]
    pub keys: KeyOptions,
    /// A public key: ccb3-recipient1..., age1... or "ssh-ed25519 ..." (repeatable)
    #[arg(short, long, value_hint = ValueHint::Other, value_parser = recipients("-R"))]
    pub recipient: Vec<Recipient>,
    /// A file of public keys, one to a line, such as authorized_keys (repeatable)
    #[arg(short = 'R', long, value_name = "FILE")]
    pub recipients_file: Vec<PathBuf>,
    /// The format to write [default: ccb3]
    #[arg(long, value_name = "NAME", value_parser = formats())]
    pub format: Option<Format>,
    /// Write text: lines of Base64
    #[arg(short, long)]
    pub armor: bool,
    /// The cipher [default: chacha20-blake3]
    #[arg(long, value_name = "NAME", value_parser = algorithms())]
    pub algorithm: Option<Algorithm>,
    #[command(flatten)]
    pub destination: Destination,
    #[command(flatten)]
    pub threads: Threads,
    /// Encrypt what this command prints, and finish the file only if it succeeds. It comes last
    #[arg(long, value_name = "COMMAND", num_args = 1.., allow_hyphen_values = true)]
    #[arg(conflicts_with_all = ["input", "recursive"])]
    pub exec: Vec<OsString>,
    /// The file to read [default: standard input]
    #[arg(value_name = "IN")]
    pub input: Option<PathBuf>,
}

#[derive(Args)]
pub struct Decrypt {
    #[command(flatten)]
    pub opener: Opener,
    /// Only these bytes of the plaintext, counted from 0, with END excluded. Either may be left out
    #[arg(long, value_name = "START:END", value_hint = ValueHint::Other)]
    #[arg(conflicts_with = "recursive")]
    pub range: Option<Range>,
    #[command(flatten)]
    pub destination: Destination,
    #[command(flatten)]
    pub threads: Threads,
    /// Feed the plaintext to this command, and kill it if the file is damaged. It comes last
    #[arg(long, value_name = "COMMAND", num_args = 1.., allow_hyphen_values = true)]
    #[arg(conflicts_with_all = ["output", "range", "recursive"])]
    pub exec: Vec<OsString>,
    /// The file to read [default: standard input]
    #[arg(value_name = "IN")]
    pub input: Option<PathBuf>,
}

#[derive(Args)]
pub struct Verify {
    #[command(flatten)]
    pub opener: Opener,
    /// Print a line of JSON for each file
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub threads: Threads,
    /// The files to check [default: standard input]
    #[arg(value_name = "FILE")]
    pub inputs: Vec<PathBuf>,
}

#[derive(Args)]
#[command(group = ArgGroup::new("lock").required(true).multiple(true).args([
    "new_key", "new_key_env", "new_passphrase", "new_passphrase_file", "new_passphrase_env",
    "new_recipient", "new_recipients_file",
]))]
pub struct Rekey {
    #[command(flatten)]
    pub opener: Opener,
    /// A key file for the result (repeatable)
    #[arg(long, value_name = "FILE")]
    pub new_key: Vec<PathBuf>,
    /// An environment variable with a key for the result (repeatable)
    #[arg(long, value_name = "NAME", value_hint = ValueHint::Other)]
    pub new_key_env: Vec<OsString>,
    /// Ask on the terminal for a passphrase for the result
    #[arg(long, group = "new_phrase")]
    pub new_passphrase: bool,
    /// A passphrase file for the result
    #[arg(long, value_name = "FILE", group = "new_phrase")]
    pub new_passphrase_file: Option<PathBuf>,
    /// An environment variable with a passphrase for the result
    #[arg(long, value_name = "NAME", value_hint = ValueHint::Other, group = "new_phrase")]
    pub new_passphrase_env: Option<OsString>,
    /// A public key for the result (repeatable)
    #[arg(long, value_name = "RECIPIENT", value_hint = ValueHint::Other)]
    #[arg(value_parser = recipients("--new-recipients-file"))]
    pub new_recipient: Vec<Recipient>,
    /// A file of public keys for the result (repeatable)
    #[arg(long, value_name = "FILE")]
    pub new_recipients_file: Vec<PathBuf>,
    /// Associated data for the result [default: that of --aad]
    #[arg(long, value_name = "TEXT", value_hint = ValueHint::Other)]
    pub new_aad: Option<OsString>,
    /// Add the new keys to those that open the file now. This cannot revoke anyone
    #[arg(long, conflicts_with_all = ["algorithm", "format", "new_aad"])]
    pub keep: bool,
    /// The format of the result [default: the file's own]
    #[arg(long, value_name = "NAME", value_parser = formats())]
    pub format: Option<Format>,
    /// Write text: lines of Base64 [default: if the file is text]
    #[arg(short, long)]
    pub armor: bool,
    /// Write binary, even if the file is text
    #[arg(long, conflicts_with = "armor")]
    pub no_armor: bool,
    /// The cipher of the result [default: the file's own]
    #[arg(long, value_name = "NAME", value_parser = algorithms())]
    pub algorithm: Option<Algorithm>,
    #[command(flatten)]
    pub destination: Destination,
    #[command(flatten)]
    pub threads: Threads,
    /// The file to read [default: standard input]
    #[arg(value_name = "IN")]
    pub input: Option<PathBuf>,
}
