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

pub fn time(call: &dyn Fn(), calls: u32) -> Duration {
    let start = Instant::now();
    (0..calls).for_each(|_| call());
    start.elapsed()
}

/// Prints one row of a table for `bench/report.py`. The strings must need no escapes in JSON.
pub fn record<const N: usize>(table: &str, bytes: usize, columns: [&str; N], seconds: [f64; N]) {
    let cells =
        columns.iter().zip(seconds).map(|(column, seconds)| format!(r#""{column}": {seconds:e}"#));
    let cells = cells.collect::<Vec<_>>().join(", ");
    println!(r#"{{"table": "{table}", "bytes": {bytes}, "seconds": {{{cells}}}}}"#);
}

/// Prints a line about the conditions of the run for `bench/report.py`.
pub fn note(text: &str) {
    println!(r#"{{"note": "{text}"}}"#);
}
