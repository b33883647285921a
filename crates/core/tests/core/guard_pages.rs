//! Every buffer flush against an inaccessible page, so that one stray byte kills the process.
#![cfg(unix)]
#![allow(unsafe_code)]

use std::hint::black_box;

use chacha20blake3::{Algorithm, Backend, Buffer, Cipher, Item, hazmat};

use crate::process::holds_in_child;
use crate::with_threads;

/// A multiple of any page size.
const GUARD: usize = 64 << 10;
const ROOM: usize = 10 * GUARD;

#[derive(Clone, Copy)]
enum Edge {
    Start,
    End,
}

/// Memory between two guards. It is never unmapped.
struct Fenced(&'static mut [u8], Edge);

impl Fenced {
    fn new(edge: Edge) -> Self {
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;
        // SAFETY: the mapping is fresh, and the slice is the part that has been made accessible.
        unsafe {
            let all = libc::mmap(std::ptr::null_mut(), ROOM + 2 * GUARD, 0, flags, -1, 0);
            assert_ne!(all, libc::MAP_FAILED);
            let room = all.byte_add(GUARD);
            assert_eq!(libc::mprotect(room, ROOM, libc::PROT_READ | libc::PROT_WRITE), 0);
            Self(std::slice::from_raw_parts_mut(room.cast(), ROOM), edge)
        }
    }

    fn slice(&mut self, len: usize) -> &mut [u8] {
        match self.1 {
            Edge::Start => &mut self.0[..len],
            Edge::End => &mut self.0[ROOM - len..],
        }
    }
}

/// Runs `test` with its buffers against the guard before them, and then the one after.
fn at_each_edge<const N: usize>(test: impl Fn(&mut [Fenced; N])) {
    for edge in [Edge::Start, Edge::End] {
        with_threads(2, || test(&mut std::array::from_fn(|_| Fenced::new(edge))));
    }
}

/// Every tail of the widest row (1 KiB) with and without a whole row before it, every number of
/// BLAKE3 chunks in a row, and a message for threads.
fn lengths() -> impl Iterator<Item = usize> {
    (0..=2100)
        .chain((3..=33).flat_map(|kib| [0, 1, 24].map(|less| (kib << 10) - less)))
        .chain([600_001])
}

#[test]
fn one_byte_past_either_edge_is_fatal() {
    for (edge, inside, outside) in [(Edge::Start, 0, -1), (Edge::End, 9, 10)] {
        let start = Fenced::new(edge).slice(10).as_ptr();
        let survives = |offset| {
            holds_in_child(|| {
                // SAFETY: the address is mapped, and a fault ends only the child, with no core file.
                unsafe {
                    libc::setrlimit(libc::RLIMIT_CORE, &libc::rlimit { rlim_cur: 0, rlim_max: 0 });
                    start.wrapping_offset(offset).read_volatile() == 0
                }
            })
        };
        assert!(survives(inside) && !survives(outside));
    }
}

#[test]
fn ciphers_stay_within_their_buffers() {
    at_each_edge(|[key, nonce, aad, tag, input, output]| {
        for &algorithm in Algorithm::ALL {
            // Only the ChaCha20 ciphers can change their backend.
            let count = if algorithm.name().contains("chacha20") { usize::MAX } else { 1 };
            for backend in Backend::in_every_shape().take(count) {
                let key = key.slice(algorithm.key_size());
                let cipher = Cipher::with_algorithm(algorithm, key).unwrap().with_backend(backend);
                let (nonce, tag) = (nonce.slice(cipher.nonce_size()), tag.slice(cipher.tag_size()));
                let aads = (0..=1100).map(|aad_len| (600, aad_len));
                for (len, aad_len) in lengths().map(|len| (len, 0)).chain(aads) {
                    let (input, output) = (input.slice(len), output.slice(len));
                    let (aad, data) =
                        (aad.slice(aad_len), Buffer::new(&*input, &mut *output).unwrap());
                    tag.copy_from_slice(&cipher.encrypt_detached(nonce, data, aad).unwrap());
                    let data = Buffer::new(&*output, &mut *input).unwrap();
                    cipher.decrypt_detached(nonce, data, tag, aad).unwrap();
                    cipher.decrypt_detached(nonce, &mut *output, tag, aad).unwrap();
                    assert!(input == output);
                    // AEGIS takes a shared input through a tile.
                    if algorithm.name().starts_with("aegis") {
                        let data = Buffer::new(crate::shared(input), &mut *output).unwrap();
                        assert_eq!(*cipher.encrypt_detached(nonce, data, aad).unwrap(), *tag);
                        output.copy_from_slice(input);
                    }
                    assert_eq!(*cipher.encrypt_detached(nonce, output, aad).unwrap(), *tag);
                }
            }
        }
    });
}

#[test]
fn batches_stay_within_each_message() {
    const MOST: usize = 17;
    fn items<'a>(
        (inputs, input_len): (&'a mut [Fenced], usize),
        (outputs, output_len): (&'a mut [Fenced], usize),
        aad: &'a [u8],
    ) -> Vec<Item<'a>> {
        let item = |(input, output): (&'a mut Fenced, &'a mut Fenced)| Item {
            input: (&*input.slice(input_len)).into(),
            aad,
            output: output.slice(output_len).into(),
        };
        inputs.iter_mut().zip(outputs).map(item).collect()
    }
    at_each_edge::<{ 2 * MOST + 1 }>(|[aad, buffers @ ..]| {
        let (texts, sealed) = buffers.split_at_mut(MOST);
        for backend in Backend::available() {
            let cipher = Cipher::new(&[1; 32]).unwrap().with_backend(backend);
            for len in (0..=1100).chain([2047, 4097, 8000]) {
                let (texts, aad) = (&mut texts[..2 + len % (MOST - 1)], aad.slice(len % 71));
                let sealed_len = len + cipher.overhead();
                cipher.seal_many_into(&mut items((texts, len), (sealed, sealed_len), aad)).unwrap();
                cipher.open_many_into(&mut items((sealed, sealed_len), (texts, len), aad)).unwrap();
            }
        }
    });
}

#[test]
fn hazmat_stays_within_its_buffers() {
    at_each_edge(|[key, nonce, input, output]| {
        for len in lengths() {
            let (key, nonce) = (key.slice(32), nonce.slice([8, 12, 24][len % 3]));
            let (input, output) = (input.slice(len), output.slice(len));
            hazmat::chacha20(key, nonce, 1, Buffer::new(&*input, &mut *output).unwrap()).unwrap();
            black_box(hazmat::poly1305(key, output).unwrap());
            hazmat::chacha20(key, nonce, 1, &mut *output).unwrap();
            assert!(input == output);
        }
    });
}
