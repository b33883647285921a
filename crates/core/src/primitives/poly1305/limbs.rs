//! Poly1305's numbers as five limbs of 26 bits, which suit vectors and need no clamped factor.
//!
//! The same code serves one integer or a vector of them. [`carry`] takes limbs below 2⁶⁰ and
//! leaves them below 2²⁶ + 2¹¹. A product takes one such factor and one with limbs below 2²⁸, and
//! then even two products summed stay below 2⁶⁰.

use super::{BLOCK_LEN, Horner, Number};
use crate::runtime::foreign::{Room, Source};
use crate::simd::{Kernel, MAX_BYTES, Vector, Vector64};

const LIMB_MASK: u64 = (1 << 26) - 1;

type Limbs<W = u64> = [W; 5];

/// `earlier` × `r`^`blocks` + `later`
#[cfg(feature = "std")]
pub(super) fn join(earlier: Number, r: u128, mut blocks: usize, later: Number) -> Number {
    let (mut sum, mut power) = (split(earlier), split(Number { low: r, top: 0 }));
    while blocks != 0 {
        if blocks & 1 == 1 {
            sum = product(sum, power);
        }
        (power, blocks) = (product(power, power), blocks >> 1);
    }
    unite(carry((), add(sum, split(later))))
}

/// Horner's rule in each of n lanes, on every nth block. Returns the bytes that are left over.
pub(super) struct Lanes<'a, 'b> {
    pub state: &'a mut Horner,
    pub blocks: Blocks<'b>,
}

impl<'b> Kernel for Lanes<'_, 'b> {
    type Output = Blocks<'b>;

    #[inline(always)]
    fn run<V: Vector, const N: usize>(self, cpu: V::Cpu) -> Blocks<'b> {
        self.run_on::<V::Wide>(cpu)
    }
}

impl<'b> Lanes<'_, 'b> {
    #[inline(always)]
    fn run_on<W: Vector64>(self, cpu: W::Cpu) -> Blocks<'b> {
        let Self { state, mut blocks } = self;
        // Without vectors, 64-bit words are quicker.
        if W::LANES == 1 {
            return blocks;
        }
        let step = BLOCK_LEN * W::LANES;
        let r = split(Number { low: state.r, top: 0 });
        let power = (0..W::LANES.ilog2()).fold(r, |power, _| product(power, power));
        let once = Factor::<W>::new(spread(cpu, power, W::LANES));
        let twice = Factor::<W>::new(spread(cpu, product(power, power), W::LANES));

        let mut sums = add(spread(cpu, split(state.sum), 1), blocks.load(cpu));
        // Each pass takes two steps and carries only once, because the chain of carries is what
        // limits the speed.
        while blocks.data.len() >= 2 * step {
            let pair = once.multiply_add(blocks.load(cpu), blocks.load(cpu));
            sums = carry(cpu, twice.multiply_add(sums, pair));
        }
        if blocks.data.len() >= step {
            sums = carry(cpu, once.multiply_add(sums, blocks.load(cpu)));
        }

        state.sum = Number::default();
        for lane in (0..W::LANES).step_by(2).chain((1..W::LANES).step_by(2)) {
            let [a, b, c, d, e] = sums;
            let limbs = [a.lane(lane), b.lane(lane), c.lane(lane), d.lane(lane), e.lane(lane)];
            state.absorb(unite(limbs));
        }
        blocks
    }
}

/// A number to multiply by. Limbs that would land past 2¹³⁰ wrap around, times 5.
struct Factor<W> {
    limbs: Limbs<W>,
    wrapped: Limbs<W>,
}

impl<W: Vector64> Factor<W> {
    #[inline(always)]
    fn new(limbs: Limbs<W>) -> Self {
        let mut wrapped = limbs;
        for limb in &mut wrapped {
            *limb = times_five(*limb);
        }
        Self { limbs, wrapped }
    }

    /// `self * number + sum`, not yet carried.
    #[inline(always)]
    fn multiply_add(&self, number: Limbs<W>, mut sum: Limbs<W>) -> Limbs<W> {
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
fn product(a: Limbs, b: Limbs) -> Limbs {
    carry((), Factor::new(b).multiply_add(a, [0; 5]))
}

#[inline(always)]
fn add<W: Vector64>(mut a: Limbs<W>, b: Limbs<W>) -> Limbs<W> {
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
fn carry<W: Vector64>(cpu: W::Cpu, mut number: Limbs<W>) -> Limbs<W> {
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
fn spread<W: Vector64>(cpu: W::Cpu, number: Limbs, lanes: usize) -> Limbs<W> {
    let mut spread = [W::from_lanes(cpu, |_| 0); 5];
    for (vector, limb) in spread.iter_mut().zip(number) {
        *vector = W::from_lanes(cpu, |lane| if lane < lanes { limb } else { 0 });
    }
    spread
}

pub(super) struct Blocks<'a> {
    pub data: Source<'a>,
    /// Where to copy each block as it is taken. The stores hide behind the multiplications.
    pub copy: Option<Room<'a>>,
}

impl Blocks<'_> {
    /// Takes a whole block for each lane, and gives it its marker bit at 2¹²⁸. The compiler removes
    /// the copy in `bytes`, which leaves two loads.
    #[inline(always)]
    fn load<W: Vector64>(&mut self, cpu: W::Cpu) -> Limbs<W> {
        let bytes = &mut [0; MAX_BYTES][..BLOCK_LEN * W::LANES];
        self.data.take(bytes.len()).copy_to(bytes);
        if let Some(copy) = &mut self.copy {
            copy.push(&*bytes);
        }
        limbs(cpu, W::load_halves(cpu, bytes), 1)
    }
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn limbs<W: Vector64>(cpu: W::Cpu, [low, high]: [W; 2], top: u64) -> Limbs<W> {
    let mask = W::from_lanes(cpu, |_| LIMB_MASK);
    [
        low.and(mask),
        low.shift_right(26).and(mask),
        low.shift_right(52).add64(high.shift_left(12)).and(mask),
        high.shift_right(14).and(mask),
        high.shift_right(40).add64(W::from_lanes(cpu, |_| top << 24)),
    ]
}

#[inline(always)]
fn split(Number { low, top }: Number) -> Limbs {
    limbs((), [low as u64, (low >> 64) as u64], top)
}

/// Takes limbs that have been carried.
#[inline(always)]
fn unite(limbs: Limbs) -> Number {
    let [a, b, c, d, e] = limbs.map(u128::from);
    let rest = Number { low: a + (b << 26) + (c << 52) + (d << 78), top: 0 };
    rest.add(Number { low: e << 104, top: limbs[4] >> 24 })
}
