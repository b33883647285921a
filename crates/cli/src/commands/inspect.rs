//! `inspect`. It never prints the file's name. The only text that it takes from the file is the type of
//! an unknown slot, which the core has made harmless.

use std::io::{self, Seek};

use chacha20blake3::file::{Header, PassphraseCost, SlotKind};

use crate::ends::Inlet;
use crate::failure::{Result, at};
use crate::stdio;
use crate::text::json_string;

pub fn print(inlet: Inlet<'_>, json: bool) -> Result {
    let mut file = inlet.file()?;
    let header = Header::read(&mut file)?;
    let mut measure_body = || match file.metadata()? {
        metadata if metadata.is_file() => {
            Ok(metadata.len().saturating_sub(file.stream_position()?))
        }
        _ => io::copy(&mut file, &mut io::sink()),
    };
    let size = header.bytes_read() as u64 + measure_body().map_err(at(inlet.name()))?;
    stdio::print(if json { to_json(&header, size) } else { to_text(&header, size) })
}

fn to_text(header: &Header, size: u64) -> String {
    let plaintext = match header.plaintext_size(size) {
        Some(bytes) => format!("{bytes} bytes"),
        None if header.is_armored() => "unknown until it is decrypted: the file is armored".into(),
        None => "unknown: the file is cut short or extended".into(),
    };
    let answer = |is| if is { "yes" } else { "no" };
    let mut rows = vec![
        ("Format", format!("{}, version {}", header.format(), header.version())),
        ("Armor", answer(header.is_armored()).into()),
        ("Algorithm", header.algorithm().name().into()),
        ("Chunk size", format!("{} bytes", header.chunk_size())),
        ("File size", format!("{size} bytes")),
        ("Plaintext", plaintext),
        ("Post-quantum", header.is_post_quantum().map_or("unknown", answer).into()),
    ];
    rows.extend(header.named_slots().map(|(slot, name)| ("Key slot", slot_to_text(slot, &name))));
    let table: String = rows.iter().map(|(name, value)| format!("{name:<14}{value}\n")).collect();
    table + "None of this is authenticated; `ccb3 verify` checks a file.\n"
}

fn slot_to_text(slot: SlotKind, name: &str) -> String {
    match slot {
        SlotKind::Key => "key".into(),
        SlotKind::Passphrase { cost: PassphraseCost { memory_kib, passes, lanes }, .. } => {
            format!("passphrase (Argon2id, {memory_kib} KiB, {passes} passes, {lanes} lanes)")
        }
        SlotKind::Scrypt { log_n } => format!("passphrase (scrypt, cost 2^{log_n})"),
        _ => {
            let (kind, name) = kind_and_type(slot, name);
            format!("{kind} ({name})")
        }
    }
}

fn to_json(header: &Header, size: u64) -> String {
    let slots: Vec<_> =
        header.named_slots().map(|(slot, name)| slot_to_json(slot, &name)).collect();
    let fields = [
        ("format", json_string(header.format().name())),
        ("version", header.version().to_string()),
        ("armor", header.is_armored().to_string()),
        ("algorithm", json_string(header.algorithm().name())),
        ("chunk_size", header.chunk_size().to_string()),
        ("file_size", size.to_string()),
        ("plaintext_size", or_null(header.plaintext_size(size))),
        ("post_quantum", or_null(header.is_post_quantum())),
        ("slots", format!("[{}]", slots.join(","))),
    ];
    format!("{{{}}}\n", fields.map(|(name, value)| format!(r#""{name}":{value}"#)).join(","))
}

fn slot_to_json(slot: SlotKind, name: &str) -> String {
    match slot {
        SlotKind::Key => r#"{"kind":"key"}"#.into(),
        SlotKind::Passphrase { cost: PassphraseCost { memory_kib, passes, lanes }, .. } => format!(
            r#"{{"kind":"passphrase","memory_kib":{memory_kib},"passes":{passes},"lanes":{lanes}}}"#
        ),
        SlotKind::Scrypt { log_n } => format!(r#"{{"kind":"passphrase","scrypt_log_n":{log_n}}}"#),
        _ => {
            let (kind, name) = kind_and_type(slot, name);
            format!(r#"{{"kind":"{kind}","type":{}}}"#, json_string(name))
        }
    }
}

/// For a slot that has no parameters to show. Both formats get age's names for the types.
fn kind_and_type(slot: SlotKind, name: &str) -> (&'static str, &str) {
    match slot {
        SlotKind::Recipient { .. } => ("recipient", "X25519"),
        SlotKind::PostQuantum => ("recipient", "mlkem768x25519"),
        SlotKind::Ssh => ("recipient", "ssh-ed25519"),
        _ => ("unknown", name),
    }
}

fn or_null(value: Option<impl ToString>) -> String {
    value.map_or("null".into(), |value| value.to_string())
}
