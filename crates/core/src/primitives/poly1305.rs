//! Poly1305 (RFC 8439): a polynomial in `r` modulo p = 2¹³⁰ − 5, with one block to a coefficient.
//!
//! A number is five limbs of 26 bits, so that the same code serves one integer or a vector of
//! them. After [`carry`] each limb is below 2²⁶ + 2¹⁰. A product takes limbs below 2²⁸, and then
//! even two of them summed stay below 2⁶⁰.

use zeroize::Zeroize;

use crate::simd::{Backend, Kernel, MAX_LANES, Vector, Vector64};

pub(crate) const BLOCK_LEN: usize = 16;

/// Less than this does not repay computing the powers of `r`.
const VECTORS_FROM: usize = 256;

const LIMB_MASK: u64 = (1 << 26) - 1;

type Number<W = u64> = [W; 5];

/// The sum of some blocks, each multiplied by its power of `r`.
pub(crate) struct Poly1305 {
    backend: Backend,
    r: Number,
    sum: Number,
}

impl Poly1305 {
    /// Takes the first half of the one-time key.
    #[inline]
    pub fn new(backend: Backend, r: &[u8; 16]) -> Self {
        let r = u128::from_le_bytes(*r) & 0x0fff_fffc_0fff_fffc_0fff_fffc_0fff_ffff;
        Self { backend, r: limbs((), [r as u64, (r >> 64) as u64], 0), sum: [0; 5] }
    }

    /// Adds `data`, padded with zeros to whole blocks as the AEAD pads it.
    #[inline]
    pub fn update_padded(&mut self, mut data: &[u8]) {
        if data.len() >= VECTORS_FROM {
            data = self.backend.run(MAX_LANES, Lanes { state: self, data });
        }
        let (blocks, rest) = data.as_chunks::<BLOCK_LEN>();
        blocks.iter().for_each(|block| self.absorb(load((), block)));
        if !rest.is_empty() {
            let mut block = [0; BLOCK_LEN];
            block[..rest.len()].copy_from_slice(rest);
            self.absorb(load((), &block));
        }
    }

    /// Adds a message's last 1 to 15 bytes, marked at their end as plain Poly1305 marks them.
    pub fn update_short(&mut self, rest: &[u8]) {
        let mut block = [0; BLOCK_LEN];
        block[..rest.len()].copy_from_slice(rest);
        block[rest.len()] = 1;
        self.absorb(limbs((), u64::load_halves((), &block), 0));
    }

    /// An empty sum under the same key, for a later stretch of the message.
    #[cfg(feature = "std")]
    pub fn fork(&self) -> Self {
        Self { backend: self.backend, r: self.r, sum: [0; 5] }
    }

    /// Adds the `len` bytes that `later` has summed.
    #[cfg(feature = "std")]
    pub fn join(&mut self, later: &Self, len: usize) {
        let mut power = self.r;
        let mut blocks = len.div_ceil(BLOCK_LEN);
        while blocks != 0 {
            if blocks & 1 == 1 {
                self.sum = product(self.sum, power);
            }
            (power, blocks) = (product(power, power), blocks >> 1);
        }
        self.sum = carry((), add(self.sum, later.sum));
    }

    /// Takes the second half of the one-time key, and returns the tag.
    #[inline]
    pub fn finish(&self, s: &[u8; 16]) -> [u8; 16] {
        // The sum is below 2p. It is at least p exactly if adding 5 carries out of 130 bits, and
        // subtracting p is adding 5, since only 128 bits are kept.
        let excess = self.sum.iter().fold(5, |carry, limb| (limb + carry) >> 26);
        let mut tag = u128::from_le_bytes(*s).wrapping_add((5 * excess).into());
        for (i, &limb) in self.sum.iter().enumerate() {
            tag = tag.wrapping_add(u128::from(limb) << (26 * i));
        }
        tag.to_le_bytes()
    }

    #[inline(always)]
    fn absorb(&mut self, block: Number) {
        self.sum = product(add(self.sum, block), self.r);
    }
}

impl Drop for Poly1305 {
    #[inline]
    fn drop(&mut self) {
        self.r.zeroize();
        self.sum.zeroize();
    }
}

/// Horner's rule in each of n lanes, on every nth block. Returns the bytes that are left over.
struct Lanes<'a, 'b> {
    state: &'a mut Poly1305,
    data: &'b [u8],
}

impl<'b> Kernel for Lanes<'_, 'b> {
    type Output = &'b [u8];

    #[inline(always)]
    fn run<V: Vector, const N: usize>(self, cpu: V::Cpu) -> &'b [u8] {
        self.run_on::<V::Wide>(cpu)
    }
}

impl<'b> Lanes<'_, 'b> {
    #[inline(always)]
    fn run_on<W: Vector64>(self, cpu: W::Cpu) -> &'b [u8] {
        let Self { state, data } = self;
        let step = BLOCK_LEN * W::LANES;
        let power = (0..W::LANES.ilog2()).fold(state.r, |power, _| product(power, power));
        let once = Factor::<W>::new(spread(cpu, power, W::LANES));
        let twice = Factor::<W>::new(spread(cpu, product(power, power), W::LANES));

        let (first, mut data) = data.split_at(step);
        let mut sums = add(spread(cpu, state.sum, 1), load(cpu, first));
        // Two steps to one carry: the chain of carries is what limits the speed.
        while let Some(pair) = data.split_off(..2 * step) {
            let blocks = once.multiply_add(load(cpu, pair), load(cpu, &pair[step..]));
            sums = carry(cpu, twice.multiply_add(sums, blocks));
        }
        if let Some(last) = data.split_off(..step) {
            sums = carry(cpu, once.multiply_add(sums, load(cpu, last)));
        }

        state.sum = [0; 5];
        for lane in (0..W::LANES).step_by(2).chain((1..W::LANES).step_by(2)) {
            let [a, b, c, d, e] = sums;
            state.absorb([a.lane(lane), b.lane(lane), c.lane(lane), d.lane(lane), e.lane(lane)]);
        }
        data
    }
}

/// A number to multiply by. Limbs that would land past 2¹³⁰ wrap around, times 5.
struct Factor<W> {
    limbs: Number<W>,
    wrapped: Number<W>,
}

impl<W: Vector64> Factor<W> {
    #[inline(always)]
    fn new(limbs: Number<W>) -> Self {
        let mut wrapped = limbs;
        for limb in &mut wrapped {
            *limb = times_five(*limb);
        }
        Self { limbs, wrapped }
    }

    /// `self * number + sum`, not yet carried.
    #[inline(always)]
    fn multiply_add(&self, number: Number<W>, mut sum: Number<W>) -> Number<W> {
        for (i, limb) in number.into_iter().enumerate() {
            for (k, sum) in sum.iter_mut().enumerate() {
                let factor = if k >= i { self.limbs[k - i] } else { self.wrapped[5 + k - i] };
                *sum = sum.add64(limb.multiply(factor));
            }
        }
        sum
    }
}

#[inline]
fn product(a: Number, b: Number) -> Number {
    carry((), Factor::new(b).multiply_add(a, [0; 5]))
}

#[inline(always)]
fn add<W: Vector64>(mut a: Number<W>, b: Number<W>) -> Number<W> {
    for i in 0..5 {
        a[i] = a[i].add64(b[i]);
    }
    a
}

#[inline(always)]
fn times_five<W: Vector64>(limb: W) -> W {
    limb.shift_left(2).add64(limb)
}

/// Two chains of carries, from limbs 0 and 3, take turns so that they overlap.
#[cfg_attr(not(debug_assertions), inline(always))]
fn carry<W: Vector64>(cpu: W::Cpu, mut number: Number<W>) -> Number<W> {
    let mask = W::from_lanes(cpu, |_| LIMB_MASK);
    for from in [0, 3, 1, 4, 2, 0, 3] {
        let (carry, to) = (number[from].shift_right(26), (from + 1) % 5);
        number[from] = number[from].and(mask);
        number[to] = number[to].add64(if to == 0 { times_five(carry) } else { carry });
    }
    number
}

/// `number` in the first `lanes` lanes, and zero in the rest.
#[inline(always)]
fn spread<W: Vector64>(cpu: W::Cpu, number: Number, lanes: usize) -> Number<W> {
    let mut spread = [W::from_lanes(cpu, |_| 0); 5];
    for (vector, limb) in spread.iter_mut().zip(number) {
        *vector = W::from_lanes(cpu, |lane| if lane < lanes { limb } else { 0 });
    }
    spread
}

/// A whole block for each lane, with its marker bit at 2¹²⁸.
#[inline(always)]
fn load<W: Vector64>(cpu: W::Cpu, bytes: &[u8]) -> Number<W> {
    limbs(cpu, W::load_halves(cpu, bytes), 1)
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn limbs<W: Vector64>(cpu: W::Cpu, [low, high]: [W; 2], marker: u64) -> Number<W> {
    let mask = W::from_lanes(cpu, |_| LIMB_MASK);
    [
        low.and(mask),
        low.shift_right(26).and(mask),
        low.shift_right(52).add64(high.shift_left(12)).and(mask),
        high.shift_right(14).and(mask),
        high.shift_right(40).add64(W::from_lanes(cpu, |_| marker << 24)),
    ]
}
