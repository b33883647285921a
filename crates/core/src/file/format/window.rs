//! A run of authenticated plaintext that moves through a file.

use std::io::{self, ErrorKind};
use std::mem;
use std::ops::Range;

use super::chunks::{Payload, Transform};
use super::cutter::Cutter;
use super::header::Header;
use crate::runtime::error::{Error, Result};
use crate::runtime::foreign::Source;
use crate::runtime::scratch::Scratch;

/// The most that is decrypted at a time.
const MAX_RUN: usize = 2 << 20;

/// What a [`Decryptor`](super::Decryptor) needs of its source before it can go on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub enum Need {
    /// Its work is done.
    Nothing,
    /// Up to this many of the next bytes, and at least one unless the source has ended.
    Bytes(usize),
    /// A move to this offset. Only a source that has been measured is asked for it.
    Seek(u64),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Goal {
    Position(u64),
    End,
}

pub(super) struct Window {
    transform: Transform,
    cutter: Cutter,
    /// The next run, as far as it has arrived.
    arriving: Scratch,
    plaintext: Scratch,
    start: u64,
    /// The error of a chunk that failed. It is returned once the caller has used the plaintext before
    /// it.
    damage: Option<Error>,
    /// Known once the last chunk has been authenticated.
    size: Option<u64>,
    /// Where the file starts in the source, and its length there.
    extent: Option<(u64, u64)>,
    /// What the source was last positioned for: the last chunk (`true`) or the reader's position
    /// (`false`). It is `None` after a seek, when the source has to be positioned again.
    aimed_at_end: Option<bool>,
    /// Whether the source is elsewhere than the cutter expects.
    displaced: bool,
}

impl Window {
    pub fn after(header: &Header, payload: Payload) -> Result<Self> {
        let mut window = Self::new(Cutter::after(header, payload.stride())?, payload);
        window.cutter.begin(&mut window.arriving).map(|()| window)
    }

    /// Makes an independent window on the same file. The file must have been measured.
    pub fn another(&self) -> Self {
        let payload = self.transform.payload().clone();
        let mut cutter = Cutter::new(payload.stride());
        cutter.restart(0, payload.header_size);
        Self { size: self.size, extent: self.extent, displaced: true, ..Self::new(cutter, payload) }
    }

    fn new(cutter: Cutter, payload: Payload) -> Self {
        Self {
            cutter,
            transform: Transform::Decrypt(payload),
            arriving: Scratch::default(),
            plaintext: Scratch::default(),
            start: 0,
            damage: None,
            size: None,
            extent: None,
            aimed_at_end: Some(false),
            displaced: false,
        }
    }

    /// The plaintext from `position` on, if the window holds any.
    #[inline]
    pub fn at(&self, position: u64) -> &[u8] {
        let offset =
            position.checked_sub(self.start).and_then(|offset| usize::try_from(offset).ok());
        offset.and_then(|offset| self.plaintext.get(offset..)).unwrap_or_default()
    }

    /// Works until the window holds the goal, or the authentic end of the file.
    pub fn reach(&mut self, goal: Goal, wanted: usize) -> Result<Need> {
        let position = if let Goal::Position(position) = goal { position } else { u64::MAX };
        if self.size.is_some_and(|size| position >= size) {
            return Ok(Need::Nothing);
        }
        let to_end = Some(goal == Goal::End);
        if mem::replace(&mut self.aimed_at_end, to_end) != to_end {
            self.aim(position);
        }
        while position >= self.end() {
            if let Some(damage) = self.damage.take() {
                return Err(damage);
            }
            if self.cutter.has_ended() {
                self.size = Some(self.end());
                break;
            }
            let chunks = (wanted.min(MAX_RUN) / self.transform.payload().chunk_size).max(1);
            match (self.cutter.wanted(&self.arriving, chunks), self.extent) {
                (Some(_), Some((origin, _))) if mem::take(&mut self.displaced) => {
                    return Ok(Need::Seek(origin + self.cutter.position));
                }
                (Some(len), _) => return Ok(Need::Bytes(len)),
                (None, _) => self.decrypt_next_run()?,
            }
        }
        Ok(Need::Nothing)
    }

    fn decrypt_next_run(&mut self) -> Result<()> {
        let place = self.cutter.cut(&mut self.arriving)?;
        self.start = self.end();
        self.plaintext.clear();
        let input = [Source::from(&[]), (&*self.arriving).into()];
        self.damage = self.transform.apply(place, input, &mut self.plaintext, true).err();
        self.cutter.begin(&mut self.arriving)
    }

    /// Makes the chunk that holds `position`, or else the last chunk, the next to be read, unless it
    /// is at hand.
    fn aim(&mut self, position: u64) {
        let (_, len) = self.extent.expect("only a measured file seeks");
        let payload = self.transform.payload();
        let last = len.saturating_sub(payload.header_size + 1) / payload.stride() as u64;
        let index = last.min(position / payload.chunk_size as u64);
        let start = index * payload.chunk_size as u64;
        if !(self.start..=self.end()).contains(&start) {
            self.cutter.restart(index, payload.offset(index));
            self.arriving.clear();
            self.plaintext.clear();
            (self.start, self.damage, self.displaced) = (start, None, true);
        }
    }

    pub fn displace(&mut self) {
        self.displaced = true;
    }

    pub fn forget_aim(&mut self) {
        self.aimed_at_end = None;
    }

    pub fn space(&mut self, len: usize) -> Result<&mut [u8]> {
        self.cutter.space(&mut self.arriving, len)
    }

    pub fn received(&mut self, len: usize) {
        self.cutter.received(&mut self.arriving, len);
    }

    pub fn is_armored(&self) -> bool {
        self.cutter.is_armored()
    }

    pub fn is_measured(&self) -> bool {
        self.extent.is_some()
    }

    pub fn measured(&mut self, here: u64, end: u64) -> Result<()> {
        let origin = here.checked_sub(self.cutter.position);
        let origin = origin.ok_or(io::Error::from(ErrorKind::NotSeekable))?;
        (self.extent, self.displaced) = (Some((origin, end.saturating_sub(origin))), true);
        Ok(())
    }

    pub fn size(&self) -> Option<u64> {
        self.size
    }

    pub fn stored_range(&self, plaintext: Range<u64>) -> Range<u64> {
        let payload = self.transform.payload();
        let chunk_size = payload.chunk_size as u64;
        let first = plaintext.start / chunk_size;
        let end = plaintext.end.div_ceil(chunk_size).max(first + 1);
        // One more byte shows whether the last of them ends the file.
        payload.offset(first)..payload.offset(end).saturating_add(1)
    }

    pub fn capacity(&self) -> usize {
        self.cutter.capacity() + self.arriving.capacity() + self.plaintext.capacity()
    }

    fn end(&self) -> u64 {
        self.start + self.plaintext.len() as u64
    }
}
