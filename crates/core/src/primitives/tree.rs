//! The BLAKE3 tree over an input that lies in several pieces, or does not exist yet.

use super::blake3::{CHUNK_LEN, Cv, Keyed};

/// A subtree of up to this many chunks is hashed level by level, which keeps the lanes full. It is
/// also how much ciphertext is written before it is hashed, so it must fit the L2 cache.
const TILE_CHUNKS: usize = 64;
const TILE_LEN: usize = TILE_CHUNKS * CHUNK_LEN;

const PARTS: usize = 4;

/// Bytes to hash. They are asked for one tile at a time, perhaps from several threads.
pub(crate) trait Input: Send + Sized {
    fn len(&self) -> usize;
    /// Splits off the first `len` bytes.
    fn take(&mut self, len: usize) -> Self;
    /// Produces the bytes: the concatenation of the parts.
    fn parts(&mut self) -> [&[u8]; PARTS];
}

/// The keyed hash of `input`, which is not empty.
#[inline]
pub(crate) fn hash(keyed: Keyed<'_>, input: &mut impl Input) -> Cv {
    #[cfg(feature = "std")]
    let plan = crate::runtime::threads::Plan::new(input.len());
    #[cfg(feature = "std")]
    if let Some(piece_len) = plan.piece_len {
        // `piece_len` is a power of two, so each piece is a subtree.
        let pieces = (0..input.len())
            .step_by(piece_len)
            .map(|position| (position, input.take(piece_len.min(input.len()))));
        let mut cvs = plan.map(pieces, |(at, mut piece)| subtree(keyed, &mut piece, at, false));
        let mut scratch = cvs.clone();
        return reduce(keyed, &mut cvs, &mut scratch, true);
    }
    subtree(keyed, input, 0, true)
}

fn subtree(keyed: Keyed<'_>, input: &mut impl Input, position: usize, root: bool) -> Cv {
    let len = input.len();
    let index = (position / CHUNK_LEN) as u64;
    // The size classes keep a short message from paying to zero a long one's scratch space.
    if len <= CHUNK_LEN / 8 {
        chunk::<{ CHUNK_LEN / 8 }>(keyed, Parts(input.parts()), len, index, root)
    } else if len <= CHUNK_LEN {
        chunk::<CHUNK_LEN>(keyed, Parts(input.parts()), len, index, root)
    } else if len <= 8 * CHUNK_LEN {
        tile::<8>(keyed, Parts(input.parts()), len, index, root)
    } else if len <= TILE_LEN {
        tile::<TILE_CHUNKS>(keyed, Parts(input.parts()), len, index, root)
    } else {
        let left_len = 1 << (len - 1).ilog2();
        let left = subtree(keyed, &mut input.take(left_len), position, false);
        let right = subtree(keyed, input, position + left_len, false);
        reduce(keyed, &mut [left, right], &mut [[0; 32]], root)
    }
}

#[inline(always)]
fn chunk<const MAX: usize>(
    keyed: Keyed<'_>,
    mut parts: Parts<'_>,
    len: usize,
    index: u64,
    root: bool,
) -> Cv {
    let (mut chunk, mut cv) = ([0; MAX], [[0; 32]]);
    parts.copy_to(&mut chunk);
    keyed.chunks(&[&chunk], len, index, root, &mut cv);
    cv[0]
}

/// Hashes two to `MAX` chunks where they lie. Only a chunk that is short or spans two
/// parts is copied, and each part ends at most one of those.
fn tile<const MAX: usize>(
    keyed: Keyed<'_>,
    mut parts: Parts<'_>,
    len: usize,
    index: u64,
    root: bool,
) -> Cv {
    let count = len.div_ceil(CHUNK_LEN);
    let last_len = len - (count - 1) * CHUNK_LEN;
    let mut copies = [(); PARTS].map(|()| None);
    let mut copies = copies.iter_mut();
    let mut chunks: [&[u8]; MAX] = [&[]; MAX];
    for chunk in &mut chunks[..count] {
        *chunk = parts.take_chunk().unwrap_or_else(|| {
            let copy = copies.next().expect("one copy for each part").insert([0; CHUNK_LEN]);
            parts.copy_to(copy);
            copy
        });
    }

    let (mut cvs, mut done) = ([[0; 32]; MAX], 0);
    while done < count {
        let mut width = keyed.backend.width().min(count - done);
        // The MAC also covers two lengths, so a message of 2ⁿ bytes ends in a very short extra
        // chunk. Hashing that alone is quicker than moving all the chunks to a wider row.
        if done + width == count && keyed.backend.fills_a_row(width - 1) && last_len < CHUNK_LEN / 2
        {
            width -= 1;
        }
        let last_len = if done + width == count { last_len } else { CHUNK_LEN };
        let chunks = &chunks[done..][..width];
        keyed.chunks(chunks, last_len, index + done as u64, false, &mut cvs[done..]);
        done += width;
    }
    reduce(keyed, &mut cvs[..count], &mut [[0; 32]; MAX], root)
}

/// Joins subtrees of one size (the last may be smaller) level by level. `scratch` is at least half
/// as long as `cvs`, rounded up.
fn reduce<'a>(
    keyed: Keyed<'_>,
    mut cvs: &'a mut [Cv],
    mut scratch: &'a mut [Cv],
    root: bool,
) -> Cv {
    while cvs.len() > 1 {
        let (pairs, odd) = cvs.as_chunks();
        let level = &mut scratch[..cvs.len().div_ceil(2)];
        keyed.parents(pairs, root && cvs.len() == 2, level);
        if let [odd] = odd {
            level[pairs.len()] = *odd;
        }
        (cvs, scratch) = (level, cvs);
    }
    cvs[0]
}

/// Bytes that lie in several pieces.
#[derive(Default)]
pub(crate) struct Parts<'a>(pub [&'a [u8]; PARTS]);

impl<'a> Parts<'a> {
    /// The next chunk, if one part holds the whole of it.
    #[inline]
    pub fn take_chunk(&mut self) -> Option<&'a [u8]> {
        self.0.iter_mut().find(|part| !part.is_empty())?.split_off(..CHUNK_LEN)
    }

    /// Moves the next bytes to `out`, until it is full or none are left.
    #[inline]
    pub fn copy_to(&mut self, mut out: &mut [u8]) {
        for part in self.0.iter_mut().filter(|part| !part.is_empty()) {
            let len = part.len().min(out.len());
            out[..len].copy_from_slice(&part[..len]);
            (*part, out) = (&part[len..], &mut out[len..]);
        }
    }
}

impl Input for Parts<'_> {
    #[inline]
    fn len(&self) -> usize {
        self.0.iter().map(|part| part.len()).sum()
    }

    fn take(&mut self, mut len: usize) -> Self {
        Self(self.0.each_mut().map(|part| {
            let head;
            (head, *part) = part.split_at(part.len().min(len));
            len -= head.len();
            head
        }))
    }

    #[inline]
    fn parts(&mut self) -> [&[u8]; PARTS] {
        self.0
    }
}
