//! ChaCha20, keyed BLAKE3 and Poly1305, each written once for all backends.

#[cfg(feature = "std")]
pub(crate) mod across;
pub(crate) mod blake3;
pub(crate) mod chacha20;
pub(crate) mod poly1305;
pub(crate) mod stitched;
#[cfg(test)]
mod tests;
pub(crate) mod tree;

/// Reads `N` little-endian words from the start of `bytes`.
#[inline(always)]
pub(crate) fn words<const N: usize>(bytes: &[u8]) -> [u32; N] {
    let words = bytes[..4 * N].as_chunks().0;
    core::array::from_fn(|i| u32::from_le_bytes(words[i]))
}
