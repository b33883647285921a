//! One row of the 4 × 4 word matrix that ChaCha20 and BLAKE3 share, for several blocks at once.
#![forbid(unsafe_code)]

use super::vector::{Block, Vector, pick, picked};

/// Four words for each of `LANES` blocks, in `N` vectors, laid out in one of two ways.
///
/// - *Packed* (`N` is 1 or 2): each quad is one lane's row. A round is few instructions, so this
///   is the quickest way through a few blocks.
/// - *Sliced* (`N` is 4): vector `i` holds word `i` of every lane. Shuffles only rename registers,
///   so this is the quickest way through many.
#[derive(Clone, Copy)]
pub(crate) struct Row<V, const N: usize>([V; N]);

impl<V: Vector, const N: usize> Row<V, N> {
    pub const LANES: usize = N * V::QUADS;
    pub const SLICED: bool = N == 4;

    #[inline(always)]
    pub fn from_lanes(cpu: V::Cpu, row: impl Fn(usize) -> [u32; 4]) -> Self {
        Self::from_vectors(
            #[inline(always)]
            |i| {
                V::from_quads(
                    cpu,
                    #[inline(always)]
                    |quad| {
                        if Self::SLICED {
                            let lane = |position| row(position * V::QUADS + quad)[i];
                            [lane(0), lane(1), lane(2), lane(3)]
                        } else {
                            row(i * V::QUADS + quad)
                        }
                    },
                )
            },
        )
    }

    #[inline(always)]
    pub fn splat(cpu: V::Cpu, row: [u32; 4]) -> Self {
        Self::from_lanes(cpu, |_| row)
    }

    /// Each lane's own number, in its first word.
    #[inline(always)]
    pub fn lane_numbers(cpu: V::Cpu) -> Self {
        Self::from_lanes(cpu, |lane| [lane as u32, 0, 0, 0])
    }

    #[inline(always)]
    fn from_vectors(vector: impl Fn(usize) -> V) -> Self {
        Self(unrolled(vector))
    }

    /// Gives each lane's row to `sink`.
    #[inline(always)]
    pub fn for_each_lane(self, mut sink: impl FnMut(usize, [u8; 16])) {
        for (i, vector) in self.transpose().0.into_iter().enumerate() {
            for quad in 0..V::QUADS {
                sink(i * V::QUADS + quad, vector.quad(quad));
            }
        }
    }

    /// Reads a block for each lane, as four rows.
    #[inline(always)]
    pub fn load<'a>(cpu: V::Cpu, block: impl Fn(usize) -> &'a Block) -> [Self; 4] {
        let loaded: [[V; 4]; N] = unrolled(
            #[inline(always)]
            |i| {
                V::load_rows(
                    cpu,
                    #[inline(always)]
                    |quad| block(i * V::QUADS + quad),
                )
            },
        );
        unrolled(
            #[inline(always)]
            |row| Self::from_vectors(|i| loaded[i][row]).transpose(),
        )
    }

    /// The lanes' blocks, one after another, as they would lie in memory.
    #[inline(always)]
    pub fn join([a, b, c, d]: [Self; 4]) -> [[V; 4]; N] {
        let [a, b, c, d] = [a.transpose(), b.transpose(), c.transpose(), d.transpose()];
        unrolled(
            #[inline(always)]
            |i| V::join_rows([a.0[i], b.0[i], c.0[i], d.0[i]]),
        )
    }

    #[inline(always)]
    pub fn add(mut self, other: Self) -> Self {
        for i in 0..N {
            self.0[i] = self.0[i].add(other.0[i]);
        }
        self
    }

    #[inline(always)]
    pub fn xor(mut self, other: Self) -> Self {
        for i in 0..N {
            self.0[i] = self.0[i].xor(other.0[i]);
        }
        self
    }

    #[inline(always)]
    pub fn rotate_right(mut self, bits: u32) -> Self {
        for i in 0..N {
            self.0[i] = self.0[i].rotate_right(bits);
        }
        self
    }

    #[inline(always)]
    pub fn rotate_left(self, bits: u32) -> Self {
        self.rotate_right(32 - bits)
    }

    /// See [`Vector::barrier`].
    #[inline(always)]
    pub fn barrier(mut self) -> Self {
        for i in 0..N {
            self.0[i] = self.0[i].barrier();
        }
        self
    }

    /// In each lane, takes two words of `self` and then two of `other`. See [`pick`].
    #[inline(always)]
    pub fn shuffle<const PICK: i32>(self, other: Self) -> Self {
        let mut result = self;
        for i in 0..N {
            result.0[i] = match (Self::SLICED, i) {
                (true, 0 | 1) => self.0[picked::<PICK>(i)],
                (true, _) => other.0[picked::<PICK>(i)],
                (false, _) => self.0[i].shuffle::<PICK>(other.0[i]),
            };
        }
        result
    }

    /// Reorders the four words of each lane.
    #[inline(always)]
    pub fn permute<const PICK: i32>(self) -> Self {
        self.shuffle::<PICK>(self)
    }

    /// Lines up the diagonals of a matrix as columns. Row `b` stays put: a round finishes it last,
    /// so the three shuffles overlap with that work.
    #[inline(always)]
    pub fn to_diagonals([a, b, c, d]: [Self; 4]) -> [Self; 4] {
        [
            a.permute::<{ pick(3, 0, 1, 2) }>(),
            b,
            c.permute::<{ pick(1, 2, 3, 0) }>(),
            d.permute::<{ pick(2, 3, 0, 1) }>(),
        ]
    }

    /// Undoes [`Self::to_diagonals`].
    #[inline(always)]
    pub fn to_columns([a, b, c, d]: [Self; 4]) -> [Self; 4] {
        [
            a.permute::<{ pick(1, 2, 3, 0) }>(),
            b,
            c.permute::<{ pick(3, 0, 1, 2) }>(),
            d.permute::<{ pick(2, 3, 0, 1) }>(),
        ]
    }

    /// Converts a sliced row to or from the packed layout; leaves a packed row alone.
    #[inline(always)]
    fn transpose(mut self) -> Self {
        const EVEN: i32 = pick(0, 2, 0, 2);
        const ODD: i32 = pick(1, 3, 1, 3);
        if let [a, b, c, d] = &mut self.0[..] {
            // Unzipping twice transposes a 4 × 4 matrix.
            for _ in 0..2 {
                (*a, *b, *c, *d) = (
                    a.shuffle::<EVEN>(*b),
                    c.shuffle::<EVEN>(*d),
                    a.shuffle::<ODD>(*b),
                    c.shuffle::<ODD>(*d),
                );
            }
        }
        self
    }
}

/// An array of 1, 2 or 4 items, made without a loop. LLVM does not unroll a loop over wide vectors, so it would
/// keep them in memory and fold no constants.
#[cfg_attr(not(debug_assertions), inline(always))]
fn unrolled<T: Copy, const N: usize>(item: impl Fn(usize) -> T) -> [T; N] {
    let mut items = [item(0); N];
    match &mut items[..] {
        [_, b] => *b = item(1),
        [_, b, c, d] => (*b, *c, *d) = (item(1), item(2), item(3)),
        _ => {}
    }
    items
}
