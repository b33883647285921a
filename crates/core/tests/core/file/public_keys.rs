//! The text of identities and recipients: ours, age's and OpenSSH's.

use bech32::{Bech32, ByteIterExt, Fe32IterExt, Hrp};
use chacha20blake3::file::{Format, Header, KeyFile};
use chacha20blake3::{Algorithm, Identity, Keyring, Recipient, contains_secret_key};

use super::*;

fn file(text: impl AsRef<[u8]>) -> KeyFile {
    KeyFile::from_text(text.as_ref(), "keys").unwrap()
}

fn sample(bytes: &[u8]) -> &str {
    str::from_utf8(bytes).unwrap()
}

#[test]
fn a_key_keeps_its_spelling_and_has_the_other_too() {
    for (identity, text) in
        [(x25519(), age_sample!("x25519.txt")), (post_quantum(), age_sample!("pq.txt"))]
    {
        let [_, public, secret] = sample(text).lines().collect::<Vec<_>>()[..] else { panic!() };
        assert_eq!(public, format!("# public key: {}", identity.recipient()));
        assert_eq!(secret, *identity.encode());
        let ours = identity.clone().spelled_for(Format::Ccb3);
        assert!(
            ours.encode().starts_with("ccb3-identity")
                && ours.recipient().to_string().starts_with("ccb3-recipient")
        );
    }
    assert_eq!(format!("{} test\n", ssh().recipient()), sample(age_sample!("ssh.pub")));
    for identity in [x25519(), post_quantum(), ssh()] {
        for spelled in
            [Format::Ccb3, Format::Age].map(|format| identity.clone().spelled_for(format))
        {
            let (secret, public) = (spelled.encode(), spelled.recipient().to_string());
            assert_eq!(secret.parse::<Identity>().unwrap().recipient(), identity.recipient());
            assert_eq!(public.parse::<Recipient>().unwrap(), identity.recipient());
            assert!(
                contains_secret_key(secret.as_bytes()) && !contains_secret_key(public.as_bytes())
            );
            assert!(
                secret
                    .parse::<Recipient>()
                    .unwrap_err()
                    .to_string()
                    .contains("is a secret identity")
            );
            assert!(
                public
                    .parse::<Identity>()
                    .unwrap_err()
                    .to_string()
                    .contains("is a public recipient")
            );
        }
    }
}

#[test]
fn a_file_may_hold_several_identities() {
    let text = [age_sample!("x25519.txt"), age_sample!("pq.txt")].concat();
    let recipients: Vec<_> =
        file(&text).identities(None).unwrap().iter().map(Identity::recipient).collect();
    assert_eq!(recipients, [x25519().recipient(), post_quantum().recipient()]);
    assert!(file(&text).identity(None).unwrap_err().to_string().contains("found 2"));
}

#[test]
fn an_identity_may_have_a_passphrase() {
    for (text, identity) in
        [(age_sample!("ssh-locked"), ssh()), (age_sample!("x25519.txt.age"), x25519())]
    {
        let text = format!("\u{feff}\r\n{}\r\n", sample(text).replace('\n', "\r\n"));
        assert!(file(&text).needs_passphrase().unwrap());
        assert_eq!(
            file(&text).identity(Some("correct horse")).unwrap().recipient(),
            identity.recipient()
        );
        for (passphrase, cause) in
            [(None, "none was given"), (Some("other"), "keys: wrong passphrase")]
        {
            assert!(file(&text).identity(passphrase).unwrap_err().to_string().contains(cause));
        }
    }
    assert!(!file(age_sample!("ssh")).needs_passphrase().unwrap());
    assert!(
        file(age_sample!("pq.age"))
            .identity(Some("x"))
            .unwrap_err()
            .to_string()
            .contains("decrypt it first")
    );
}

#[test]
fn authorized_keys_is_a_list_of_recipients() {
    let (key, age) = (ssh().recipient(), x25519().recipient());
    let text = format!(
        "# team\n{key}\n\n  {key} Ann's key #2, was {key}\r\nno-pty,command=\"echo \\\" # ssh-rsa x\"\t{key}\n{age} # Bo"
    );
    assert_eq!(file(text).recipients().unwrap(), [key.clone(), key.clone(), key.clone(), age]);

    for (line, cause) in [
        ("ssh-rsa AAAA ann".to_owned(), "line 2 has a key of type ssh-rsa,"),
        ("no-pty sk-ssh-ed25519@openssh.com AAAA".into(), "type sk-ssh-ed25519@openssh.com,"),
        (format!("cert-authority {key}"), "type cert-authority ssh-ed25519,"),
        (key.to_string()[..60].into(), "not a valid ssh-ed25519 key"),
        (format!("{key} ann@host{key} bo@host"), "line 2 has more than one key"),
        (format!("{key} {key}"), "more than one key"),
        (format!("{key} ann@host{}", x25519().recipient()), "more than one key"),
        ("sk-live-0123456789".into(), "line 2 is something else"),
        ("ssh-is my passphrase".into(), "line 2 is something else"),
        ("age1yubikey1qqqq".into(), "type age-plugin-yubikey,"),
        ("AGE-PLUGIN-SE-1QQQQ".into(), "type age-plugin-se,"),
        (post_quantum().recipient().to_string()[..900].into(), "cut short"),
    ] {
        let message = file(format!("{key}\n{line}")).recipients().unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn an_ssh_key_among_other_keys_is_refused_by_name() {
    let (ssh, age) = (age_sample!("ssh"), age_sample!("x25519.txt"));
    for keys in [[ssh, ssh], [ssh, age], [age, ssh]] {
        let error = file(keys.concat()).identities(None).unwrap_err();
        assert!(error.to_string().contains("must be alone"), "{error}");
    }
}

#[test]
fn a_private_key_of_any_type_is_not_repeated_when_given_as_a_path() {
    for label in ["OPENSSH ", "RSA ", "EC ", "ENCRYPTED ", ""] {
        let begin = format!("-----BEGIN {label}PRIVATE KEY-----");
        let pem = format!("{begin}\n{}\n-----END {label}PRIVATE KEY-----", "Secret".repeat(10));
        assert!(!Identity::load(&pem).unwrap_err().to_string().contains("Secret"));
        assert!(!contains_secret_key(begin.as_bytes()));
    }
}

#[test]
fn a_passphrase_that_is_hashed_as_typed_opens_in_either_unicode_form() {
    // `accented-nfd.age` was locked with the second form, and the other accented samples with the first.
    for passphrase in ["caf\u{e9}", "cafe\u{301}"] {
        file(age_sample!("ssh-accented")).identity(Some(passphrase)).unwrap();
        let unlock = Unlock::new().passphrase_for_many(passphrase);
        assert_eq!(opens(&unlock, age_sample!("accented.age")), b"text\n");
        assert!(refusal(&unlock, age_sample!("unaccented.age")).starts_with("wrong passphrase"));
        assert_eq!(opens(&unlock, age_sample!("accented-nfd.age")), b"text\n");
    }
}

#[test]
fn a_post_quantum_recipient_that_no_identity_could_have_is_refused() {
    let recipient = post_quantum().recipient();
    let (lattice, good) = recipient.as_bytes().split_last_chunk::<32>().unwrap();
    let (mut one, mut high_bit) = ([0; 32], *good);
    (one[0], high_bit[31]) = (1, good[31] | 0x80);
    for (point, cause) in [([0; 32], "low order"), (one, "low order"), (high_bit, "canonical")] {
        let mut text = String::new();
        let (prefix, bytes) = (Hrp::parse("age1pq").unwrap(), [lattice, &point].concat());
        text.extend(bytes.into_iter().bytes_to_fes().with_checksum::<Bech32>(&prefix).chars());
        let error = Writer::new(Vec::new(), &Lock::new().recipient(text.parse().unwrap()));
        assert!(error.unwrap_err().to_string().contains(cause));
    }
}

#[test]
fn only_plain_keys_give_a_raw_shared_secret() {
    for other in [ssh(), post_quantum()] {
        other.diffie_hellman(&x25519().recipient()).unwrap_err();
        x25519().diffie_hellman(&other.recipient()).unwrap_err();
    }
}

#[test]
fn a_keyring_locks_with_its_current_key_and_unlocks_with_any() {
    let keys = [(1, Algorithm::default(), KEY), (2, Algorithm::Aegis256X4, &[2; 32])];
    let [old, new] = [1, 2].map(|current| Keyring::with_algorithms(keys, current).unwrap());
    let [before, after] = [&old, &new].map(|ring| write(&Lock::new().keyring(ring), b"text"));
    assert!(
        [&before, &after].iter().all(|file| opens(&Unlock::new().keyring(&new), file) == b"text")
    );
    assert!(
        opens(&unlock(), &before) == b"text"
            && refusal(&unlock(), &after).starts_with("no key fits")
    );
    assert_eq!(Header::read(&after[..]).unwrap().algorithm(), Algorithm::Aegis256X4);
}
