//! Incremental BLAKE3 whose large updates run on our threads.
//!
//! The `blake3` crate hashes each piece of the input as a subtree, and this joins the subtrees.

use blake3::hazmat::{self, ChainingValue, HasherExt, Mode};
use zeroize::Zeroizing;

use crate::runtime::threads;
use crate::runtime::vec::WipedVec;

const PIECE_LEN: usize = 64 << 10;

/// Bounds the memory that the pieces' results take.
const ROUND_LEN: usize = 256 << 20;

/// BLAKE3 alone is twice as fast as the AEAD, so a thread needs twice as much to do.
pub(super) const MIN_SHARE: usize = 2 * threads::MIN_SHARE;

type Hasher = Zeroizing<blake3::Hasher>;

#[derive(Clone)]
pub(super) struct Blake3 {
    key: Key,
    /// The last piece. It stays open even when full, since it may turn out to be the root.
    last: Hasher,
    /// How many pieces come before it.
    pieces: u64,
    /// Their subtrees, largest first: one for each set bit of `pieces`.
    subtrees: WipedVec<ChainingValue>,
}

#[derive(Clone)]
enum Key {
    None,
    Mac(Zeroizing<[u8; 32]>),
    Context(hazmat::ContextKey),
}

impl Key {
    fn mode(&self) -> Mode<'_> {
        match self {
            Self::None => Mode::Hash,
            Self::Mac(key) => Mode::KeyedHash(key),
            Self::Context(key) => Mode::DeriveKeyMaterial(key),
        }
    }

    fn start(&self, piece: u64) -> Hasher {
        let mut hasher = Zeroizing::new(match self {
            Self::None => blake3::Hasher::new(),
            Self::Mac(key) => blake3::Hasher::new_keyed(key),
            Self::Context(key) => blake3::Hasher::new_from_context_key(key),
        });
        hasher.set_input_offset(piece * PIECE_LEN as u64);
        hasher
    }
}

impl Blake3 {
    pub fn new(key: Option<&[u8; 32]>, context: Option<&str>) -> Self {
        let key = match (key, context) {
            (Some(key), _) => Key::Mac((*key).into()),
            (_, Some(context)) => Key::Context(hazmat::hash_derive_key_context(context)),
            _ => Key::None,
        };
        Self { last: key.start(0), key, pieces: 0, subtrees: WipedVec::with_capacity(0) }
    }

    pub fn update(&mut self, input: &[u8]) {
        for round in input.chunks(ROUND_LEN) {
            match round.split_at_checked(PIECE_LEN - self.last.count() as usize) {
                Some((head, rest)) if !rest.is_empty() => self.cross_pieces(head, rest),
                _ => _ = self.last.update(round),
            }
        }
    }

    /// `head` completes the open piece, and `rest` ends in a new one.
    fn cross_pieces(&mut self, head: &[u8], rest: &[u8]) {
        let (first, count) = (self.pieces, rest.len().div_ceil(PIECE_LEN));
        let mut new_last = self.key.start(first + count as u64);
        let (key, mut ends) = (&self.key, [Some(&mut self.last), Some(&mut new_last)]);
        let pieces = (0..count + 1).map(|i| match i {
            0 => (i, head, ends[0].take()),
            _ if i == count => (i, &rest[(i - 1) * PIECE_LEN..], ends[1].take()),
            _ => (i, &rest[(i - 1) * PIECE_LEN..][..PIECE_LEN], None),
        });
        let plan = threads::Plan::at_most((head.len() + rest.len()) / MIN_SHARE);
        let mut subtrees = plan.map(pieces, |(i, bytes, open)| match open {
            Some(hasher) => {
                hasher.update(bytes);
                (i < count).then(|| hasher.finalize_non_root())
            }
            None => Some(key.start(first + i as u64).update(bytes).finalize_non_root()),
        });
        subtrees.drain().flatten().for_each(|subtree| self.push(subtree));
        self.last = new_last;
    }

    /// More input follows, so none of these merges is the root.
    fn push(&mut self, mut subtree: ChainingValue) {
        self.pieces += 1;
        for _ in 0..self.pieces.trailing_zeros() {
            let left = self.subtrees.pop().expect("one for each set bit");
            subtree = hazmat::merge_subtrees_non_root(&left, &subtree, self.key.mode());
        }
        self.subtrees.push(subtree);
    }

    pub fn finalize(&self, out: &mut [u8]) {
        let mut reader = Zeroizing::new(match self.subtrees.split_first() {
            None => self.last.finalize_xof(),
            Some((left, others)) => {
                let right = others.iter().rfold(self.last.finalize_non_root(), |right, left| {
                    hazmat::merge_subtrees_non_root(left, &right, self.key.mode())
                });
                hazmat::merge_subtrees_root_xof(left, &right, self.key.mode())
            }
        });
        reader.fill(out);
    }
}
