//! age's header and the armor, on any bytes, whole and as they trickle in.
#![no_main]

use std::io::{self, Read};
use std::sync::LazyLock;

use chacha20blake3::file::{KeyFile, Reader, Unlock};

/// These open the sample files. A passphrase would let a header ask for gigabytes of scrypt.
static UNLOCK: LazyLock<Unlock> = LazyLock::new(|| {
    let texts = [
        include_str!("../../crates/core/tests/samples/age/x25519.txt"),
        include_str!("../../crates/core/tests/samples/age/pq.txt"),
        include_str!("../../crates/core/tests/samples/age/ssh"),
    ];
    texts.iter().fold(Unlock::new(), |unlock, text| unlock.identity(&text.parse().unwrap()))
});

struct Trickle<'a>(&'a [u8], usize);

impl Read for Trickle<'_> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let len = out.len().min(self.1);
        self.0.read(&mut out[..len])
    }
}

/// What is released, and whether the file was whole.
fn read(source: impl Read) -> (Vec<u8>, bool) {
    let mut text = Vec::new();
    let whole =
        Reader::new(source, &UNLOCK).is_ok_and(|mut file| file.read_to_end(&mut text).is_ok());
    (text, whole)
}

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    let (text, whole) = read(file);
    // Every sample for these keys has the same plaintext.
    assert!(
        text.is_empty() != whole && text.iter().zip(0..).all(|(&byte, i)| byte == (i % 251) as u8)
    );
    assert!(read(Trickle(file, 1 + file.len() % 97)) == (text, whole));

    let key_file = || KeyFile::from_text(file, "keys").unwrap();
    for recipient in key_file().recipients().unwrap_or_default() {
        assert_eq!(recipient, recipient.to_string().parse().unwrap());
    }
    _ = key_file().identities(None);
});
