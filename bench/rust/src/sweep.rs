//! The cases that tuning tends to miss: odd sizes, other backends, other calls, and a busy machine.

use std::cell::RefCell;
use std::hint::black_box;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use chacha20_blake3::ChaCha20Blake3;
use chacha20blake3::{Algorithm, Backend, Cipher, Result, Stream, set_threads};

use crate::harness::{average, note, race, race_all, record, time};
use crate::{KEY, NONCE};

pub fn run(cores: usize) -> Result<()> {
    random_sizes(cores)?;
    evenness()?;
    set_threads(cores)?;
    calls()?;
    crowded(cores)
}

/// Sizes from 2 bytes to 256 MiB, with odd AAD lengths and unaligned buffers.
fn random_sizes(cores: usize) -> Result<()> {
    let rng = &mut fastrand::Rng::with_seed(1);
    let peer = ChaCha20Blake3::new(KEY);
    let ciphers =
        Backend::available().map(|backend| Ok((backend, Cipher::new(&KEY)?.with_backend(backend))));
    let ciphers = ciphers.collect::<Result<Vec<_>>>()?;
    for bits in [1, 3, 5, 7, 8, 9, 10, 11, 12, 12, 13, 13, 14, 15, 16, 17, 18, 19, 21, 24, 27] {
        let (size, offset) = (rng.usize(1 << bits..2 << bits), rng.usize(1..64));
        let aad = vec![3; rng.usize(..30) | 1];
        let data = RefCell::new(vec![7; offset + size]);
        let ours = |cipher: &Cipher, threads| {
            set_threads(threads).unwrap();
            black_box(
                cipher.encrypt_detached(&NONCE, &mut data.borrow_mut()[offset..], &aad).unwrap(),
            );
        };
        let mut contenders: Vec<(String, Box<dyn Fn()>)> =
            vec![("Ours".into(), Box::new(|| ours(&ciphers[0].1, cores)))];
        for (backend, cipher) in &ciphers {
            contenders.push((
                format!("Ours, `{}`, 1 thread", backend.name()),
                Box::new(|| ours(cipher, 1)),
            ));
        }
        let theirs = || {
            _ = black_box(peer.encrypt_in_place_detached(
                &NONCE,
                &mut data.borrow_mut()[offset..],
                &aad,
            ))
        };
        contenders.push(("Crate".into(), Box::new(theirs)));
        let seconds = race_all(&contenders.iter().map(|(_, call)| &**call).collect::<Vec<_>>());
        record(
            "Rust: random sizes, odd AAD, unaligned",
            size,
            contenders.iter().map(|(name, _)| name),
            seconds,
        );
    }
    Ok(())
}

/// Finds the size that is slowest for each byte, compared with any smaller one from 4 KiB.
fn evenness() -> Result<()> {
    set_threads(1)?;
    let (cipher, data) = (Cipher::new(&KEY)?, RefCell::new(vec![7; 1 << 20]));
    let sizes = std::iter::successors(Some(4096), |size| Some(size + size / 200));
    let sizes = sizes.take_while(|&size| size <= 1 << 20);
    let mut costs: Vec<_> = sizes.map(|size| (size, f64::INFINITY)).collect();
    for _ in 0..15 {
        for (size, cost) in &mut costs {
            let call = || {
                let text = &mut data.borrow_mut()[..*size];
                black_box(cipher.encrypt_detached(&NONCE, text, b"").unwrap());
            };
            let calls = (32 << 10) / *size + 1;
            *cost = cost.min(time(&call, calls as u32).as_secs_f64() / (calls * *size) as f64);
        }
    }
    let mut least = f64::INFINITY;
    for (_, cost) in &mut costs {
        least = least.min(*cost);
        *cost = 100. * (*cost / least - 1.);
    }
    let (size, loss) = costs.iter().max_by(|a, b| a.1.total_cmp(&b.1)).expect("there are sizes");
    note(&format!(
        "Of {} sizes from 4 KiB to 1 MiB on one thread, {} are over 15% slower for each byte than \
         some smaller one. The worst is {size} B, by {loss:.0}%.",
        costs.len(),
        costs.iter().filter(|(_, loss)| *loss > 15.).count(),
    ));
    Ok(())
}

/// The calls that return a `Vec`.
fn calls() -> Result<()> {
    let (cipher, stream) = (Cipher::new(&KEY)?, Stream::new(&KEY, &NONCE)?);
    let extended = Cipher::with_algorithm(Algorithm::XChaCha20Poly1305, &KEY)?;
    for size in [64, 1 << 10, 16 << 10, 1 << 20] {
        let text = vec![7; size];
        let (sealed, texts) =
            (cipher.seal(&text, b"")?, vec![&text[..]; 1000.min((4 << 20) / size)]);
        let mut seconds = race([
            &|| _ = black_box(cipher.encrypt(&NONCE, &text, b"").unwrap()),
            &|| _ = black_box(Cipher::new(&KEY).unwrap().encrypt(&NONCE, &text, b"").unwrap()),
            &|| _ = black_box(stream.encrypt(&text, b"").unwrap()),
            &|| _ = black_box(cipher.seal(&text, b"").unwrap()),
            &|| _ = black_box(cipher.open(&sealed, b"").unwrap()),
            &|| _ = black_box(cipher.seal_many(&texts, b"").unwrap()),
            &|| _ = black_box(extended.seal(&text, b"").unwrap()),
        ]);
        seconds[5] /= texts.len() as f64;
        let calls = [
            "`encrypt`",
            "new `Cipher`",
            "`Stream`",
            "`seal`",
            "`open`",
            "`seal_many`",
            "XChaCha20-Poly1305 `seal`",
        ];
        record("Rust: other calls", size, calls.map(|call| format!("Ours, {call}")), seconds);
    }
    Ok(())
}

/// One caller's speed while every other core spins, or calls the library too.
fn crowded(cores: usize) -> Result<()> {
    let cipher = Cipher::new(&KEY)?;
    let encrypt =
        |data: &mut [u8]| _ = black_box(cipher.encrypt_detached(&NONCE, data, b"").unwrap());
    for (table, others_encrypt) in
        [("Rust: with the other cores busy", false), ("Rust: with a caller on each core", true)]
    {
        for size in [140_000, 300_000, 1 << 20, 16 << 20] {
            let (data, stop) = (RefCell::new(vec![7; size]), AtomicBool::new(false));
            let other = || {
                let mut data = vec![7; size];
                while !stop.load(Relaxed) {
                    if others_encrypt {
                        encrypt(&mut data);
                    }
                }
            };
            let with = |threads| {
                set_threads(threads).unwrap();
                encrypt(&mut data.borrow_mut());
            };
            std::thread::scope(|scope| {
                (1..cores).for_each(|_| drop(scope.spawn(other)));
                record(
                    table,
                    size,
                    ["Ours", "Ours, 1 thread"],
                    average([&|| with(cores), &|| with(1)]),
                );
                stop.store(true, Relaxed);
            });
        }
    }
    Ok(())
}
