//! AEGIS, of RFC 10032, from libaegis.

use zeroize::Zeroizing;

use super::bytes::Tag;
use crate::runtime::error::{Error, Result};
use crate::runtime::foreign::Buffer;
use crate::runtime::foreign::aegis::{self, AEGIS_256X4, Call, Variant};
use crate::simd::Backend;

pub(super) struct Aegis {
    variant: &'static Variant,
    /// A shorter key is followed by zeros.
    key: Zeroizing<[u8; 32]>,
    incremental_from: usize,
}

impl Aegis {
    #[inline]
    pub fn new(variant: &'static Variant, backend: Backend, key: &[u8]) -> Self {
        aegis::init();
        let incremental_from = incremental_from(variant, backend);
        let mut new = Self { variant, key: Zeroizing::default(), incremental_from };
        new.key[..key.len()].copy_from_slice(key);
        new
    }

    #[inline]
    pub fn encrypt(&self, nonce: &[u8], data: Buffer<'_>, aad: &[u8]) -> Tag {
        let incremental = data.len() >= self.incremental_from;
        Tag::new(&Call::new(self.variant, &*self.key, nonce, aad).encrypt(data, incremental))
    }

    /// Writes the output before it knows the result. After a failure the caller must zero it,
    /// unless it is also the input.
    #[inline]
    pub fn decrypt(
        &self,
        nonce: &[u8],
        mut data: Buffer<'_>,
        tag: &[u8],
        aad: &[u8],
    ) -> Result<()> {
        let incremental = data.len() >= self.incremental_from;
        if Call::new(self.variant, &*self.key, nonce, aad).decrypt(
            data.reborrow(),
            tag,
            incremental,
        ) {
            return Ok(());
        }
        if !data.is_in_place() || data.is_empty() {
            return Err(Error::Decryption);
        }
        data.into_room().wipe();
        Err(Error::Overwritten)
    }
}

/// The length from which libaegis's incremental functions are the faster ones.
///
/// For AEGIS-256X4 on a CPU with VAES but no AVX-512, such as Zen 3, its functions for a whole
/// message have a loop of their own, which GCC compiles badly. The choice follows our backend, so
/// that a CPU with AVX-512 can test both.
fn incremental_from(variant: &Variant, backend: Backend) -> usize {
    #[cfg(target_arch = "x86_64")]
    let has_vaes = is_x86_feature_detected!("vaes");
    #[cfg(not(target_arch = "x86_64"))]
    let has_vaes = false;
    let is_affected = has_vaes && backend.name() == "avx2" && core::ptr::eq(variant, &AEGIS_256X4);
    if is_affected { 2 << 10 } else { usize::MAX }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::runtime::foreign::aegis::{AEGIS_128X4, AEGIS_256};

    /// Only some CPUs choose the incremental functions, so this forces them.
    #[test]
    fn the_incremental_functions_give_the_same_results() {
        for (variant, size) in [(&AEGIS_256X4, 32), (&AEGIS_128X4, 16), (&AEGIS_256, 32)] {
            let (key, nonce) = (&[1; 32][..size], &[2; 32][..size]);
            let [whole, steps] = [usize::MAX, 0].map(|incremental_from| Aegis {
                incremental_from,
                ..Aegis::new(variant, crate::backend().unwrap(), key)
            });
            for len in (0..300).chain([2047, 2048, 20_001]) {
                let text: Vec<_> = (0..len).map(|i| (i % 251) as u8).collect();
                let (aad, mut expected, mut data) = (&text[..len / 2], text.clone(), text.clone());
                let tag = whole.encrypt(nonce, (&mut expected).into(), aad);
                assert_eq!(*steps.encrypt(nonce, (&mut data).into(), aad), *tag);
                assert!(data == expected);
                steps.decrypt(nonce, (&mut data).into(), &tag, aad).unwrap();
                assert!(data == text);
                steps.decrypt(nonce, (&mut expected).into(), &tag, b"other").unwrap_err();
                assert!(expected == vec![0; len]);
            }
        }
    }
}
