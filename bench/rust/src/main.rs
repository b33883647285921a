//! The benchmarks of the Rust crate. Arguments choose among `peer`, `aegis` and `sweep`.

mod aegis;
mod harness;
mod peer;
mod sweep;

use std::hint::black_box;

use chacha20blake3::{Result, backend, threads};

const KEY: [u8; 32] = [1; 32];
const NONCE: [u8; 24] = [2; 24];

fn main() -> Result<()> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let chosen = |name| arguments.is_empty() || arguments.iter().any(|argument| argument == name);
    if arguments == ["--serve-blake3"] {
        serve_blake3();
        return Ok(());
    }
    let (backend, cores) = (backend()?.name(), threads()?);
    harness::note(&format!("The `{backend}` backend on {cores} threads; `chacha20-blake3` 0.10."));
    if chosen("peer") {
        peer::run(cores)?;
    }
    if chosen("aegis") {
        aegis::run()?;
    }
    if chosen("sweep") {
        sweep::run(cores)?;
    }
    Ok(())
}

/// The peer of `bench/ruby/hashes.rb`: answers each line `[calls,size]` with the seconds taken.
fn serve_blake3() {
    let mut input = Vec::new();
    for line in std::io::stdin().lines().map_while(std::io::Result::ok) {
        let (calls, size) = line.trim_matches(['[', ']']).split_once(',').expect("two numbers");
        input.resize(size.parse().expect("a size"), 7);
        let hash = || _ = black_box(blake3::hash(black_box(&input)));
        println!("{}", harness::time(&hash, calls.parse().expect("a count")).as_secs_f64());
    }
}
