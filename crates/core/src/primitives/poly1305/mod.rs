//! Poly1305 (RFC 8439): a polynomial in `r` modulo p = 2¹³⁰ − 5, with one block to a coefficient.
//!
//! This file takes one block at a time, in 64-bit words. Vectors and powers of `r` are in [`limbs`].

mod limbs;
#[cfg(test)]
mod tests;

use zeroize::Zeroize;

use crate::runtime::foreign::{Room, Source};
use crate::simd::{Backend, MAX_LANES};

pub(crate) const BLOCK_LEN: usize = 16;

/// Less than this does not repay computing the powers of `r`.
const VECTORS_FROM: usize = 384;

/// The number `low` + 2¹²⁸ × `top`, where `top` is at most 4. So it is below 2p.
#[derive(Clone, Copy, Default)]
struct Number {
    low: u128,
    top: u64,
}

/// The sum of some blocks, each multiplied by its power of `r`.
#[derive(Clone, Copy)]
pub(super) struct Horner {
    r: u128,
    sum: Number,
}

/// A [`Horner`] that is wiped on drop, and so must stay in memory. A kernel works on a copy.
pub(crate) struct Poly1305 {
    backend: Backend,
    pub(super) horner: Horner,
}

impl Poly1305 {
    /// Takes the first half of the one-time key.
    #[inline]
    pub fn new(backend: Backend, r: &[u8; 16]) -> Self {
        let r = u128::from_le_bytes(*r) & 0x0fff_fffc_0fff_fffc_0fff_fffc_0fff_ffff;
        Self { backend, horner: Horner { r, sum: Number::default() } }
    }

    /// Adds `data`, padded with zeros to whole blocks as the AEAD pads it.
    #[inline]
    pub fn update_padded<'a>(&mut self, data: impl Into<Source<'a>>) {
        self.update_copying(data.into(), None);
    }

    /// Like [`Self::update_padded`], and fills `copy` with `data`, which then must not be able to change.
    #[inline(always)]
    pub fn update_copying<'a>(&mut self, data: Source<'a>, copy: Option<Room<'a>>) {
        if data.len() < VECTORS_FROM {
            return self.update_in_words(data, copy);
        }
        let (state, blocks) = (&mut self.horner, limbs::Blocks { data, copy });
        let rest = self.backend.run(MAX_LANES, limbs::Lanes { state, blocks });
        self.update_in_words(rest.data, rest.copy);
    }

    #[inline(always)]
    fn update_in_words(&mut self, mut data: Source<'_>, copy: Option<Room<'_>>) {
        if let Some(mut copy) = copy {
            copy.push(data);
        }
        while data.len() >= BLOCK_LEN {
            self.horner.update_blocks(&[data.take(BLOCK_LEN).read(0)]);
        }
        if !data.is_empty() {
            let mut block = [0; BLOCK_LEN];
            data.copy_to(&mut block[..data.len()]);
            self.horner.update_blocks(&[block]);
        }
    }

    /// Adds a message's last 1 to 15 bytes, marked at their end as plain Poly1305 marks them.
    pub fn update_short(&mut self, rest: &[u8]) {
        let mut block = [0; BLOCK_LEN];
        block[..rest.len()].copy_from_slice(rest);
        block[rest.len()] = 1;
        self.horner.absorb(Number { low: u128::from_le_bytes(block), top: 0 });
    }

    /// An empty sum under the same key, for a later stretch of the message.
    #[cfg(feature = "std")]
    pub fn fork(&self) -> Self {
        Self { backend: self.backend, horner: Horner { sum: Number::default(), ..self.horner } }
    }

    /// Adds the `len` bytes that `later` has summed.
    #[cfg(feature = "std")]
    pub fn join(&mut self, later: &Self, len: usize) {
        let Horner { r, sum } = &mut self.horner;
        *sum = limbs::join(*sum, *r, len.div_ceil(BLOCK_LEN), later.horner.sum);
    }

    /// Takes the second half of the one-time key, and returns the tag.
    #[inline]
    pub fn finish(&self, s: &[u8; 16]) -> [u8; 16] {
        // The sum is at least p exactly if adding 5 carries out of 130 bits, and subtracting p is
        // adding 5, since only 128 bits are kept.
        let excess = self.horner.sum.add(Number { low: 5, top: 0 }).top >> 2;
        let reduced = self.horner.sum.low.wrapping_add((5 * excess).into());
        reduced.wrapping_add(u128::from_le_bytes(*s)).to_le_bytes()
    }
}

impl Horner {
    /// Adds whole blocks, without using the vector units.
    #[inline(always)]
    pub fn update_blocks(&mut self, blocks: &[[u8; BLOCK_LEN]]) {
        for block in blocks {
            self.absorb(Number { low: u128::from_le_bytes(*block), top: 1 });
        }
    }

    /// `sum = (sum + block) × r`
    #[inline(always)]
    fn absorb(&mut self, block: Number) {
        let wide = |a: u64, b: u64| u128::from(a) * u128::from(b);
        let Number { low, top: h2 } = self.sum.add(block);
        let (h0, h1) = (low as u64, (low >> 64) as u64);
        // Both words of `r` are below 2⁶⁰ and `h2` is at most 9, so nothing here overflows.
        let (r0, r1) = (self.r as u64, (self.r >> 64) as u64);
        // 2¹³⁰ is 5 modulo p, and `r1` is a multiple of 4. So this is `r1` × 2¹²⁸.
        let wrapped_r1 = r1 + (r1 >> 2);

        let d0 = wide(h0, r0) + wide(h1, wrapped_r1);
        let d1 = wide(h0, r1) + wide(h1, r0) + u128::from(h2 * wrapped_r1) + (d0 >> 64);
        let d2 = h2 * r0 + (d1 >> 64) as u64;

        let wrapped = Number { low: ((d2 & !3) + (d2 >> 2)).into(), top: 0 };
        self.sum = Number { low: d1 << 64 | u128::from(d0 as u64), top: d2 & 3 }.add(wrapped);
    }
}

impl Drop for Poly1305 {
    #[inline]
    fn drop(&mut self) {
        let Horner { r, sum: Number { low, top } } = &mut self.horner;
        r.zeroize();
        low.zeroize();
        top.zeroize();
    }
}

impl Number {
    /// The plain sum, whose `top` may be larger than 4.
    #[inline(always)]
    fn add(self, other: Self) -> Self {
        let (low, carry) = self.low.overflowing_add(other.low);
        Self { low, top: self.top + other.top + u64::from(carry) }
    }
}
