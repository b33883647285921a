//! ChaCha20, keyed BLAKE3 and ChaCha20-BLAKE3 as their specifications give them, for reading.

fn words(bytes: &[u8]) -> Vec<u32> {
    bytes.chunks(4).map(|word| u32::from_le_bytes(word.try_into().unwrap())).collect()
}

fn bytes(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

/// The four columns, then the four diagonals.
const QUARTERS: [[usize; 4]; 8] = [
    [0, 4, 8, 12],
    [1, 5, 9, 13],
    [2, 6, 10, 14],
    [3, 7, 11, 15],
    [0, 5, 10, 15],
    [1, 6, 11, 12],
    [2, 7, 8, 13],
    [3, 4, 9, 14],
];

pub fn chacha20(key: &[u8], nonce: &[u8], mut counter: u64, data: &[u8]) -> Vec<u8> {
    let mut out = data.to_vec();
    for block in out.chunks_mut(64) {
        let input = words(&[b"expand 32-byte k", key, &counter.to_le_bytes(), nonce].concat());
        let mut v = input.clone();
        for _ in 0..10 {
            for [a, b, c, d] in QUARTERS {
                for (first, second) in [(16, 12), (8, 7)] {
                    v[a] = v[a].wrapping_add(v[b]);
                    v[d] = (v[d] ^ v[a]).rotate_left(first);
                    v[c] = v[c].wrapping_add(v[d]);
                    v[b] = (v[b] ^ v[c]).rotate_left(second);
                }
            }
        }
        (0..16).for_each(|i| v[i] = v[i].wrapping_add(input[i]));
        block.iter_mut().zip(bytes(&v)).for_each(|(byte, key)| *byte ^= key);
        counter = counter.wrapping_add(1);
    }
    out
}

const CHUNK_START: u32 = 1;
const CHUNK_END: u32 = 2;
const PARENT: u32 = 4;
const ROOT: u32 = 8;
const KEYED_HASH: u32 = 16;

fn compress(cv: &[u8], block: &[u8], counter: u64, flags: u32) -> Vec<u8> {
    let h = words(&cv[..32]);
    let mut m = words(&[block, &[0; 64][block.len()..]].concat());
    let iv = [0x6a09_e667, 0xbb67_ae85, 0x3c6e_f372, 0xa54f_f53a];
    let position = [counter as u32, (counter >> 32) as u32, block.len() as u32, KEYED_HASH | flags];
    let mut v = [&h[..], &iv, &position].concat();
    for _ in 0..7 {
        for (i, [a, b, c, d]) in QUARTERS.into_iter().enumerate() {
            for (word, first, second) in [(m[2 * i], 16, 12), (m[2 * i + 1], 8, 7)] {
                v[a] = v[a].wrapping_add(v[b]).wrapping_add(word);
                v[d] = (v[d] ^ v[a]).rotate_right(first);
                v[c] = v[c].wrapping_add(v[d]);
                v[b] = (v[b] ^ v[c]).rotate_right(second);
            }
        }
        m = [2, 6, 3, 10, 7, 0, 4, 13, 1, 11, 12, 5, 9, 14, 15, 8].map(|i| m[i]).to_vec();
    }
    for i in 0..8 {
        v[i] ^= v[i + 8];
        v[i + 8] ^= h[i];
    }
    bytes(&v)
}

/// The chaining value of the subtree over `input`, whose first chunk has number `index`.
pub fn subtree(key: &[u8], input: &[u8], index: u64, root: u32) -> Vec<u8> {
    let mut cv = key.to_vec();
    if input.len() > 1024 {
        let (left, right) = input.split_at(input.len().next_power_of_two() / 2);
        let right = subtree(key, right, index + left.len() as u64 / 1024, 0);
        cv = compress(key, &[subtree(key, left, index, 0), right].concat(), 0, PARENT | root);
    } else {
        for (i, block) in input.chunks(64).enumerate() {
            let start = if i == 0 { CHUNK_START } else { 0 };
            let end = if 64 * (i + 1) >= input.len() { CHUNK_END | root } else { 0 };
            cv = compress(&cv, block, index, start | end);
        }
    }
    cv[..32].to_vec()
}

/// `ciphertext || tag`
pub fn encrypt(key: &[u8], nonce: &[u8], plaintext: &[u8], aad: &[u8]) -> Vec<u8> {
    let keys = [0, 1].map(|i| compress(key, nonce, i, CHUNK_START | CHUNK_END | ROOT)).concat();
    let ciphertext = chacha20(&keys[..32], &keys[64..72], 0, plaintext);
    let len = |bytes: &[u8]| (bytes.len() as u64).to_le_bytes();
    let tag =
        subtree(&keys[32..64], &[aad, &len(aad), &ciphertext, &len(&ciphertext)].concat(), 0, ROOT);
    [ciphertext, tag].concat()
}
