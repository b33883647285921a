//! Asking for a passphrase on the terminal, whatever standard input is.

use std::io::{self, ErrorKind};
use std::sync::mpsc;
use std::time::Duration;

use chacha20blake3::{Error, KeyError};
use zeroize::Zeroizing;

use crate::failure::{Failure, Result};
use crate::os;

/// Asks twice, since a slip in a new passphrase would lock the data away.
pub fn ask_new() -> Result<Zeroizing<String>> {
    let passphrase = ask("New passphrase: ")?;
    if ask("Repeat it: ")? != passphrase {
        return Err(Failure::new("the passphrases differ", "nothing was written; try again"));
    }
    Ok(passphrase)
}

/// Leaves signals deferred.
pub fn ask(prompt: &'static str) -> Result<Zeroizing<String>> {
    let restore_terminal = os::save_terminal().map_err(cannot_ask)?;
    os::defer_signals();
    // `rpassword` restores the echo after Ctrl-C, but a signal from elsewhere does not wake it.
    let (sender, receiver) = mpsc::channel();
    std::thread::Builder::new()
        .spawn(move || drop(sender.send(rpassword::prompt_password(prompt).map(Zeroizing::new))))?;
    loop {
        let answer = receiver.recv_timeout(Duration::from_millis(20));
        os::check_signals().inspect_err(|_| restore_terminal())?;
        match answer {
            Ok(Ok(passphrase)) if passphrase.is_empty() => {
                return Err(Error::from(KeyError::EmptyPassphrase).into());
            }
            Ok(answer) => return answer.map_err(cannot_ask),
            Err(mpsc::RecvTimeoutError::Timeout) => {}
            Err(error) => return Err(cannot_ask(io::Error::other(error))),
        }
    }
}

fn cannot_ask(error: io::Error) -> Failure {
    let message = match error.kind() {
        ErrorKind::UnexpectedEof | ErrorKind::Interrupted => "no passphrase was given".into(),
        _ => format!("cannot ask for a passphrase on the terminal: {error}"),
    };
    Failure::new(message, "without a terminal, use --passphrase-file")
}
