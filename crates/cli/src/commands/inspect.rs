//! `inspect`. It prints only numbers and our own words, never text from the file or its name.

use std::io::{self, Seek};

use chacha20blake3::file::{Header, PassphraseCost, SlotKind};

use crate::ends::Inlet;
use crate::failure::{Result, at};
use crate::stdio;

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
        None => "unknown: the file is cut short or extended".into(),
    };
    let mut rows = vec![
        ("Format", format!("version {}", header.version())),
        ("Algorithm", header.algorithm().name().into()),
        ("Chunk size", format!("{} bytes", header.chunk_size())),
        ("File size", format!("{size} bytes")),
        ("Plaintext", plaintext),
    ];
    rows.extend(header.slots().map(|slot| match slot {
        SlotKind::Passphrase { cost: PassphraseCost { memory_kib, passes, lanes }, .. } => (
            "Key slot",
            format!("passphrase (Argon2id, {memory_kib} KiB, {passes} passes, {lanes} lanes)"),
        ),
        _ => ("Key slot", kind(slot).into()),
    }));
    let table: String = rows.iter().map(|(name, value)| format!("{name:<12}{value}\n")).collect();
    table + "None of this is authenticated; `ccb3 verify` checks a file.\n"
}

fn to_json(header: &Header, size: u64) -> String {
    let slot_to_json = |slot| match slot {
        SlotKind::Passphrase { cost: PassphraseCost { memory_kib, passes, lanes }, .. } => format!(
            r#"{{"kind":"passphrase","memory_kib":{memory_kib},"passes":{passes},"lanes":{lanes}}}"#
        ),
        _ => format!(r#"{{"kind":"{}"}}"#, kind(slot)),
    };
    let fields = [
        ("version", header.version().to_string()),
        ("algorithm", format!(r#""{}""#, header.algorithm().name())),
        ("chunk_size", header.chunk_size().to_string()),
        ("file_size", size.to_string()),
        ("plaintext_size", header.plaintext_size(size).map_or("null".into(), |n| n.to_string())),
        ("slots", format!("[{}]", header.slots().map(slot_to_json).collect::<Vec<_>>().join(","))),
    ];
    format!("{{{}}}\n", fields.map(|(name, value)| format!(r#""{name}":{value}"#)).join(","))
}

fn kind(slot: SlotKind) -> &'static str {
    match slot {
        SlotKind::Key => "key",
        SlotKind::Passphrase { .. } | SlotKind::Scrypt { .. } => "passphrase",
        SlotKind::Recipient { .. } | SlotKind::PostQuantum | SlotKind::Ssh => "recipient",
        _ => "unknown",
    }
}
