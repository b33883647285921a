//! Asking for a passphrase on the terminal, whatever standard input is.

use std::io::{self, ErrorKind};
use std::path::Path;
use std::sync::{Arc, mpsc};
use std::time::Duration;

use chacha20blake3::file::KeyFile;
use zeroize::Zeroizing;

use crate::failure::{Failure, Result};
use crate::os::HiddenTerminal;
use crate::signals;
use crate::text::inert;

const INSTEAD: &str = "use --passphrase-file or --passphrase-env";

/// Asks twice, since a slip in a new passphrase would lock the data away.
pub fn ask_new() -> Result<Zeroizing<String>> {
    let passphrase = ask("New passphrase: ", INSTEAD)?;
    if ask("Repeat it: ", INSTEAD)? != passphrase {
        return Err(Failure::new("the passphrases differ", "nothing was written; try again"));
    }
    Ok(passphrase)
}

pub fn ask_old() -> Result<Zeroizing<String>> {
    ask("Passphrase: ", INSTEAD)
}

pub fn ask_for_identity(name: &Path) -> Result<Zeroizing<String>> {
    ask(
        &format!("Passphrase for {}: ", inert(&name.to_string_lossy())),
        "the identity is locked; use --identity-passphrase-file or --identity-passphrase-env",
    )
}

/// Asks for one line, and decodes it as a passphrase file would be. `hint` is shown if no line can be
/// read. Signals are still deferred when this returns.
fn ask(prompt: &str, hint: &'static str) -> Result<Zeroizing<String>> {
    signals::defer();
    let cannot_ask = |error| Failure::new(explain(&error), hint);
    let terminal = Arc::new(HiddenTerminal::open().map_err(cannot_ask)?);
    let line = wait_for_line(&terminal, prompt.into(), cannot_ask);
    terminal.restore(line.is_err());
    Ok(KeyFile::from_text(&line?, "the typed passphrase")?.passphrase()?)
}

/// Reads the line on another thread, so that this one can notice signals. Polling would be simpler, but
/// macOS cannot poll its terminal.
fn wait_for_line(
    terminal: &Arc<HiddenTerminal>,
    prompt: String,
    cannot_ask: impl Fn(io::Error) -> Failure,
) -> Result<Zeroizing<Vec<u8>>> {
    let ((sender, receiver), reader) = (mpsc::channel(), terminal.clone());
    std::thread::Builder::new().spawn(move || drop(sender.send(reader.ask(&prompt))))?;
    loop {
        let line = receiver.recv_timeout(Duration::from_millis(20));
        signals::check()?;
        match line {
            Ok(line) => return line.map_err(cannot_ask),
            Err(mpsc::RecvTimeoutError::Timeout) => terminal.keep_hidden().map_err(&cannot_ask)?,
            Err(error) => return Err(cannot_ask(io::Error::other(error))),
        }
    }
}

fn explain(error: &io::Error) -> String {
    match error.kind() {
        ErrorKind::UnexpectedEof | ErrorKind::Interrupted => "no passphrase was given".into(),
        _ => format!("cannot read a passphrase from the terminal: {error}"),
    }
}
