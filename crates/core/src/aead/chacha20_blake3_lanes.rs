//! ChaCha20-BLAKE3 with a different message in each lane.
//!
//! One short message is a chain of steps that each wait for the last. A group of them takes the
//! same steps in little more time.

use constant_time_eq::constant_time_eq_32;
use zeroize::zeroize_bytes;

use super::chacha20_blake3::{NONCE_SIZE, TAG_SIZE};
use crate::primitives::across::{self, Blocks, EMPTY, Hashes};
use crate::primitives::blake3::CHUNK_LEN;
use crate::primitives::tree::Parts;
use crate::runtime::foreign::{Buffer, Source};
use crate::simd::{BLOCK_LEN, Backend, MAX_LANES};

/// How many blocks the MAC covers. The messages of a group must agree in this.
#[inline]
pub(crate) fn mac_blocks(text_len: usize, aad_len: usize) -> usize {
    (aad_len + text_len + 16).div_ceil(BLOCK_LEN)
}

/// Working space for one group after another. A group has 1 to `backend.lanes()` messages.
pub(crate) struct Group {
    backend: Backend,
    mac_blocks: usize,
    nonces: Blocks,
    /// The callers' keys, and then the tags.
    work: Blocks,
    /// `enc_key || mac_key`, and `enc_nonce`.
    derived: [Blocks; 2],
    staging: Vec<u8>,
}

impl Group {
    pub fn new(backend: Backend, mac_blocks: usize) -> Self {
        let staging = vec![0; backend.lanes() * CHUNK_LEN.min(mac_blocks * BLOCK_LEN)];
        Self { backend, mac_blocks, nonces: EMPTY, work: EMPTY, derived: [EMPTY; 2], staging }
    }

    /// Begins a group, from each message's key and nonce.
    pub fn derive<'a>(&mut self, messages: impl Iterator<Item = (&'a [u32; 8], Source<'a>)>) {
        for (lane, (key, nonce)) in messages.enumerate() {
            self.work[lane][32..].copy_from_slice(key.map(u32::to_le_bytes).as_flattened());
            nonce.copy_to(&mut self.nonces[lane][..NONCE_SIZE]);
        }
        for (counter, out) in (0..).zip(&mut self.derived) {
            across::expand(self.backend, &self.work, &self.nonces, NONCE_SIZE, counter, out);
        }
    }

    /// XORs each message with its keystream.
    pub fn apply(&self, messages: &mut [Buffer<'_>]) {
        across::chacha20(self.backend, &self.derived[0], &self.derived[1], messages);
    }

    /// Computes the tags, from each message's ciphertext and associated data.
    pub fn authenticate<'a>(&mut self, messages: impl Iterator<Item = (&'a [u8], &'a [u8])>) {
        let mut lens = [[[0; 8]; 2]; MAX_LANES];
        let mut inputs: [Parts<'_>; MAX_LANES] = Default::default();
        let (mut last_lens, mut count) = ([0; MAX_LANES], 0);
        for ((ciphertext, aad), lens) in messages.zip(&mut lens) {
            *lens = [aad.len(), ciphertext.len()].map(|len| (len as u64).to_le_bytes());
            inputs[count] = Parts([aad, &lens[0], ciphertext, &lens[1]]);
            last_lens[count] = ((aad.len() + ciphertext.len() + 15) % BLOCK_LEN + 1) as u32;
            count += 1;
        }
        let Self { backend, mac_blocks, work, derived: [keys, _], staging, .. } = self;
        let inputs = &mut inputs[..count];
        Hashes { backend: *backend, keys, inputs, last_lens, staging }.hash(*mac_blocks, work);
    }

    pub fn tag(&self, lane: usize) -> &[u8; TAG_SIZE] {
        &self.work[lane].as_chunks().0[0]
    }

    pub fn is_authentic(&self, lane: usize, tag: &[u8; TAG_SIZE]) -> bool {
        constant_time_eq_32(self.tag(lane), tag)
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        zeroize_bytes(self.work.as_flattened_mut());
        zeroize_bytes(self.derived.as_flattened_mut().as_flattened_mut());
    }
}
