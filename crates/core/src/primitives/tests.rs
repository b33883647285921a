//! Counter values that no message of a testable size reaches.

#[allow(dead_code, reason = "the integration tests use the rest")]
#[path = "../../tests/core/reference.rs"]
mod reference;

use ::chacha20::cipher::{KeyIvInit, StreamCipher, StreamCipherSeek};

use super::blake3::{CHUNK_LEN, Keyed};
use super::chacha20::ChaCha20;
use super::words;
use crate::Backend;

const KEY: &[u8; 32] = b"a key with thirty-two bytes in!!";
const NONCE: &[u8; 8] = b"a nonce.";

#[test]
fn the_block_counter_carries_in_every_lane() {
    for counter in (0..=34).map(|before| (1 << 32) - before) {
        let expected = reference::chacha20(KEY, NONCE, counter, &[0; 2300]);
        let mut oracle = [0; 2300];
        let mut peer = ::chacha20::ChaCha20Legacy::new(KEY.into(), NONCE.into());
        peer.seek(64 * counter);
        peer.apply_keystream(&mut oracle);
        assert_eq!(expected, oracle);

        for backend in Backend::available() {
            let cipher = ChaCha20 { backend, key: &words(KEY), nonce: words(NONCE), counter };
            for (start, end) in [(0, 2300), (7, 2300), (64, 250), (70, 100)] {
                let mut data = vec![0; end - start];
                cipher.apply(start, (&mut data).into());
                assert_eq!(data, expected[start..end], "{backend:?} from block {counter}");
            }
        }
    }
}

#[test]
fn the_chunk_counter_carries_in_every_lane() {
    let chunk = [5; CHUNK_LEN];
    for backend in Backend::available() {
        for width in 1..=backend.lanes() {
            for index in (0..width as u64).map(|before| (1 << 32) - before) {
                let mut cvs = vec![[0; 32]; width];
                let keyed = Keyed { backend, key: &words(KEY) };
                keyed.chunks(&vec![&chunk[..]; width], CHUNK_LEN, index, false, &mut cvs);
                for (cv, index) in cvs.iter().zip(index..) {
                    assert_eq!(cv[..], reference::subtree(KEY, &chunk, index, 0), "{backend:?}");
                }
            }
        }
    }
}
