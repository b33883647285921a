//! Text for people.

use std::io::{self, Write};

use crate::failure::Result;

/// Escapes what could drive a terminal, start a new line, or reorder the text around it.
pub fn inert(text: &str) -> String {
    let mut escaped = String::new();
    for character in text.chars() {
        let lays_out = matches!(
            character,
            '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}'
        );
        if character.is_control() || lays_out {
            escaped.extend(character.escape_default());
        } else {
            escaped.push(character);
        }
    }
    escaped
}

/// Writes to standard output. Unlike `print!`, it does not panic on a closed pipe or a full disk.
pub fn print(text: impl AsRef<[u8]>) -> Result {
    let mut stdout = io::stdout();
    let result = stdout.write_all(text.as_ref()).and_then(|()| stdout.flush());
    result.map_err(crate::failure::at(crate::ends::STDOUT))
}
