//! The state of a file that is being written.

use std::{fmt, mem};

use super::armor::Armor;
use super::chunks::{Place, Transform};
use super::layout::Layout;
use super::secrets::Lock;
use crate::runtime::error::{FileError, Result};
use crate::runtime::foreign::Source;
use crate::runtime::scratch::Scratch;

/// How far a file has come. Every state but `Open` is final.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WriterState {
    /// It takes more.
    Open,
    /// Something went wrong, so the last chunk will never be made.
    Failed,
    /// The last chunk has been delivered, and the file is whole.
    Sealed,
    /// It was given up.
    Aborted,
}

/// Turns plaintext into a file, and does no I/O.
///
/// After [`update`](Self::update) or [`finish`](Self::finish), pass [`output`](Self::output) on and
/// say that it was [`delivered`](Self::delivered). If that is left out, as when the caller fails in
/// between, the file has a gap, so the encryptor fails too.
///
/// ```
/// use chacha20blake3::file::{Encryptor, Lock, WriterState};
///
/// let (mut file, key) = (Vec::<u8>::new(), chacha20blake3::generate_key()?);
/// let mut encryptor = Encryptor::new(&Lock::new().key(&key))?;
/// encryptor.update(b"text")?;
/// file.extend(encryptor.output());
/// encryptor.delivered();
/// encryptor.finish()?;
/// file.extend(encryptor.output());
/// encryptor.delivered();
/// assert_eq!(encryptor.state(), WriterState::Sealed);
/// # Ok::<(), chacha20blake3::Error>(())
/// ```
pub struct Encryptor {
    stage: Stage,
    position: u64,
    layout: Layout,
}

/// Leaving `Open` wipes the key and the plaintext.
enum Stage {
    Open(Box<Body>),
    Ended(WriterState),
}

struct Body {
    transform: Transform,
    /// The header's bytes, until they are given out with the first chunk.
    header: Vec<u8>,
    next: Place,
    /// Up to a whole chunk, which is held until we know whether it is the last.
    held: Scratch,
    output: Scratch,
    /// The armor's encoder, and a buffer for the ciphertext on its way there.
    armor: Option<(Armor, Scratch)>,
}

impl Encryptor {
    /// Starts a file under a fresh file key. With a passphrase, this runs Argon2 or scrypt.
    pub fn new(lock: &Lock) -> Result<Self> {
        let (header, payload) = lock.create(None)?;
        let body = Body {
            transform: Transform::Encrypt(payload),
            header: header.to_bytes(),
            next: Place::default(),
            held: Scratch::default(),
            output: Scratch::default(),
            armor: header.armor().map(|armor| (armor, Scratch::default())),
        };
        Ok(Self { stage: Stage::Open(body.into()), position: 0, layout: Layout::of(&header) })
    }

    /// The state.
    #[inline]
    pub fn state(&self) -> WriterState {
        match self.stage {
            Stage::Open(_) => WriterState::Open,
            Stage::Ended(state) => state,
        }
    }

    /// Fails unless the file is open and belongs to this process.
    #[inline]
    pub fn check(&self) -> Result<()> {
        match &self.stage {
            Stage::Open(body) => body.transform.payload().check_not_forked(),
            Stage::Ended(WriterState::Failed) => Err(FileError::Failed.into()),
            Stage::Ended(_) => Err(FileError::Closed.into()),
        }
    }

    /// The bytes of plaintext so far.
    pub fn position(&self) -> u64 {
        self.position
    }

    /// The length of the whole file, were its plaintext `len` bytes long.
    pub fn size_for(&self, len: u64) -> Result<u64> {
        self.layout.size_for(len)
    }

    /// The sizes that [`size_for`](Self::size_for) uses. They hold no secret, and can outlive the
    /// encryptor.
    pub fn layout(&self) -> Layout {
        self.layout
    }

    /// How much more plaintext it takes without any output.
    #[inline]
    pub fn room(&self) -> usize {
        match &self.stage {
            Stage::Open(body) => body.transform.payload().chunk_size - body.held.len(),
            Stage::Ended(_) => 0,
        }
    }

    /// Takes all of `plaintext`, and needs as much memory again for the output.
    #[inline]
    pub fn update<'a>(&mut self, plaintext: impl Into<Source<'a>>) -> Result<()> {
        let plaintext = plaintext.into();
        self.guard(|body| body.update(plaintext))?;
        self.position += plaintext.len() as u64;
        Ok(())
    }

    /// Makes the last chunk. The file is sealed once that has been delivered.
    pub fn finish(&mut self) -> Result<()> {
        self.guard(|body| {
            body.next.last = true;
            body.encrypt_held_and(Source::from(&[]))
        })
    }

    /// The next bytes of the file, which may be none.
    #[inline]
    pub fn output(&self) -> &[u8] {
        if let Stage::Open(body) = &self.stage { &body.output } else { &[] }
    }

    /// Notes that all of the output has been passed on.
    #[inline]
    pub fn delivered(&mut self) {
        if let Stage::Open(body) = &mut self.stage {
            body.output.clear();
            if body.next.last {
                self.end(WriterState::Sealed);
            }
        }
    }

    /// Makes an open file fail.
    pub fn fail(&mut self) {
        self.end(WriterState::Failed);
    }

    /// Gives an open file up.
    pub fn abort(&mut self) {
        self.end(WriterState::Aborted);
    }

    /// The memory that its buffers take.
    pub fn capacity(&self) -> usize {
        if let Stage::Open(body) = &self.stage {
            body.held.capacity()
                + body.output.capacity()
                + body.armor.as_ref().map_or(0, |(_, binary)| binary.capacity())
        } else {
            0
        }
    }

    fn end(&mut self, state: WriterState) {
        if let Stage::Open(_) = self.stage {
            self.stage = Stage::Ended(state);
        }
    }

    /// The stage is `Failed` while `work` runs, so it stays so after an error or a panic.
    #[inline]
    fn guard(&mut self, work: impl FnOnce(&mut Body) -> Result<()>) -> Result<()> {
        self.check()?;
        match mem::replace(&mut self.stage, Stage::Ended(WriterState::Failed)) {
            Stage::Open(mut body) if body.output.is_empty() => {
                work(&mut body)?;
                self.stage = Stage::Open(body);
                Ok(())
            }
            _ => Err(FileError::Failed.into()),
        }
    }
}

impl Body {
    #[inline]
    fn update(&mut self, mut plaintext: Source<'_>) -> Result<()> {
        let chunk_size = self.transform.payload().chunk_size;
        if self.held.len() + plaintext.len() > chunk_size {
            if !self.held.is_empty() {
                self.held.extend(plaintext.take(chunk_size - self.held.len()))?;
            }
            self.encrypt_held_and(plaintext.take((plaintext.len() - 1) / chunk_size * chunk_size))?;
        }
        self.held.extend(plaintext)
    }

    fn encrypt_held_and(&mut self, chunks: Source<'_>) -> Result<()> {
        let binary = self.armor.as_mut().map_or(&mut self.output, |(_, binary)| binary);
        binary.extend(&mem::take(&mut self.header))?;
        self.transform.apply(self.next, [(&*self.held).into(), chunks], binary, true)?;
        if let Some((armor, binary)) = &mut self.armor {
            armor.encode(binary, self.next.last, &mut self.output)?;
            binary.clear();
        }
        self.next.index +=
            ((self.held.len() + chunks.len()) / self.transform.payload().chunk_size) as u64;
        self.held.clear();
        Ok(())
    }
}

impl fmt::Debug for Encryptor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Encryptor").field("state", &self.state()).finish_non_exhaustive()
    }
}
