//! Batches against the single calls.

use std::collections::HashSet;

use chacha20blake3::{Aads, Algorithm, Backend, Cipher, Error, ErrorKind, Item, Keyring};
use fastrand::Rng;

use crate::{random, with_threads};

fn slices(vectors: &[Vec<u8>]) -> Vec<&[u8]> {
    vectors.iter().map(Vec::as_slice).collect()
}

/// Checks both directions, for messages with these lengths of text and AAD.
fn check(cipher: &Cipher, lens: impl IntoIterator<Item = (usize, usize)>) {
    let rng = &mut Rng::with_seed(1);
    let (texts, aads): (Vec<_>, Vec<_>) =
        lens.into_iter().map(|(text, aad)| (random(rng, text), random(rng, aad))).unzip();
    let sealed = cipher.seal_many(&texts, Aads::Each(&slices(&aads))).unwrap();
    assert_eq!(sealed.len(), texts.len());
    for ((sealed, text), aad) in sealed.iter().zip(&texts).zip(&aads) {
        assert!(
            cipher.open(sealed, aad).ok().as_ref() == Some(text),
            "{} bytes, {} of AAD",
            text.len(),
            aad.len()
        );
    }
    assert!(cipher.open_many(&sealed, Aads::Each(&slices(&aads))).unwrap() == texts);
    let nonces: HashSet<_> = sealed.iter().map(|sealed| &sealed[..cipher.nonce_size()]).collect();
    assert_eq!(nonces.len(), texts.len());
}

fn cipher() -> Cipher {
    Cipher::new(&[1; 32]).unwrap()
}

fn bad_index<T>(result: Result<T, Error>) -> usize {
    match result {
        Err(Error::Batch { index, cause }) if cause.kind() == ErrorKind::Decryption => index,
        _ => panic!("not refused as a forgery"),
    }
}

#[test]
fn every_backend_at_every_length_and_number_of_lanes() {
    for backend in Backend::available() {
        let cipher = cipher().with_backend(backend);
        check(&cipher, (0..=1100).map(|len| (len, 0)));
        check(&cipher, (0..=1100).map(|len| (1100 - len, len / 2)));
        check(&cipher, (0..2100).step_by(7).map(|aad| (2100 - aad, aad)));
        check(&cipher, (1..=9).flat_map(|kib| [17, 16, 15, 0].map(|less| (1024 * kib - less, 0))));
        (0..=34).for_each(|count| check(&cipher, vec![(64, 5); count]));
    }
}

#[test]
fn mixed_lengths_with_one_huge_message_on_threads() {
    for algorithm in crate::sealing() {
        let rng = &mut Rng::with_seed(2);
        let lens = (0..500).map(|i| {
            (
                if i == 77 { 700_001 } else { rng.usize(..10_000) >> rng.u32(..12) },
                rng.usize(..3) * 20,
            )
        });
        let cipher = Cipher::with_algorithm(algorithm, &[1; 32][..algorithm.key_size()]).unwrap();
        with_threads(3, || check(&cipher, lens));
    }
}

#[test]
fn two_batches_share_no_nonce() {
    let [first, second] = [(); 2].map(|()| cipher().seal_many(&[""; 9], b"").unwrap());
    assert!(first.iter().all(|sealed| !second.contains(sealed)));
}

#[test]
fn the_first_bad_message_is_named_whatever_the_order_of_the_work() {
    let texts: Vec<_> = (0..300).map(|i| vec![7; [3000, 10, 9000, 100][i % 4]]).collect();
    let mut sealed = cipher().seal_many(&texts, b"aad").unwrap();
    with_threads(2, || {
        for index in (0..300).rev().step_by(13) {
            match index % 3 {
                0 => sealed[index].truncate(55),
                _ => sealed[index][index % 66] ^= 1,
            }
            assert_eq!(bad_index(cipher().open_many(&sealed, b"aad")), index);
        }
    });
}

#[test]
fn a_failure_zeroes_every_output() {
    let sealed = cipher().seal_many(&[[7; 10]; 40], b"").unwrap();
    for source in crate::SOURCES {
        let mut outputs = [[1; 10]; 40];
        let mut items: Vec<_> = sealed
            .iter()
            .zip(&mut outputs)
            .map(|(sealed, output)| Item { input: source(sealed), aad: b"", output: output.into() })
            .collect();
        cipher().open_many_into(&mut items).unwrap();
        items[39].aad = b"other";
        assert_eq!(bad_index(cipher().open_many_into(&mut items)), 39);
        assert_eq!(outputs, [[0; 10]; 40]);
    }
}

#[test]
fn shared_messages_share_lanes_with_the_others() {
    let cipher = cipher();
    let many = |inputs: &[Vec<u8>], len: fn(usize) -> usize, call: fn(_, &mut [Item<'_>]) -> _| {
        let mut outputs: Vec<_> = inputs.iter().map(|input| vec![1; len(input.len())]).collect();
        let items = inputs.iter().zip(&mut outputs).enumerate().map(|(i, (input, output))| {
            let input = if i % 3 == 0 { input.into() } else { crate::shared(input) };
            Item { input, aad: b"aad", output: output.into() }
        });
        let result: Result<(), Error> = call(&cipher, &mut items.collect::<Vec<_>>());
        result.map(|()| outputs)
    };
    let texts: Vec<_> = (0..1200).map(|len| random(&mut Rng::with_seed(3), len)).collect();
    let mut sealed = many(&texts, |len| len + 56, Cipher::seal_many_into).unwrap();
    assert!(cipher.open_many(&sealed, b"aad").unwrap() == texts);
    assert!(many(&sealed, |len| len - 56, Cipher::open_many_into).unwrap() == texts);
    sealed[100][30] ^= 1;
    assert_eq!(bad_index(many(&sealed, |len| len - 56, Cipher::open_many_into)), 100);
}

#[test]
fn a_keyring_opens_a_mix_of_keys_in_one_batch() {
    let ring = |current| Keyring::new([(1, &[1; 32][..]), (2, &[2; 32])], current).unwrap();
    let (texts, aads): (Vec<_>, Vec<_>) =
        (0..50).map(|i| (vec![i; 20], vec![i; i as usize % 5])).unzip();
    let each = Aads::Each(&slices(&aads));
    let mut sealed = ring(1).seal_many(&texts, each).unwrap();
    for i in (0..50).step_by(3) {
        assert_eq!(ring(2).open(&sealed[i], &aads[i]).unwrap(), texts[i]);
        sealed[i] = ring(2).seal(&texts[i], &aads[i]).unwrap();
    }
    assert_eq!(ring(2).open_many(&sealed, each).unwrap(), texts);

    sealed[30][3] = 9;
    let message = ring(2).open_many(&sealed, each).unwrap_err().to_string();
    assert_eq!(message, "message 30: decryption failed: no key with id 9 in this keyring");
    sealed[20].truncate(2);
    assert_eq!(bad_index(ring(2).open_many(&sealed, each)), 20);
}

#[test]
fn a_mistaken_batch_is_refused() {
    assert!(matches!(
        cipher().seal_many(&["a", "b"], Aads::Each(&[b""])),
        Err(Error::AadCount { messages: 2, actual: 1 })
    ));
    let gcm = Cipher::with_algorithm(Algorithm::Aes256Gcm, &[1; 32]).unwrap();
    assert!(matches!(gcm.seal_many(&["a"], b""), Err(Error::CannotSeal(_))));
    let error = cipher()
        .seal_many_into(&mut [Item { input: b"a".into(), aad: b"", output: (&mut [0; 58]).into() }])
        .unwrap_err();
    assert_eq!(error.to_string(), "message 0: output must be exactly 57 bytes, got 58");
}
