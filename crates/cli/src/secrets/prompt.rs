//! Asking for a passphrase on the terminal, whatever standard input is.

use std::io::{self, ErrorKind};
use std::sync::{Arc, mpsc};
use std::time::Duration;

use chacha20blake3::file::KeyFile;
use zeroize::Zeroizing;

use crate::failure::{Failure, Result};
use crate::os::HiddenTerminal;
use crate::signals;

/// Asks twice, since a slip in a new passphrase would lock the data away.
pub fn ask_new() -> Result<Zeroizing<String>> {
    let passphrase = ask("New passphrase: ")?;
    if ask("Repeat it: ")? != passphrase {
        return Err(Failure::new("the passphrases differ", "nothing was written; try again"));
    }
    Ok(passphrase)
}

/// The line is read as a passphrase file is. Leaves signals deferred.
pub fn ask(prompt: &'static str) -> Result<Zeroizing<String>> {
    signals::defer();
    let terminal = Arc::new(HiddenTerminal::open().map_err(cannot_ask)?);
    let line = wait_for_line(&terminal, prompt);
    terminal.restore(line.is_err());
    Ok(KeyFile::from_text(&line?, "the typed passphrase")?.passphrase()?)
}

/// A thread reads, since macOS cannot poll its terminal and we have to notice signals.
fn wait_for_line(
    terminal: &Arc<HiddenTerminal>,
    prompt: &'static str,
) -> Result<Zeroizing<Vec<u8>>> {
    let ((sender, receiver), reader) = (mpsc::channel(), terminal.clone());
    std::thread::Builder::new().spawn(move || drop(sender.send(reader.ask(prompt))))?;
    loop {
        let line = receiver.recv_timeout(Duration::from_millis(20));
        signals::check()?;
        match line {
            Ok(line) => return line.map_err(cannot_ask),
            Err(mpsc::RecvTimeoutError::Timeout) => terminal.keep_hidden().map_err(cannot_ask)?,
            Err(error) => return Err(cannot_ask(io::Error::other(error))),
        }
    }
}

fn cannot_ask(error: io::Error) -> Failure {
    let message = match error.kind() {
        ErrorKind::UnexpectedEof | ErrorKind::Interrupted => "no passphrase was given".into(),
        _ => format!("cannot read a passphrase from the terminal: {error}"),
    };
    Failure::new(message, "use --passphrase-file or --passphrase-env")
}
