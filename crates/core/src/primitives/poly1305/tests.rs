//! Each step from sums at their stated bound, which a message reaches too seldom for a test to meet.

use num_bigint::BigUint;

use super::{Backend, Number, Poly1305};

const KEYS: [u128; 4] = [0, 1, 2, u128::MAX];

/// Every `top`, over runs of ones that end at the edges of limbs and words.
fn numbers() -> impl Iterator<Item = Number> {
    let ones = [0, 1, 26, 52, 64, 78, 104].map(|bits| (1 << bits) - 1);
    let lows = ones.into_iter().flat_map(|low: u128| [low, !low]).chain([!4, !5]);
    lows.flat_map(|low| (0..=4).map(move |top| Number { low, top }))
}

fn big(number: Number) -> BigUint {
    (BigUint::from(number.top) << 128) + number.low
}

fn start(backend: Backend, r: u128, sum: Number) -> Poly1305 {
    let mut mac = Poly1305::new(backend, &r.to_le_bytes());
    mac.horner.sum = sum;
    mac
}

#[track_caller]
fn check(mac: &Poly1305, expected: BigUint) {
    let p = (BigUint::from(1_u8) << 130) - 5_u8;
    let expected = expected % &p;
    assert!(mac.horner.sum.top <= 4);
    assert_eq!(big(mac.horner.sum) % &p, expected);
    let tag = u128::from_le_bytes(mac.finish(&[0; 16]));
    assert_eq!(BigUint::from(tag), expected & BigUint::from(u128::MAX));
}

#[test]
fn any_two_sums_are_absorbed_and_joined() {
    let backend = Backend::available().next().unwrap();
    for (a, b) in numbers().flat_map(|a| numbers().map(move |b| (a, b))) {
        for (r, blocks) in KEYS.into_iter().zip([0, 1, 2, 3]) {
            let mut mac = start(backend, r, a);
            mac.horner.absorb(b);
            check(&mac, (big(a) + big(b)) * mac.horner.r);

            let mut mac = start(backend, r, a);
            mac.join(&start(backend, r, b), 16 * blocks);
            check(&mac, big(a) * BigUint::from(mac.horner.r).pow(blocks as u32) + big(b));
        }
    }
}

#[test]
fn vectors_go_on_from_any_sum() {
    let block = big(Number { low: u128::MAX, top: 1 });
    for backend in Backend::available() {
        for (sum, r) in numbers().flat_map(|sum| KEYS.map(|r| (sum, r))) {
            // An even and an odd number of steps, at every width.
            for blocks in [24, 26, 28, 32] {
                let mut mac = start(backend, r, sum);
                mac.update_padded(&vec![0xff; 16 * blocks]);
                check(&mac, (0..blocks).fold(big(sum), |sum, _| (sum + &block) * mac.horner.r));
            }
        }
    }
}
