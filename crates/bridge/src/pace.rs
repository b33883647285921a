//! How long work takes, as a number of bytes.

use chacha20blake3::Algorithm;

/// Whether `algorithm` takes as long over `len` bytes as ChaCha20-BLAKE3 takes over `threshold`.
#[inline]
pub fn lasts(algorithm: Algorithm, len: usize, threshold: usize) -> bool {
    len >= threshold && len >= threshold * algorithm.relative_speed()
}
