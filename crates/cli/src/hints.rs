//! What to do about each error of the library.

use std::io::ErrorKind;

use chacha20blake3::file::FileError;
use chacha20blake3::{Error, KeyError, KeyKind};

pub const SECRET_OPTIONS: &str = "use -k for a key, -i for an identity, or -p for a passphrase";

pub fn hint(error: &Error) -> &'static str {
    match error {
        Error::File(error) => file_hint(error),
        Error::OutOfMemory => io_hint(ErrorKind::OutOfMemory),
        Error::Key(error) => key_hint(error),
        Error::BackendVariable(_) | Error::ShapesVariable(_) | Error::ThreadsVariable(_) => {
            "unset it to get the default"
        }
        _ => "see `ccb3 --help`",
    }
}

fn file_hint(error: &FileError) -> &'static str {
    match error {
        FileError::NotEncrypted => "the input must be a file that `ccb3 encrypt` or age wrote",
        FileError::NewerVersion(_) => "upgrade ccb3",
        FileError::NoKeyFits { opens_with } if opens_with.contains("unsupported type") => {
            "for an ssh-rsa or plugin key, open it with age; for any other, try a newer ccb3"
        }
        FileError::NoKeyFits { .. } => SECRET_OPTIONS,
        FileError::WrongPassphrase => "its case and its spaces count",
        FileError::SecondPassphrase => "add a key or a recipient, or leave out --keep",
        FileError::WrongAad => "give the same --aad as when encrypting, or none if there was none",
        FileError::AadWithAge => "leave out --aad if you expected an age file",
        FileError::NotInAge("aad") => {
            "use --format ccb3, or do without: leave out --aad, or give rekey --new-aad ''"
        }
        FileError::NotInAge("symmetric keys") => {
            "use --format ccb3, or encrypt to a recipient or with a passphrase"
        }
        FileError::NotInAge(_) => "use --format ccb3, which has it",
        FileError::MixedRecipients => {
            "give everyone a key from `ccb3 keygen --identity --pq`, or use only classical keys"
        }
        FileError::UnknownBesideRecipient => {
            "leave out --keep, and name every key that the file needs"
        }
        FileError::BadArmor(_) => "copy the text again, unchanged, from its BEGIN to its END line",
        FileError::BadHeader(_) => "get another copy of the file",
        FileError::Damaged { .. } => {
            "get another copy of the file; `decrypt --range` can read its undamaged chunks"
        }
        FileError::TooManySlots(_) => "encrypt a separate copy for the rest",
        FileError::OutputIsInput => "to replace a file, name it with -o and add --force",
        FileError::OutputIsKeyFile(_) => "choose another name for -o",
        FileError::KeyFile { error, .. } => key_hint(error),
        FileError::Io { error, .. } => io_hint(error.kind()),
        _ => "see `ccb3 --help`",
    }
}

fn key_hint(error: &KeyError) -> &'static str {
    match error {
        KeyError::WrongKind { found: KeyKind::Symmetric, .. } => "give a key file with -k",
        KeyError::WrongKind { found: KeyKind::Identity, .. } => {
            "an identity decrypts, with -i; `ccb3 recipient FILE` prints the public key for -r"
        }
        KeyError::WrongKind { .. } => "a recipient encrypts, with -r or -R; its identity decrypts",
        KeyError::Mistyped { .. }
        | KeyError::Invalid { .. }
        | KeyError::LowOrder
        | KeyError::NotCanonical => "copy the key again from its source",
        KeyError::Unsupported { name, .. } if name.starts_with("age-plugin-") => {
            "ccb3 runs no plugins; use age for this key, or make one with `ccb3 keygen --identity`"
        }
        KeyError::Unsupported { .. } => {
            "only plain ssh-ed25519 keys work: leave this one out, or run `ssh-keygen -t ed25519`"
        }
        KeyError::WrongPassphrase => "its case and its spaces count",
        KeyError::Encrypted => "-i takes an identity; the file to decrypt goes last, by itself",
        KeyError::Several(_) | KeyError::SshKeyNotAlone => {
            "put each key in its own file, and repeat the option"
        }
        KeyError::SharedLine { .. } => "put each key on a line of its own",
        KeyError::NotText => "check the name, and set the editor or the terminal to UTF-8",
        KeyError::EmptyPassphrase | KeyError::PassphraseLines { .. } => {
            "a passphrase is one line of text, such as several random words"
        }
        _ => "check the file's name; `ccb3 keygen -o FILE` makes a key file",
    }
}

fn io_hint(kind: ErrorKind) -> &'static str {
    match kind {
        ErrorKind::AlreadyExists => "add --force to replace it",
        ErrorKind::NotFound | ErrorKind::NotADirectory => {
            "check the path, and that its directory exists"
        }
        ErrorKind::PermissionDenied => "check the permissions of the file and of its directory",
        ErrorKind::IsADirectory => "name a file; for a directory, use --recursive or tar",
        ErrorKind::ResourceBusy => {
            "a mounted file cannot be replaced: mount its directory, or write a new file and `cp` it over"
        }
        ErrorKind::StorageFull | ErrorKind::QuotaExceeded | ErrorKind::FileTooLarge => {
            "make room for the whole output, or write it somewhere else"
        }
        ErrorKind::NotSeekable => "--range needs a file as its input, not a pipe",
        ErrorKind::OutOfMemory => "free some memory; `ccb3 inspect` shows what a passphrase needs",
        _ => "check the file and the device that it is on",
    }
}
