//! Options that several commands share.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap::{ArgGroup, Args, ValueHint};

use crate::failure::{Failure, Result};
use crate::stdio::named;

// What serves both to encrypt and to decrypt.
#[derive(Args)]
pub struct KeyOptions {
    /// A key file from `ccb3 keygen` (repeatable)
    #[arg(short, long, value_name = "FILE")]
    pub key: Vec<PathBuf>,
    /// An environment variable that holds a key (repeatable)
    #[arg(long, value_name = "NAME", value_hint = ValueHint::Other)]
    pub key_env: Vec<OsString>,
    /// Ask for a passphrase on the terminal
    #[arg(short, long, group = "phrase")]
    pub passphrase: bool,
    /// A file whose one line is the passphrase
    #[arg(long, value_name = "FILE", group = "phrase")]
    pub passphrase_file: Option<PathBuf>,
    /// An environment variable that holds the passphrase
    #[arg(long, value_name = "NAME", value_hint = ValueHint::Other, group = "phrase")]
    pub passphrase_env: Option<OsString>,
    /// Associated data: text that is not stored, and must be the same to decrypt
    #[arg(long, value_name = "TEXT", value_hint = ValueHint::Other)]
    pub aad: Option<OsString>,
}

#[derive(Args)]
#[command(group = ArgGroup::new("unlock").required(true).multiple(true).args([
    "key", "key_env", "passphrase", "passphrase_file", "passphrase_env", "identity", "identity_env",
]))]
#[command(group = ArgGroup::new("keys").multiple(true).args(["key", "key_env"])
    .conflicts_with("phrase"))]
#[command(group = ArgGroup::new("identities").multiple(true).args(["identity", "identity_env"])
    .conflicts_with_all(["keys", "phrase"]))]
#[command(group = ArgGroup::new("identity_phrase")
    .args(["identity_passphrase_file", "identity_passphrase_env"])
    .conflicts_with_all(["keys", "phrase"]))]
pub struct Opener {
    #[command(flatten)]
    pub keys: KeyOptions,
    /// An identity file from ccb3 or age, or an OpenSSH private key (repeatable)
    #[arg(short, long, value_name = "FILE")]
    pub identity: Vec<PathBuf>,
    /// An environment variable that holds an identity (repeatable)
    #[arg(long, value_name = "NAME", value_hint = ValueHint::Other)]
    pub identity_env: Vec<OsString>,
    #[command(flatten)]
    pub identity_passphrase: IdentityPassphrase,
}

// For scripts, which cannot be asked.
#[derive(Args)]
#[group(multiple = false)]
pub struct IdentityPassphrase {
    /// A file whose one line is the passphrase of a locked identity [default: ask]
    #[arg(long, value_name = "FILE")]
    pub identity_passphrase_file: Option<PathBuf>,
    /// An environment variable that holds the passphrase of a locked identity
    #[arg(long, value_name = "NAME", value_hint = ValueHint::Other)]
    pub identity_passphrase_env: Option<OsString>,
}

#[derive(Args)]
pub struct Destination {
    /// The file to write [default: standard output]
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    /// Replace OUT if it exists
    #[arg(short, long)]
    pub force: bool,
    /// Take every file under the directory IN, and write the directory OUT
    #[arg(long, requires_all = ["input", "output"])]
    pub recursive: bool,
}

impl Destination {
    /// `None` for standard output.
    pub fn path(&self) -> Option<&Path> {
        self.output.as_deref().and_then(named)
    }
}

#[derive(Args)]
pub struct Threads {
    /// The most threads to use [default: the number of cores]
    #[arg(long = "threads", value_name = "N", value_hint = ValueHint::Other)]
    pub most: Option<usize>,
}

impl Threads {
    pub fn apply(&self) -> Result {
        (self.most.map_or(Ok(()), chacha20blake3::set_threads))
            .map_err(|error| Failure::usage(error, "leave out --threads to use every core"))
    }
}
