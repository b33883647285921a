//! Bare primitives, for building or speaking other protocols. **Each is unsafe to use alone.**

use zeroize::Zeroizing;

use crate::aead::{Text, chacha20_poly1305};
use crate::primitives::chacha20::Setup;
use crate::primitives::poly1305::{self, Poly1305};
use crate::primitives::words;
use crate::runtime::error::{Error, Result, check_key};
use crate::runtime::foreign::Buffer;
use crate::simd::{self, BLOCK_LEN};

/// XORs `data` with the ChaCha20 keystream from block number `counter` on. **Nothing is
/// authenticated.**
///
/// | `nonce` | Variant | Counter |
/// |---|---|---|
/// | 12 bytes | RFC 8439 | 32 bits |
/// | 8 bytes | the original | 64 bits |
/// | 24 bytes | XChaCha20 | 64 bits |
///
/// Data that would run past the end of the counter is refused before any of it is written.
pub fn chacha20<'a>(
    key: &[u8],
    nonce: &[u8],
    counter: u64,
    data: impl Into<Buffer<'a>>,
) -> Result<()> {
    let data = data.into();
    check_key(key, 32)?;
    let bits = match nonce.len() {
        12 => 32,
        8 | 24 => 64,
        other => return Err(Error::RawNonce(other)),
    };
    let blocks = data.len().div_ceil(BLOCK_LEN).max(1);
    if u128::from(counter) + blocks as u128 > 1 << bits {
        return Err(Error::CounterOverflow(bits));
    }
    let setup = Setup::new(simd::checked_backend()?, &Zeroizing::new(words(key)), nonce);
    setup.starting_at(counter).apply_all(data);
    Ok(())
}

/// The Poly1305 tag of `data`. **A key must authenticate only one message.**
pub fn poly1305(key: &[u8], data: &[u8]) -> Result<[u8; 16]> {
    check_key(key, 32)?;
    let key = key.as_chunks().0;
    let mut mac = Poly1305::new(simd::checked_backend()?, &key[0]);
    let (blocks, rest) = data.as_chunks::<{ poly1305::BLOCK_LEN }>();
    chacha20_poly1305::update(&mut mac, Text::Ready(blocks.as_flattened()));
    if !rest.is_empty() {
        mac.update_short(rest);
    }
    Ok(mac.finish(&key[1]))
}
