//! Bech32 (BIP 173) and Bech32m (BIP 350), with no branch or index that depends on the data.
//!
//! The `bech32` crate looks each character up in a table, which a key must not do.

use std::hint::black_box;

use zeroize::Zeroizing;

use super::key::Key;

const ALPHABET: &[u8; 32] = b"qpzry9x8gf2tvdw0s3jn54khce6mua7l";
const GENERATOR: [u32; 5] = [0x3b6a_57b2, 0x2650_8e6d, 0x1ea1_19fa, 0x3d42_33dd, 0x2a14_62b3];
const CHECKSUM_LEN: usize = 6;

/// Bech32 and Bech32m differ only in this constant, which is mixed into the checksum.
#[derive(Clone, Copy)]
pub(crate) enum Variant {
    Bech32 = 1,
    Bech32m = 0x2bc8_30a3,
}

/// `prefix`, `1`, then `bytes` and the checksum at five bits to a character.
pub(crate) fn encode(variant: Variant, prefix: &str, bytes: &[u8]) -> Zeroizing<String> {
    let len = (8 * bytes.len()).div_ceil(5);
    let mut digits = Zeroizing::new(vec![0; len + CHECKSUM_LEN]);
    regroup(bytes, 8, &mut digits[..len], 5);
    let checksum = checksum(prefix, &digits) ^ variant as u32;
    for (i, digit) in digits[len..].iter_mut().rev().enumerate() {
        *digit = (checksum >> (5 * i)) as u8 & 31;
    }

    let mut text = Zeroizing::new(String::with_capacity(prefix.len() + 1 + digits.len()));
    text.extend([prefix, "1"]);
    for &digit in digits.iter() {
        let letter =
            (0..).zip(ALPHABET).fold(0, |found, (i, letter)| found | letter & equal(i, digit));
        // The mask lets the compiler see that `push` has only its one-byte case.
        text.push(char::from(letter & 0x7f));
    }
    text
}

/// The bytes in `letters`, which are what follows `prefix` and `1`, in either case.
pub(crate) fn decode(variant: Variant, prefix: &str, letters: &[u8]) -> Option<Key> {
    let len = letters.len().checked_sub(CHECKSUM_LEN)?;
    let mut digits = Zeroizing::new(vec![0; letters.len()]);
    let mut faults = 0;
    for (digit, letter) in digits.iter_mut().zip(letters) {
        let mut found = 0;
        for (i, &candidate) in (0..).zip(ALPHABET) {
            let matches =
                equal(candidate, *letter) | equal(candidate.to_ascii_uppercase(), *letter);
            (*digit, found) = (*digit | i & matches, found | matches);
        }
        faults |= u32::from(!found);
    }
    faults |= checksum(prefix, &digits) ^ variant as u32;

    let padding = 5 * len % 8;
    faults |= u32::from(digits[..len].last()? & ((1 << padding) - 1));
    let mut key = Key::zeroed(5 * len / 8);
    regroup(&digits[..len], 5, key.bytes_mut(), 8);
    (faults == 0 && padding < 5).then_some(key)
}

/// All ones if `a == b`, and otherwise zero.
fn equal(a: u8, b: u8) -> u8 {
    (black_box(u16::from(a ^ b)).wrapping_sub(1) >> 8) as u8
}

/// Copies bits, most significant first, into a zeroed `output` until either side ends.
fn regroup(input: &[u8], input_bits: usize, output: &mut [u8], output_bits: usize) {
    for i in 0..(input.len() * input_bits).min(output.len() * output_bits) {
        let bit = input[i / input_bits] >> (input_bits - 1 - i % input_bits) & 1;
        output[i / output_bits] |= bit << (output_bits - 1 - i % output_bits);
    }
}

fn checksum(prefix: &str, digits: &[u8]) -> u32 {
    let high = prefix.bytes().map(|byte| byte >> 5);
    let low = prefix.bytes().map(|byte| byte & 31);
    high.chain([0]).chain(low).chain(digits.iter().copied()).fold(1, |sum, digit| {
        let shifted = (sum & 0x1ff_ffff) << 5 ^ u32::from(digit);
        (25..).zip(GENERATOR).fold(shifted, |next, (bit, term)| {
            next ^ term & black_box(sum >> bit & 1).wrapping_neg()
        })
    })
}
