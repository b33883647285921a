//! AES in counter mode and GHASH on 256-bit registers, for x86-64 with VAES but not AVX-512.
//!
//! GHASH is computed as POLYVAL on reversed bytes (RFC 8452, appendix A). A field element is a
//! `u128`, and a product has POLYVAL's extra factor of x⁻¹²⁸.

use core::arch::x86_64::*;
use core::mem::transmute;

use zeroize::Zeroize;

use super::avx2::opaque;
use super::backend::{Backend, Isa};
use crate::runtime::foreign::{Buffer, Source};

/// The bytes taken at a time: eight registers of two blocks.
const STEP: usize = 256;
type Step = [u8; STEP];

/// x¹²⁷ + x¹²⁶ + x¹²¹ + 1: the modulus without its top term.
const MODULUS: u128 = 0xc2 << 120 | 1;

cpufeatures::new!(cpuid, "aes", "pclmulqdq", "vaes", "vpclmulqdq");

/// An expanded key. It exists only on a CPU that can use it.
pub(crate) struct Key {
    rounds: usize,
    round_keys: [u128; 15],
    /// H¹⁶ down to H.
    powers: [u128; STEP / 16],
    folded_powers: [u128; STEP / 16],
}

impl Key {
    /// Takes 16 or 32 bytes. `None` unless `backend` is AVX2 and the CPU has VAES.
    pub fn new(backend: Backend, key: &[u8]) -> Option<Box<Self>> {
        (matches!(backend.0, Isa::Avx2(_)) && cpuid::get()).then(|| {
            let mut this = Box::new(Self {
                rounds: key.len() / 4 + 6,
                round_keys: [0; 15],
                powers: [0; 16],
                folded_powers: [0; 16],
            });
            // SAFETY: the backend proves AVX2, and the rest has just been detected.
            unsafe { this.expand(key) };
            this
        })
    }

    /// Encrypts one block.
    pub fn encrypt_block(&self, block: [u8; 16]) -> [u8; 16] {
        // SAFETY: `self` proves the features.
        unsafe { self.encrypt(u128::from_le_bytes(block)) }.to_le_bytes()
    }

    /// XORs `data` with the keystream from block `counter` on, and adds the ciphertext, padded to
    /// whole blocks, to `sum`.
    pub fn crypt<const DECRYPT: bool>(
        &self,
        nonce: &[u8; 12],
        counter: u32,
        data: Buffer<'_>,
        sum: u128,
    ) -> u128 {
        // SAFETY: `self` proves the features.
        unsafe {
            match self.rounds {
                10 => self.crypt_steps::<10, DECRYPT>(nonce, counter, data, sum),
                _ => self.crypt_steps::<14, DECRYPT>(nonce, counter, data, sum),
            }
        }
    }

    /// Adds `bytes`, padded to whole blocks, to `sum`.
    pub fn hash(&self, sum: u128, bytes: &[u8]) -> u128 {
        // SAFETY: `self` proves the features.
        unsafe { self.hash_bytes(sum, bytes.into()) }
    }

    /// What `sum` becomes after `blocks` more blocks of zeros.
    pub fn advance(&self, mut sum: u128, mut blocks: usize) -> u128 {
        let mut power = self.powers[15];
        while blocks != 0 {
            // SAFETY: `self` proves the features.
            unsafe {
                if blocks & 1 == 1 {
                    sum = multiply(sum, power);
                }
                (power, blocks) = (multiply(power, power), blocks >> 1);
            }
        }
        sum
    }

    /// FIPS 197's key expansion, and then the powers of H.
    #[target_feature(enable = "avx2,aes,pclmulqdq,vaes,vpclmulqdq")]
    fn expand(&mut self, key: &[u8]) {
        let substitute = |word: u32| {
            _mm_cvtsi128_si32(_mm_aeskeygenassist_si128::<0>(_mm_set1_epi32(word as i32))) as u32
        };
        let (given, mut words) = (key.len() / 4, [0; 60]);
        let mut constants = [1, 2, 4, 8, 0x10, 0x20, 0x40, 0x80, 0x1b, 0x36].into_iter();
        for i in 0..4 * (self.rounds + 1) {
            words[i] = match i & (given - 1) {
                _ if i < given => u32::from_le_bytes(key.as_chunks().0[i]),
                0 => {
                    words[i - given]
                        ^ substitute(words[i - 1]).rotate_right(8)
                        ^ constants.next().unwrap_or(0)
                }
                4 => words[i - given] ^ substitute(words[i - 1]),
                _ => words[i - given] ^ words[i - 1],
            };
            self.round_keys[i / 4] |= u128::from(words[i]) << (32 * (i % 4));
        }
        words.zeroize();

        let h = self.encrypt(0).swap_bytes();
        self.powers[15] = h << 1 ^ MODULUS & core::hint::black_box(h >> 127).wrapping_neg();
        for n in 2..=16 {
            self.powers[16 - n] =
                multiply(self.powers[16 - n / 2], self.powers[16 - n.div_ceil(2)]);
        }
        self.folded_powers = self.powers.map(folded);
    }

    #[target_feature(enable = "avx2,aes,pclmulqdq,vaes,vpclmulqdq")]
    fn encrypt(&self, block: u128) -> u128 {
        let mut state = pair([block ^ self.round_keys[0]; 2]);
        for &key in &self.round_keys[1..self.rounds] {
            state = _mm256_aesenc_epi128(state, pair([key; 2]));
        }
        halves(_mm256_aesenclast_epi128(state, pair([self.round_keys[self.rounds]; 2])))[0]
    }

    #[target_feature(enable = "avx2,aes,pclmulqdq,vaes,vpclmulqdq")]
    fn crypt_steps<const ROUNDS: usize, const DECRYPT: bool>(
        &self,
        nonce: &[u8; 12],
        counter: u32,
        mut data: Buffer<'_>,
        sum: u128,
    ) -> u128 {
        let mut first = [0; 16];
        first[..12].copy_from_slice(nonce);
        let first = u128::from_be_bytes(first);
        let mut counters = pair([counter, counter.wrapping_add(1)].map(|n| first | u128::from(n)));
        let mut sum = pair([sum, 0]);

        // AES and GHASH use different units of the CPU, so each step does both. When encrypting, a
        // step hashes the ciphertext of the step before, since its own does not exist yet.
        let mut behind = None;
        while data.len() >= STEP {
            let input = data.input().take(STEP);
            let mut result = match (DECRYPT, behind) {
                (true, _) => self.keystream::<ROUNDS, true>(&mut counters, input, &mut sum),
                (_, Some(behind)) => {
                    self.keystream::<ROUNDS, true>(&mut counters, behind, &mut sum)
                }
                (_, None) => self.keystream::<ROUNDS, false>(&mut counters, input, &mut sum),
            };
            for (i, vector) in result.iter_mut().enumerate() {
                *vector = _mm256_xor_si256(*vector, load(input, i));
            }
            data.push(&bytes(result));
            behind = Some(data.last_written(STEP));
        }
        let mut sum = halves(sum)[0];
        if let Some(behind) = behind.filter(|_| !DECRYPT) {
            sum = self.hash_bytes(sum, behind);
        }

        let rest = data.len();
        if rest != 0 {
            let keystream =
                self.keystream::<ROUNDS, false>(&mut counters, data.input(), &mut pair([0; 2]));
            if DECRYPT {
                sum = self.hash_bytes(sum, data.input());
            }
            data.xor(&bytes(keystream));
            if !DECRYPT {
                sum = self.hash_bytes(sum, data.last_written(rest));
            }
        }
        sum
    }

    /// The next step of keystream. With `HASH`, `step` is added to `sum` between the rounds.
    #[inline]
    #[target_feature(enable = "avx2,aes,pclmulqdq,vaes,vpclmulqdq")]
    fn keystream<const ROUNDS: usize, const HASH: bool>(
        &self,
        counters: &mut __m256i,
        step: Source<'_>,
        sum: &mut __m256i,
    ) -> [__m256i; 8] {
        let key = |round: usize| pair([self.round_keys[round]; 2]);
        let mut blocks = [*counters; 8];
        for block in &mut blocks {
            *block = _mm256_xor_si256(reverse(*counters), key(0));
            *counters = _mm256_add_epi32(*counters, pair([2; 2]));
        }
        let mut product = Product::zero();
        for round in 1..ROUNDS {
            for block in &mut blocks {
                *block = _mm256_aesenc_epi128(*block, key(round));
            }
            if HASH && round <= 8 {
                self.add_pair(&mut product, step, 8 - round, *sum);
            }
        }
        if HASH {
            *sum = product.reduce();
        }
        for block in &mut blocks {
            *block = _mm256_aesenclast_epi128(*block, key(ROUNDS));
        }
        blocks
    }

    #[target_feature(enable = "avx2,aes,pclmulqdq,vaes,vpclmulqdq")]
    fn hash_bytes(&self, sum: u128, mut rest: Source<'_>) -> u128 {
        let mut sum = pair([sum, 0]);
        while rest.len() >= STEP {
            let step = rest.take(STEP);
            let mut product = Product::zero();
            for i in (0..8).rev() {
                self.add_pair(&mut product, step, i, sum);
            }
            sum = product.reduce();
        }
        if !rest.is_empty() {
            let mut product = Product::zero();
            let powers = &self.powers[16 - rest.len().div_ceil(16)..];
            for &power in powers {
                let (piece, mut block) = (rest.take(rest.len().min(16)), [0; 16]);
                piece.copy_to(&mut block[..piece.len()]);
                product.add(
                    _mm256_xor_si256(pair([u128::from_be_bytes(block), 0]), sum),
                    pair([power, 0]),
                    pair([folded(power), 0]),
                );
                sum = pair([0; 2]);
            }
            sum = product.reduce();
        }
        halves(sum)[0]
    }

    /// Adds two blocks of `step`, times their powers. The sum so far joins the first block.
    #[inline]
    #[target_feature(enable = "avx2,aes,pclmulqdq,vaes,vpclmulqdq")]
    fn add_pair(&self, product: &mut Product, step: Source<'_>, index: usize, sum: __m256i) {
        let blocks = reverse(load(step, index));
        let blocks = if index == 0 { _mm256_xor_si256(blocks, sum) } else { blocks };
        product.add(
            blocks,
            pair(self.powers.as_chunks().0[index]),
            pair(self.folded_powers.as_chunks().0[index]),
        );
    }
}

impl Drop for Key {
    fn drop(&mut self) {
        self.round_keys.zeroize();
        self.powers.zeroize();
        self.folded_powers.zeroize();
    }
}

/// A sum of unreduced products in each half of a register: its low, middle and high 128 bits.
struct Product([__m256i; 3]);

impl Product {
    #[inline]
    fn zero() -> Self {
        Self([pair([0; 2]); 3])
    }

    #[inline]
    #[target_feature(enable = "avx2,vpclmulqdq")]
    fn add(&mut self, a: __m256i, b: __m256i, folded_b: __m256i) {
        // Karatsuba: three multiplications. `reduce` takes the other two out of the middle one.
        let folded_a = _mm256_xor_si256(a, _mm256_shuffle_epi32::<0x4e>(a));
        let [low, middle, high] = &mut self.0;
        *low = _mm256_xor_si256(*low, _mm256_clmulepi64_epi128::<0x00>(a, b));
        *middle = _mm256_xor_si256(*middle, _mm256_clmulepi64_epi128::<0x00>(folded_a, folded_b));
        *high = _mm256_xor_si256(*high, _mm256_clmulepi64_epi128::<0x11>(a, b));
        // Without these barriers, LLVM puts off all the additions and spills their operands to the
        // stack.
        self.0 = [opaque(*low), opaque(*middle), opaque(*high)];
    }

    /// Montgomery reduction, 64 bits at a time. The two halves are summed into the low one.
    #[inline]
    #[target_feature(enable = "avx2,vpclmulqdq")]
    fn reduce(self) -> __m256i {
        let fold = |low, high| {
            let multiple = _mm256_clmulepi64_epi128::<0x10>(low, pair([MODULUS; 2]));
            _mm256_xor_si256(_mm256_xor_si256(high, _mm256_shuffle_epi32::<0x4e>(low)), multiple)
        };
        let [low, middle, high] = self.0;
        let middle = _mm256_xor_si256(middle, _mm256_xor_si256(low, high));
        let sums = fold(fold(low, middle), high);
        _mm256_zextsi128_si256(_mm_xor_si128(
            _mm256_castsi256_si128(sums),
            _mm256_extracti128_si256::<1>(sums),
        ))
    }
}

#[inline]
#[target_feature(enable = "avx2,vpclmulqdq")]
fn multiply(a: u128, b: u128) -> u128 {
    let mut product = Product::zero();
    product.add(pair([a, 0]), pair([b, 0]), pair([folded(b), 0]));
    halves(product.reduce())[0]
}

/// The XOR of the two halves, in the low half.
fn folded(element: u128) -> u128 {
    element ^ element >> 64
}

/// Reverses the bytes of each block.
#[inline]
#[target_feature(enable = "avx2")]
fn reverse(blocks: __m256i) -> __m256i {
    _mm256_shuffle_epi8(blocks, pair([0x0001_0203_0405_0607_0809_0a0b_0c0d_0e0f; 2]))
}

#[inline(always)]
fn load(step: Source<'_>, index: usize) -> __m256i {
    // SAFETY: both types are 32 plain bytes.
    unsafe { transmute::<[u8; 32], __m256i>(step.read(32 * index)) }
}

#[inline(always)]
fn bytes(vectors: [__m256i; 8]) -> Step {
    // SAFETY: both types are 256 plain bytes.
    unsafe { transmute(vectors) }
}

#[inline(always)]
fn pair(halves: [u128; 2]) -> __m256i {
    // SAFETY: both types are 32 plain bytes.
    unsafe { transmute(halves) }
}

#[inline(always)]
fn halves(pair: __m256i) -> [u128; 2] {
    // SAFETY: both types are 32 plain bytes.
    unsafe { transmute(pair) }
}
