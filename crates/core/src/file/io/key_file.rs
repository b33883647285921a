//! Files that hold keys and passphrases.

use std::io::{ErrorKind, Read};
use std::path::{Path, PathBuf};

use zeroize::Zeroizing;

use super::input::Input;
use super::output::{Existing, MAX_KEY_FILE_LEN, Output};
use super::path::at;
use super::platform::{self, Access};
use super::reader::Reader;
use crate::file::format::{Header, Unlock};
use crate::keys::text::{decode_symmetric, encode_key, only};
use crate::keys::unicode::{self, Form};
use crate::keys::{Identity, Key, Recipient, SshPublic, locked_public};
use crate::runtime::error::{Error, FileError, KeyError, Result, check_key};
use crate::runtime::scratch::Scratch;

/// Writes `key` as text to a new file that only its owner can read. An existing file is an error.
pub fn save_key(path: impl AsRef<Path>, key: &[u8]) -> Result<()> {
    save(path.as_ref(), &encode_key(key)?)
}

/// Reads a file that [`save_key`] wrote, as leniently as [`decode_key`](crate::decode_key).
pub fn load_key(path: impl AsRef<Path>) -> Result<Key> {
    KeyFile::open(path)?.key()
}

/// Reads one or more recipients, one to a line, with blank lines and `#` comments. `authorized_keys` will do.
pub fn load_recipients(path: impl AsRef<Path>) -> Result<Vec<Recipient>> {
    KeyFile::open(path)?.recipients()
}

/// Reads a passphrase: the file's one line, without a byte order mark or line ending. Spaces count.
pub fn load_passphrase(path: impl AsRef<Path>) -> Result<Zeroizing<String>> {
    KeyFile::open(path)?.passphrase()
}

impl Identity {
    /// Writes it as text to a new file that only its owner can read. An existing file is an error.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        save(path.as_ref(), &self.encode())
    }

    /// Reads a file with one identity and no passphrase; see [`load_all`](Self::load_all).
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        KeyFile::open(path)?.identity(None)
    }

    /// Reads a file of identities, as [`save`](Self::save) or `age-keygen` writes them, or an OpenSSH
    /// private key. `passphrase` is for such a key, or for a file that is itself encrypted.
    pub fn load_all(path: impl AsRef<Path>, passphrase: Option<&str>) -> Result<Vec<Self>> {
        KeyFile::open(path)?.identities(passphrase)
    }
}

fn save(path: &Path, line: &str) -> Result<()> {
    // `Output` refuses only an existing regular file. It would write the key to a device or a FIFO.
    if path.exists() {
        return Err(at(path)(platform::already_exists()));
    }
    let mut output = Output::create(path, Access::Private, Existing::Keep)?;
    output.write_all(&Key::copy_of(&[line.as_bytes(), b"\n"]))?;
    output.commit()
}

/// The text of keys or of a passphrase, on its way from a file, a pipe or elsewhere.
///
/// The methods that decode it wait for all of it. To stay responsive while a pipe is silent, first
/// call [`advance`](Self::advance) until it returns true.
pub struct KeyFile {
    name: PathBuf,
    /// `None` once it has all been read.
    input: Option<Input>,
    text: Scratch,
}

impl KeyFile {
    /// Opens `path`, without waiting for a FIFO's writer.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        match Input::open(path) {
            Err(Error::File(FileError::Io { path: Some(path), .. })) if is_a_key_itself(&path) => {
                Err(KeyError::KeyAsPath.into())
            }
            input => input.map(Self::from_input),
        }
    }

    /// Reads `input` to its end.
    pub fn from_input(mut input: Input) -> Self {
        input.wait_briefly();
        Self { name: input.name().into(), input: Some(input), text: Scratch::default() }
    }

    /// Takes text from elsewhere, such as an environment variable. `name` is for errors.
    pub fn from_text(text: &[u8], name: impl Into<PathBuf>) -> Result<Self> {
        let mut file = Self { name: name.into(), input: None, text: Scratch::default() };
        file.text.extend(text).map(|()| file)
    }

    /// Reads for about 20 ms, and says whether that was all.
    pub fn advance(&mut self) -> Result<bool> {
        while let Some(input) = self.input.as_mut().filter(|_| self.text.len() <= MAX_KEY_FILE_LEN)
        {
            match input.read(self.text.spare(4096)?) {
                Ok(0) => self.input = None,
                Ok(len) => self.text.advance(len),
                Err(error)
                    if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) =>
                {
                    return Ok(false);
                }
                Err(error) => return Err(error.into()),
            }
        }
        Ok(true)
    }

    /// See [`load_key`].
    pub fn key(self) -> Result<Key> {
        self.decode(decode_symmetric)
    }

    /// Like [`identities`](Self::identities), for a file that has exactly one.
    pub fn identity(mut self, passphrase: Option<&str>) -> Result<Identity> {
        let forms = self.decrypt(passphrase).and_then(|()| forms_of(passphrase))?;
        self.decode(|text| only(Identity::decode_all(text, &forms)?))
    }

    /// See [`Identity::load_all`].
    pub fn identities(mut self, passphrase: Option<&str>) -> Result<Vec<Identity>> {
        let forms = self.decrypt(passphrase).and_then(|()| forms_of(passphrase))?;
        self.decode(|text| Identity::decode_all(text, &forms))
    }

    /// Whether [`identities`](Self::identities) needs a passphrase.
    pub fn needs_passphrase(&mut self) -> Result<bool> {
        if let Some(header) = self.header()? {
            return Ok(header.has_passphrase());
        }
        Ok(self.locked_ssh_key().is_some())
    }

    /// Whether the identities in this file might open the encrypted file that has `header`. It serves
    /// to avoid asking for the passphrase of a [locked](Self::needs_passphrase) file in vain.
    pub fn may_open(&self, header: &Header) -> bool {
        header.may_be_for_identity(self.locked_ssh_key().as_ref())
    }

    /// See [`load_recipients`].
    pub fn recipients(self) -> Result<Vec<Recipient>> {
        self.decode(Recipient::decode_all)
    }

    /// See [`load_passphrase`].
    pub fn passphrase(self) -> Result<Zeroizing<String>> {
        self.decode(|text| {
            let mut lines = text.strip_prefix('\u{feff}').unwrap_or(text).lines();
            let passphrase = lines.next().unwrap_or_default().trim_end_matches('\r');
            match lines.position(|line| !line.trim().is_empty()) {
                Some(index) => Err(KeyError::PassphraseLines { line: index + 2 }),
                None if passphrase.is_empty() => Err(KeyError::EmptyPassphrase),
                None => Ok(passphrase.to_owned().into()),
            }
        })
    }

    fn locked_ssh_key(&self) -> Option<SshPublic> {
        locked_public(str::from_utf8(&self.text).ok()?)
    }

    /// If the text is an encrypted file, puts its plaintext in its place.
    fn decrypt(&mut self, passphrase: Option<&str>) -> Result<()> {
        let unlock = match (self.header()?, passphrase) {
            (None, _) => return Ok(()),
            (Some(header), _) if !header.has_passphrase() => {
                return Err(self.error(KeyError::Encrypted));
            }
            (Some(_), None) => return Err(self.error(KeyError::NeedsPassphrase)),
            (Some(_), Some(passphrase)) => Unlock::new().passphrase(passphrase),
        };
        let mut reader = Reader::new(&*self.text, &unlock).map_err(|error| match error {
            Error::File(FileError::WrongPassphrase) => self.error(KeyError::WrongPassphrase),
            error => error,
        })?;
        let mut plaintext = Scratch::default();
        while let len @ 1.. = reader.read(plaintext.spare(4096)?)? {
            plaintext.advance(len);
        }
        self.text = plaintext;
        Ok(())
    }

    /// The header, if the text is an encrypted file.
    fn header(&mut self) -> Result<Option<Header>> {
        self.read_all()?;
        match Header::read(&*self.text) {
            Err(Error::File(FileError::NotEncrypted)) => Ok(None),
            // The text is UTF-16, for which `decode` has a better message.
            Err(_) if self.text.starts_with(b"\xff\xfe") => Ok(None),
            header => header.map(Some),
        }
    }

    fn decode<T>(mut self, decode: impl FnOnce(&str) -> Result<T, KeyError>) -> Result<T> {
        self.read_all()?;
        let decoded = str::from_utf8(&self.text).map_err(|_| KeyError::NotText).and_then(decode);
        decoded.map_err(|error| self.error(error))
    }

    fn read_all(&mut self) -> Result<()> {
        while !self.advance()? {}
        match self.text.len() {
            ..=MAX_KEY_FILE_LEN => Ok(()),
            _ => Err(self.error(KeyError::TooLong(MAX_KEY_FILE_LEN))),
        }
    }

    fn error(&self, error: KeyError) -> Error {
        FileError::KeyFile { path: self.name.clone(), error }.into()
    }
}

impl std::fmt::Debug for KeyFile {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("KeyFile").field("name", &self.name).finish_non_exhaustive()
    }
}

fn forms_of(passphrase: Option<&str>) -> Result<Vec<Form>> {
    passphrase.map_or(Ok(Vec::new()), unicode::forms)
}

/// Whether a path that does not open looks like a key in binary, hex or Base64.
fn is_a_key_itself(path: &Path) -> bool {
    let bytes = path.as_os_str().as_encoded_bytes();
    let is_text = str::from_utf8(bytes).is_ok_and(|text| !text.contains(char::is_control));
    // Many paths have the length and the letters of Base64, but few end in its padding.
    let is_encoded = |len| match check_key(bytes, len) {
        Err(Error::EncodedKey { encoding, .. }) => encoding == "hex" || bytes.ends_with(b"="),
        _ => false,
    };
    [16, 32].into_iter().any(|len| (bytes.len() == len && !is_text) || is_encoded(len))
}
