//! Keys, passphrases and recipients.

use chacha20blake3::file::{Header, PassphraseCost, SlotKind};
use chacha20blake3::{Algorithm, Identity, Recipient};

use super::*;

#[test]
fn each_secret_of_a_mix_opens_the_file() {
    let [alice, bob, eve] = [(); 3].map(|()| Identity::generate().unwrap());
    let lock = lock()
        .key(&[1; 16])
        .passphrase("cafe\u{301}")
        .recipient(alice.recipient())
        .recipient(bob.recipient());
    let file = write(&lock, b"text");
    for unlock in [
        unlock(),
        Unlock::new().key(&[9; 32]).key(&[1; 16]),
        Unlock::new().identity(&alice),
        Unlock::new().identity(&eve).identity(&bob),
    ] {
        assert_eq!(opens(&unlock, &file), b"text");
    }
    assert_eq!(run(Task::Decrypt(Unlock::new().passphrase("caf\u{e9}")), &file).unwrap(), b"text");
    assert!(
        refusal(&Unlock::new().identity(&eve), &file)
            .ends_with("it opens with a key or a passphrase or an identity")
    );

    let expected = PassphraseCost { memory_kib: 65_536, passes: 3, lanes: 4 };
    let is_default = |kind| matches!(kind, SlotKind::Passphrase { cost, .. } if cost == expected);
    assert!(Header::read(&file[..]).unwrap().slots().any(is_default));
}

#[test]
fn a_mistaken_lock_or_unlock_is_refused() {
    let message = |task| run(task, b"").unwrap_err().to_string();
    let full = (1..64).fold(lock(), |lock, i| lock.key(&[i; 16]));
    assert_eq!(opens(&Unlock::new().key(&[63; 16]), &write(&full, b"text")), b"text");
    assert!(message(Task::Encrypt(full.clone().passphrase("x"))).ends_with("got 65"));
    assert!(message(Task::Encrypt(full.key(KEY))).ends_with("got 65"));
    assert!(message(Task::Encrypt(Lock::new())).starts_with("encrypting needs"));
    assert!(message(Task::Encrypt(lock().passphrase(""))).contains("must not be empty"));
    assert!(message(Task::Encrypt(lock().key(&[1; 24]))).contains("16 or 32 bytes"));
    assert!(message(Task::Encrypt(lock().chunk_size(5000))).contains("power of two"));
    assert!(message(Task::Decrypt(Unlock::new())).contains("exactly one kind"));
    assert!(message(Task::Decrypt(unlock().passphrase("x"))).contains("exactly one kind"));
}

#[test]
fn x25519_matches_rfc_7748_and_refuses_low_order() {
    let bytes = |text| hex::decode(text).unwrap();
    let alice = Identity::from_bytes(&bytes(
        "77076d0a7318a57d3c16c17251b26645df4c2f87ebc0992ab177fba51db92c2a",
    ))
    .unwrap();
    let bob = Recipient::from_bytes(&bytes(
        "de9edb7d7b7dc1b4d35b61c2ece435373f8343c85b78674dadfc7e146f882b4f",
    ))
    .unwrap();
    assert_eq!(
        *alice.diffie_hellman(&bob).unwrap(),
        bytes("4a5d9d5ba4ce2de1728e3bf480350f25e07e21c947d19e3376f09b3c1e161742")
    );

    let zero = Recipient::from_bytes(&[0; 32]).unwrap();
    assert!(
        run(Task::Encrypt(Lock::new().recipient(zero)), b"")
            .unwrap_err()
            .to_string()
            .contains("low order")
    );
    let mut marked = *bob.as_x25519().unwrap();
    marked[31] |= 0x80;
    let lock = Lock::new().recipient(Recipient::from_bytes(&marked).unwrap());
    assert!(run(Task::Encrypt(lock), b"").unwrap_err().to_string().contains("canonical"));
    // 2²⁵⁵ − 19, and the first value below it that does not have low order.
    for (low_byte, is_canonical) in [(0xed, false), (0xeb, true)] {
        let point = Recipient::from_bytes(&[&[low_byte][..], &[0xff; 30], &[0x7f]].concat());
        let error = run(Task::Encrypt(Lock::new().recipient(point.unwrap())), b"").err();
        assert_eq!(
            error.map(|error| error.to_string().contains("canonical")),
            (!is_canonical).then_some(true)
        );
    }
    let mut file = write(&Lock::new().recipient(alice.recipient()), b"");
    file[45..77].fill(0);
    assert!(refusal(&Unlock::new().identity(&alice), &file).starts_with("no key fits"));
}

#[test]
fn identities_and_recipients_round_trip_as_text_and_show_no_secret() {
    let identity = Identity::generate().unwrap();
    let recipient = identity.recipient();
    assert_eq!(identity.encode().parse::<Identity>().unwrap().recipient(), recipient);
    assert_eq!(recipient.to_string().parse::<Recipient>().unwrap(), recipient);
    assert_eq!(format!("{identity:?}"), format!("Identity {{ recipient: {recipient}, .. }}"));
    let task = Task::Rekey(unlock(), lock().passphrase("secret"));
    assert_eq!(format!("{task:?}"), "Rekey(Unlock { .. }, Lock { recipients: [], .. })");
}

#[test]
fn added_keys_open_a_file_beside_the_old_ones() {
    let add = |lock, file: &[u8]| run(Task::AddKeys(unlock(), lock), file);
    let (new, old) = (Lock::new().key(&[8; 32]), write(&lock(), &text(3 * CHUNK)));
    let file = add(new.clone(), &old).unwrap();
    for unlock in [unlock(), Unlock::new().key(&[8; 32])] {
        assert!(opens(&unlock, &file) == text(3 * CHUNK));
    }
    // The same addition twice does not repeat a payload key.
    assert!(!add(new.clone(), &old).unwrap().ends_with(&file[file.len() - 16..]));
    assert!(add(new.algorithm(Algorithm::Aes128Gcm), &old).is_err());
}

#[test]
fn files_share_a_salt_only_if_asked() {
    for (lock, shared) in
        [(Lock::new().passphrase("a"), false), (Lock::new().passphrase_for_many("a"), true)]
    {
        let files = [write(&lock, b"1"), write(&lock.clone(), b"2")];
        let [first, second] =
            files.each_ref().map(|file| Header::read(&file[..]).unwrap().slots().next());
        assert_eq!(first == second, shared);
        assert_eq!(opens(&Unlock::new().passphrase("a"), &files[1]), b"2");
        assert!(
            refusal(&Unlock::new().passphrase_for_many("b"), &files[0])
                .starts_with("wrong passphrase")
        );
    }
}

#[test]
fn rekeying_changes_the_keys_and_keeps_the_rest() {
    let (new, new_unlock) = (Lock::new().key(&[8; 32]), Unlock::new().key(&[8; 32]));
    for len in [0, 1, CHUNK, 70 * CHUNK + 1] {
        let old = write(&lock().algorithm(Algorithm::Aes128Gcm), &text(len));
        for (lock, algorithm) in [
            (new.clone(), Algorithm::Aes128Gcm),
            (new.clone().algorithm(Algorithm::default()), Algorithm::default()),
        ] {
            let file = run(Task::Rekey(unlock(), lock), &old).unwrap();
            let header = Header::read(&file[..]).unwrap();
            assert_eq!((header.algorithm(), header.chunk_size()), (algorithm, CHUNK));
            assert!(opens(&new_unlock, &file) == text(len));
            assert!(refusal(&unlock(), &file).starts_with("no key fits"));
        }
        assert!(run(Task::Rekey(unlock(), new.clone()), &old[..old.len() - 1]).is_err());
    }
}

#[test]
fn no_two_files_share_a_salt_or_a_file_key() {
    let [a, b] = [(); 2].map(|()| write(&lock(), b"text"));
    assert_ne!(a[11..43], b[11..43]);
    assert_ne!(file_key(&a), file_key(&b));
}

#[test]
fn debug_shows_nothing_of_an_open_file() {
    let file = write(&lock(), b"text");
    let mut writer = Writer::new(Vec::new(), &lock()).unwrap();
    writer.write_all(b"text").unwrap();
    let reader = Reader::new(&file[..], &unlock()).unwrap();
    let job = Job::new(Task::Decrypt(unlock()), &file[..], Vec::new()).unwrap();
    assert_eq!(
        format!("{writer:?} {reader:?} {job:?}"),
        "Writer { .. } Reader { position: 0, .. } Job { finished: false, .. }"
    );
}
