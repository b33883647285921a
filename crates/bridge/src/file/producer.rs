//! An encrypted file whose bytes are returned to the caller, and not written anywhere.

use std::{io, mem};

use chacha20blake3::file::{Encryptor, Layout, Lock, WriterState};
use chacha20blake3::{Result, Room, Source};

use super::writer::{MAX_PIECE, piece_at};

/// Encrypts what it is given, and keeps the ciphertext until all of it has been taken.
///
/// It is the native half of a language's `Encryptor`, which uses [`update_into`](Self::update_into),
/// and of its `Upload`, which takes all of the output before it [`feed`](Self::feed)s more.
pub struct Producer {
    encryptor: Encryptor,
    /// How much of the encryptor's output has been taken.
    taken: usize,
    /// The length that the plaintext must have.
    expected: Option<u64>,
    in_call: bool,
}

impl Producer {
    /// With a passphrase, this runs Argon2 or scrypt.
    pub fn new(lock: &Lock, expected: Option<u64>) -> Result<Self> {
        Ok(Self { encryptor: Encryptor::new(lock)?, taken: 0, expected, in_call: false })
    }

    /// Begins a call. If the last one never ended, it may have taken bytes that nobody got.
    pub fn begin(&mut self) -> Result<()> {
        if mem::replace(&mut self.in_call, true) {
            self.fail();
        }
        if self.is_sealed() { Ok(()) } else { self.encryptor.check() }
    }

    /// Ends a call.
    pub fn end(&mut self) {
        self.in_call = false;
    }

    /// Makes an unfinished file fail.
    pub fn fail(&mut self) {
        // In a forked child this leaves the state alone, so that later errors still name the fork.
        if self.encryptor.check().is_ok() {
            self.encryptor.fail();
        }
    }

    /// Takes `plaintext` and returns true, if that needs no call and makes no output.
    #[inline]
    pub fn try_write(&mut self, plaintext: Source<'_>) -> Result<bool> {
        if self.in_call || plaintext.len() > self.encryptor.room() {
            return Ok(false);
        }
        self.encryptor.update(plaintext).map(|()| true)
    }

    /// The length of the ciphertext that `len` more bytes of plaintext give.
    pub fn update_len(&self, len: usize) -> usize {
        let (layout, position) = (self.layout(), self.encryptor.position());
        (layout.made_after(position + len as u64) - layout.made_after(position)) as usize
    }

    /// Encrypts all of `plaintext`, and fills `out`, whose length is [`update_len`](Self::update_len).
    pub fn update_into(&mut self, plaintext: Source<'_>, mut out: Room<'_>) -> Result<()> {
        self.encryptor.check()?;
        out.prepare();
        for offset in (0..plaintext.len()).step_by(MAX_PIECE) {
            self.encryptor.update(piece_at(plaintext, offset))?;
            out.push(self.encryptor.output());
            self.encryptor.delivered();
        }
        assert!(out.is_empty(), "no unwritten byte may be shown");
        Ok(())
    }

    /// Encrypts the next bytes of a source. Empty `plaintext` means that the source has ended. That
    /// makes the last chunk, unless the source had the wrong length.
    pub fn feed(&mut self, plaintext: Source<'_>) -> Result<()> {
        let len = self.encryptor.position() + plaintext.len() as u64;
        let mismatch = match self.expected {
            Some(expected) if len > expected => format!("has more than the expected {expected}"),
            Some(expected) if len < expected && plaintext.is_empty() => {
                format!("ended after {len} of {expected}")
            }
            _ if plaintext.is_empty() => return self.encryptor.finish(),
            _ => return self.encryptor.update(plaintext),
        };
        self.fail();
        Err(io::Error::other(format!("the source {mismatch} bytes")).into())
    }

    /// Whether it needs more plaintext before it has any output.
    pub fn is_hungry(&self) -> bool {
        self.output().is_empty() && !self.is_sealed()
    }

    /// The ciphertext that has not been taken.
    #[inline]
    pub fn output(&self) -> &[u8] {
        self.encryptor.output().get(self.taken..).unwrap_or_default()
    }

    /// Moves past `len` bytes of the output.
    pub fn consume(&mut self, len: usize) {
        self.taken += len;
        if self.output().is_empty() {
            self.taken = 0;
            self.encryptor.delivered();
        }
    }

    /// See [`Encryptor::layout`].
    pub fn layout(&self) -> Layout {
        self.encryptor.layout()
    }

    /// The memory that its buffers take.
    pub fn capacity(&self) -> usize {
        self.encryptor.capacity()
    }

    fn is_sealed(&self) -> bool {
        self.encryptor.state() == WriterState::Sealed
    }
}
