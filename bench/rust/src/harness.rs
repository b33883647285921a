//! Timing contenders against each other.

use std::fmt::Display;
use std::time::{Duration, Instant};

const ROUNDS: usize = 7;
const ROUND_TIME: Duration = Duration::from_millis(10);

/// Seconds per call of each contender. They take turns, and each keeps its best round.
pub fn race_all(contenders: &[&dyn Fn()]) -> Vec<f64> {
    let calibrate = |call| {
        let fills_a_round = |&calls: &u32| time(call, calls) >= ROUND_TIME;
        (0..).map(|doublings| 1 << doublings).find(fills_a_round).expect("a call takes time")
    };
    let calls: Vec<_> = contenders.iter().copied().map(calibrate).collect();
    let mut best = vec![f64::INFINITY; contenders.len()];
    for _ in 0..ROUNDS {
        for ((best, call), &calls) in best.iter_mut().zip(contenders).zip(&calls) {
            *best = best.min(time(call, calls).as_secs_f64() / f64::from(calls));
        }
    }
    best
}

pub fn race<const N: usize>(contenders: [&dyn Fn(); N]) -> [f64; N] {
    race_all(&contenders).try_into().expect("one for each")
}

/// Like [`race`], but the mean over all rounds: on a busy machine the best one is only the luckiest.
pub fn average<const N: usize>(contenders: [&dyn Fn(); N]) -> [f64; N] {
    let mut totals = [(Duration::ZERO, 0); N];
    for _ in 0..ROUNDS {
        for ((elapsed, calls), call) in totals.iter_mut().zip(contenders) {
            let start = Instant::now();
            while start.elapsed() < 4 * ROUND_TIME {
                call();
                *calls += 1;
            }
            *elapsed += start.elapsed();
        }
    }
    totals.map(|(elapsed, calls)| elapsed.as_secs_f64() / f64::from(calls))
}

pub fn time(call: &dyn Fn(), calls: u32) -> Duration {
    let start = Instant::now();
    (0..calls).for_each(|_| call());
    start.elapsed()
}

/// Prints one row of a table for `bench/report.py`. The strings must need no escapes in JSON.
pub fn record(
    table: &str,
    bytes: usize,
    columns: impl IntoIterator<Item: Display>,
    seconds: impl IntoIterator<Item = f64>,
) {
    let cells = columns
        .into_iter()
        .zip(seconds)
        .map(|(column, seconds)| format!(r#""{column}": {seconds:e}"#));
    let cells = cells.collect::<Vec<_>>().join(", ");
    println!(r#"{{"table": "{table}", "bytes": {bytes}, "seconds": {{{cells}}}}}"#);
}

/// Prints a line about the conditions of the run for `bench/report.py`.
pub fn note(text: &str) {
    println!(r#"{{"note": "{text}"}}"#);
}
