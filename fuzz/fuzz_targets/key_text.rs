//! Key, identity, recipient and passphrase files, against the `bech32` crate.
#![no_main]

use bech32::primitives::decode::CheckedHrpstring;
use bech32::{Bech32m, Hrp};
use chacha20blake3::file::{load_key, load_passphrase, load_recipients};
use chacha20blake3::{Identity, decode_key, encode_key};
use tempfile::NamedTempFile;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    load(input);
    // A fuzzer would seldom find a checksum by itself.
    let (key, rest) = input.split_at(input.len().min(32));
    for prefix in ["ccb3-key", "ccb3-identity", "ccb3-recipient"] {
        let text = bech32::encode::<Bech32m>(Hrp::parse(prefix).unwrap(), key).unwrap();
        load(&[text.as_bytes(), rest].concat());
        if prefix == "ccb3-key" {
            assert_eq!(
                encode_key(key).ok().as_deref(),
                [16, 32].contains(&key.len()).then_some(&text)
            );
        }
    }
});

/// The keys in a file, as docs/reference/file-format.md describes it, or none if any line is bad.
fn expected(file: &[u8], prefix: &str, lens: &[usize]) -> Vec<Vec<u8>> {
    let decode = |line: &str| {
        let line = line.to_ascii_lowercase();
        let parsed = CheckedHrpstring::new::<Bech32m>(&line).ok()?;
        let key: Vec<_> = parsed.byte_iter().collect();
        let canonical = bech32::encode::<Bech32m>(Hrp::parse(prefix).unwrap(), &key).ok()?;
        (canonical == line && lens.contains(&key.len())).then_some(key)
    };
    let lines = str::from_utf8(file).unwrap_or_default().split('\n').map(|line| {
        let line = line.split_once('#').map_or(line, |(before, _)| before);
        line.trim_matches(|c: char| c.is_whitespace() || c == '\u{feff}')
    });
    lines.filter(|line| !line.is_empty()).map(decode).collect::<Option<_>>().unwrap_or_default()
}

fn load(file: &[u8]) {
    let path = NamedTempFile::new().unwrap();
    std::fs::write(&path, file).unwrap();
    let only = |mut keys: Vec<Vec<u8>>| keys.pop().filter(|_| keys.is_empty());

    let key = only(expected(file, "ccb3-key", &[16, 32]));
    assert_eq!(load_key(&path).ok().map(|key| key.to_vec()), key);
    if let Ok(text) = str::from_utf8(file) {
        assert_eq!(decode_key(text).ok().map(|key| key.to_vec()), key);
    }
    let identity = Identity::load(&path).ok().map(|identity| identity.as_bytes().to_vec());
    assert_eq!(identity, only(expected(file, "ccb3-identity", &[32])));
    let recipients = load_recipients(&path).unwrap_or_default();
    let recipients: Vec<_> = recipients.iter().map(|key| key.as_bytes().to_vec()).collect();
    assert_eq!(recipients, expected(file, "ccb3-recipient", &[32]));
    if let Ok(passphrase) = load_passphrase(&path) {
        assert!(!passphrase.is_empty() && !passphrase.contains('\n'));
        assert!(str::from_utf8(file).unwrap().contains(&*passphrase));
    }
}
