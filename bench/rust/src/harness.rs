//! Timing contenders against each other.

use std::time::{Duration, Instant};

const ROUNDS: usize = 7;
const ROUND_TIME: Duration = Duration::from_millis(10);

/// Seconds per call of each contender. They take turns, and each keeps its best round.
pub fn race<const N: usize>(contenders: [&dyn Fn(); N]) -> [f64; N] {
    let calls = contenders.map(|call| {
        let fills_a_round = |&calls: &u32| time(call, calls) >= ROUND_TIME;
        (0..).map(|doublings| 1 << doublings).find(fills_a_round).expect("a call takes time")
    });
    let mut best = [f64::INFINITY; N];
    for _ in 0..ROUNDS {
        for i in 0..N {
            best[i] =
                best[i].min(time(contenders[i], calls[i]).as_secs_f64() / f64::from(calls[i]));
        }
    }
    best
}

fn time(call: &dyn Fn(), calls: u32) -> Duration {
    let start = Instant::now();
    (0..calls).for_each(|_| call());
    start.elapsed()
}

pub fn size_label(bytes: usize) -> String {
    match bytes.trailing_zeros() {
        20..64 => format!("{} MiB", bytes >> 20),
        10..20 => format!("{} KiB", bytes >> 10),
        _ => format!("{bytes} B"),
    }
}
