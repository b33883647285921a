//! Digests as text.

/// Turns the first half of `bytes` into lower-case hex that fills the whole.
#[inline]
pub fn spread_hex(bytes: &mut [u8]) {
    // Arithmetic and not a table, since a digest may be a key.
    let digit = |nibble: u8| b'0' + nibble + ((nibble + 6) >> 4) * (b'a' - b'0' - 10);
    let digits = |byte: u8| [digit(byte >> 4), digit(byte & 15)];
    // The loops work backwards, so that no byte is overwritten before it is read. A piece is as
    // long as one vector register.
    const PIECE: usize = 16;
    let whole = bytes.len() / 2 / PIECE;
    for i in (whole * PIECE..bytes.len() / 2).rev() {
        bytes.as_chunks_mut().0[i] = digits(bytes[i]);
    }
    for i in (0..whole).rev() {
        let piece: [u8; PIECE] = bytes.as_chunks().0[i];
        let pairs = bytes[2 * PIECE * i..][..2 * PIECE].as_chunks_mut().0;
        pairs.iter_mut().zip(piece).for_each(|(pair, byte)| *pair = digits(byte));
    }
}
