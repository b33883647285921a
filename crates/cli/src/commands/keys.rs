//! `keygen` and `recipient`.

use std::io::{ErrorKind, IsTerminal, Write};

use chacha20blake3::file::save_key;
use chacha20blake3::{Error, Identity, encode_key, generate_key};
use zeroize::Zeroizing;

use crate::args::{Keygen, ShowRecipient};
use crate::failure::{Failure, Result, at};
use crate::secrets::{InUse, Wanted};
use crate::stdio::{self, STDOUT, print};
use crate::text::tell;
use crate::{os, signals};

pub fn generate(args: &Keygen) -> Result {
    let generate = if args.pq { Identity::generate_post_quantum } else { Identity::generate };
    let identity = args.identity.then(generate).transpose()?;
    let identity = identity.map(|identity| identity.spelled_for(args.format.unwrap_or_default()));
    let Some(path) = args.output.as_deref().and_then(stdio::named) else {
        return print_new(identity);
    };
    if !path.exists() {
        signals::defer();
    }
    let Some(identity) = identity else {
        return save_key(path, &generate_key()?).map_err(not_saved);
    };
    identity.save(path).map_err(not_saved)?;
    signals::resume()?;
    print(format!("{}\n", identity.recipient()))
}

pub fn print_recipients(args: &ShowRecipient) -> Result {
    let wanted = Wanted::to_show(args);
    InUse::new(&[&wanted], &[])?;
    let line = |identity: Identity| {
        format!("{}\n", args.format.into_iter().fold(identity, Identity::spelled_for).recipient())
    };
    let lines: String = wanted.identities()?.into_iter().map(line).collect();
    signals::resume()?;
    print(lines)
}

/// Writes `identity` to standard output, or a new symmetric key if it is `None`.
fn print_new(identity: Option<Identity>) -> Result {
    let mut stdout = stdio::stdout()?;
    if stdout.is_terminal() {
        return Err(Failure::usage(
            "a secret key is not shown on a terminal",
            "name a file with -o, or pipe it to the program that stores it",
        ));
    }
    // With `> my.key`, the shell has made a file that everyone can read. A failure to change that is
    // ignored, since some file systems have no permissions.
    if stdout.metadata().is_ok_and(|metadata| metadata.is_file() && metadata.len() == 0) {
        let _ = os::make_private(&stdout);
    }
    let text = match &identity {
        Some(identity) => identity.encode(),
        None => encode_key(&generate_key()?)?,
    };
    stdout.write_all(Zeroizing::new([&text, "\n"].concat()).as_bytes()).map_err(at(STDOUT))?;
    if let Some(identity) = identity {
        tell(&[("recipient", &identity.recipient().to_string())]);
    }
    Ok(())
}

fn not_saved(error: Error) -> Failure {
    let failure = Failure::from(error);
    match failure.io_kind() {
        Some(ErrorKind::AlreadyExists) => {
            Failure::new(failure.message(), "keygen never overwrites a file; choose another name")
        }
        _ => failure,
    }
}
