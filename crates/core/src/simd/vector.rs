//! What a backend supplies, and what a kernel is.

/// ChaCha20 and BLAKE3 both work on blocks of sixteen 32-bit words.
pub(crate) const BLOCK_LEN: usize = 64;
pub(crate) type Block = [u8; BLOCK_LEN];

/// The most blocks that one state holds, on any backend.
pub(crate) const MAX_LANES: usize = 16;

/// The most blocks in any row: two such states.
pub(crate) const MAX_WIDTH: usize = 2 * MAX_LANES;

/// The largest [`Vector::BYTES`].
pub(crate) const MAX_BYTES: usize = 4 * MAX_WIDTH;

/// A register of 32-bit words, seen as one or more 128-bit *quads*. Bytes are little-endian.
///
/// Every constructor takes the `Cpu` token, so a value proves that its instructions exist. A
/// register of more than one quad needs its own `store`, `load_rows` and `join_rows`.
pub(crate) trait Vector: Copy {
    type Cpu: Copy;
    type Wide: Vector64<Cpu = Self::Cpu>;
    const QUADS: usize;
    const BYTES: usize = 16 * Self::QUADS;

    fn from_quads(cpu: Self::Cpu, quad: impl Fn(usize) -> [u32; 4]) -> Self;
    fn quad(self, index: usize) -> [u8; 16];

    /// Reads the first `BYTES` of `bytes`.
    fn load(cpu: Self::Cpu, bytes: &[u8]) -> Self;
    /// Writes the first `BYTES` of `bytes`.
    #[inline(always)]
    fn store(self, bytes: &mut [u8]) {
        const { assert!(Self::QUADS == 1) };
        bytes[..16].copy_from_slice(&self.quad(0));
    }

    /// Reads a block for each quad: quad `q` of result `r` is row `r` of `block(q)`.
    #[inline(always)]
    fn load_rows<'a>(cpu: Self::Cpu, block: impl Fn(usize) -> &'a Block) -> [Self; 4] {
        const { assert!(Self::QUADS == 1) };
        let row = |i: usize| Self::load(cpu, &block(0)[16 * i..]);
        [row(0), row(1), row(2), row(3)]
    }
    /// Undoes `load_rows`: the results, one after another, are the blocks, one after another.
    #[inline(always)]
    fn join_rows(rows: [Self; 4]) -> [Self; 4] {
        const { assert!(Self::QUADS == 1) };
        rows
    }

    fn add(self, other: Self) -> Self;
    fn xor(self, other: Self) -> Self;
    /// `bits` is a constant in `1..32`.
    fn rotate_right(self, bits: u32) -> Self;
    /// In each quad, takes two words of `self` and then two of `other`. See [`pick`].
    fn shuffle<const PICK: i32>(self, other: Self) -> Self;

    /// Keeps the compiler from merging the computation of `self` with its uses.
    #[inline(always)]
    fn barrier(self) -> Self {
        self
    }

    /// Hints that `address` will be read soon. It need not be valid.
    #[inline(always)]
    fn prefetch(_address: *const u8) {}
}

/// A register of 64-bit lanes, for Poly1305. Like a [`Vector`], it proves that it can be used.
pub(crate) trait Vector64: Copy {
    type Cpu: Copy;
    const LANES: usize;

    fn from_lanes(cpu: Self::Cpu, lane: impl Fn(usize) -> u64) -> Self;
    fn lane(self, index: usize) -> u64;

    /// Reads 16 bytes for each lane, and returns their low and high halves. Of the pieces in
    /// `bytes`, the first half go to the even lanes and the second half to the odd ones.
    fn load_halves(cpu: Self::Cpu, bytes: &[u8]) -> [Self; 2];

    fn add64(self, other: Self) -> Self;
    /// The full products of lanes that are below 2³².
    fn multiply(self, other: Self) -> Self;
    fn and(self, other: Self) -> Self;
    /// `bits` is a constant in `1..64`.
    fn shift_left(self, bits: u32) -> Self;
    /// `bits` is a constant in `1..64`.
    fn shift_right(self, bits: u32) -> Self;
}

/// [`Vector64::load_halves`] for a register that is also a [`Vector`].
#[inline(always)]
#[allow(dead_code, reason = "the portable backend multiplies plain integers")]
pub(super) fn load_halves<V: Vector>(cpu: V::Cpu, bytes: &[u8]) -> [V; 2] {
    let (a, b) = (V::load(cpu, bytes), V::load(cpu, &bytes[V::BYTES..]));
    [a.shuffle::<{ pick(0, 1, 0, 1) }>(b), a.shuffle::<{ pick(2, 3, 2, 3) }>(b)]
}

/// A computation on `Row::<V, N>::LANES` blocks side by side.
///
/// `run` and all that it calls must be `#[inline(always)]`, and so must any closure with a vector
/// operation in it: only code inlined into the backend is compiled with the backend's instructions.
/// The largest parts are exempt in debug builds, where inlining them makes a stack frame of 500 KiB.
pub(crate) trait Kernel {
    type Output;
    fn run<V: Vector, const N: usize>(self, cpu: V::Cpu) -> Self::Output;
}

/// The argument of `shuffle`: words `a` and `b` of the first operand, `c` and `d` of the second.
pub(crate) const fn pick(a: i32, b: i32, c: i32, d: i32) -> i32 {
    a | b << 2 | c << 4 | d << 6
}

/// The word that `PICK` puts in `position`.
#[inline(always)]
pub(super) const fn picked<const PICK: i32>(position: usize) -> usize {
    (PICK as usize >> (2 * position)) & 3
}

/// The byte order that rotates every word right by `bytes`.
#[inline(always)]
#[allow(dead_code, reason = "the portable backend has no byte shuffle")]
pub(super) const fn byte_rotation(bytes: u32) -> [u32; 4] {
    let first = 0x0302_0100_u32.rotate_right(8 * bytes);
    [first, first + 0x0404_0404, first + 0x0808_0808, first + 0x0c0c_0c0c]
}
