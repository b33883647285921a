//! What `Stream` promises.

use std::collections::HashSet;

use chacha20blake3::{Error, Stream};

use crate::reference;

fn stream() -> Stream {
    Stream::new(&[1; 32], &[2; 24]).unwrap()
}

#[test]
fn the_nonce_counts_in_its_last_eight_bytes_and_wraps_there() {
    for first in [0, u64::from(u32::MAX) - 1, u64::MAX - 1] {
        let nonce = |i: u64| [&[0xff; 16][..], &first.wrapping_add(i).to_le_bytes()].concat();
        let stream = Stream::new(&[1; 32], &nonce(0)).unwrap();
        for i in 0..4 {
            assert_eq!(stream.message_index(), i);
            let expected = reference::encrypt(&[1; 32], &nonce(i), b"text", b"aad");
            assert_eq!(stream.encrypt(b"text", b"aad").unwrap(), expected);
        }
    }
}

#[test]
fn a_refused_call_does_not_advance_the_stream() {
    let (sender, receiver) = (stream(), stream());
    assert!(sender.encrypt_into(b"one", b"", &mut [0; 34]).is_err());
    let [one, two] = [b"one", b"two"].map(|text| sender.encrypt(text, b"").unwrap());

    let mut out = [1; 3];
    assert!(matches!(receiver.decrypt_into(&two, b"", &mut out), Err(Error::Decryption)));
    assert_eq!(out, [0; 3]);
    assert!(matches!(receiver.decrypt(&one[..31], b""), Err(Error::Decryption)));
    assert!(receiver.begin_decrypt(&one, b"").unwrap().finish_into(&mut [0; 2]).is_err());
    drop(receiver.begin_decrypt(&one, b"").unwrap());
    assert_eq!(receiver.message_index(), 0);

    assert_eq!(receiver.decrypt(&one, b"").unwrap(), b"one");
    assert!(matches!(receiver.decrypt(&one, b""), Err(Error::Decryption)));
    assert_eq!(receiver.decrypt_into(&two, b"", &mut out).unwrap(), 3);
    assert_eq!(&out, b"two");
}

#[test]
fn a_message_checked_twice_is_delivered_once() {
    let (message, receiver) = (stream().encrypt(b"pay", b"").unwrap(), stream());
    let [first, second] = [(); 2].map(|()| receiver.begin_decrypt(&message, b"").unwrap());
    assert_eq!(first.finish().unwrap(), b"pay");
    assert!(matches!(second.finish(), Err(Error::Decryption)));
    assert_eq!(receiver.message_index(), 1);
}

#[test]
fn threads_never_share_a_nonce() {
    let stream = stream();
    let encrypt = || (0..2000).map(|_| stream.encrypt(b"", b"").unwrap()).collect::<Vec<_>>();
    let messages: HashSet<_> = std::thread::scope(|scope| {
        let threads = [(); 4].map(|()| scope.spawn(encrypt));
        threads.into_iter().flat_map(|thread| thread.join().unwrap()).collect()
    });
    assert_eq!((messages.len(), stream.message_index()), (8000, 8000));
}
