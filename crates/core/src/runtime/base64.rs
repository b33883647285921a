//! Base64 for public bytes, in the one spelling that each value has.

use base64::Engine as _;
use base64::engine::general_purpose::NO_PAD;
#[cfg(feature = "file")]
use base64::engine::general_purpose::PAD;

use super::foreign::{Room, Source};

#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
thread_local! {
    /// One for each thread: a `Once` that another thread held at a `fork` would stay locked.
    static URL: base64::engine::Simd = base64::engine::Simd::url_safe(NO_PAD);
    #[cfg(feature = "file")]
    static PADDED: base64::engine::Simd = base64::engine::Simd::standard(PAD);
}

#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
thread_local! {
    static URL: base64::engine::GeneralPurpose =
        const { base64::engine::GeneralPurpose::new(&base64::alphabet::URL_SAFE, NO_PAD) };
    #[cfg(feature = "file")]
    static PADDED: base64::engine::GeneralPurpose =
        const { base64::engine::GeneralPurpose::new(&base64::alphabet::STANDARD, PAD) };
}

/// Letters pass through this much of the stack on their way from or to foreign memory.
const PIECE: usize = 512;

/// How many letters stand for `len` bytes, without padding.
#[inline]
pub(crate) fn encoded_len(len: usize) -> usize {
    len + len.div_ceil(3)
}

/// How many bytes `len` letters stand for, without padding.
#[inline]
pub(crate) fn decoded_len(len: usize) -> usize {
    len - len.div_ceil(4)
}

/// Writes `bytes` as unpadded Base64url. Panics if `out` is too short.
#[inline]
pub(crate) fn encode_url(bytes: &[u8], out: &mut Room<'_>) {
    let letters = &mut [0; PIECE];
    URL.with(|engine| {
        for piece in bytes.chunks(decoded_len(PIECE)) {
            let len = engine.encode_slice(piece, letters).expect("a piece fits");
            out.push(&letters[..len]);
        }
    });
}

/// Undoes [`encode_url`] into `out`, which has [`decoded_len`] bytes. False for any other spelling.
#[inline]
pub(crate) fn decode_url(mut letters: Source<'_>, out: &mut [u8]) -> bool {
    let decode = |letters: &[u8], out: &mut [u8]| {
        URL.with(|engine| engine.decode_slice(letters, out)) == Ok(out.len())
    };
    if let Some(letters) = letters.stable() {
        return decode(letters, out);
    }
    let space = &mut [0; PIECE];
    let mut pieces = out.chunks_mut(decoded_len(PIECE));
    pieces.all(|out| decode(letters.take(letters.len().min(PIECE)).stable_in(space), out))
        && letters.is_empty()
}

/// Writes `bytes` as standard Base64 with padding, and returns its length. Panics if `out` is too short.
#[cfg(feature = "file")]
pub(crate) fn encode_padded(bytes: &[u8], out: &mut [u8]) -> usize {
    PADDED.with(|engine| engine.encode_slice(bytes, out)).expect("the room has been counted")
}

/// Undoes [`encode_padded`]. `None` for any other spelling.
#[cfg(feature = "file")]
pub(crate) fn decode_padded(letters: &[u8], out: &mut [u8]) -> Option<usize> {
    PADDED.with(|engine| engine.decode_slice(letters, out)).ok()
}
