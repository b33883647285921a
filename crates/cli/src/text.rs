//! Text for people and programs, in which a file's name stays text.

use std::io::{self, Write};

/// Escapes what could drive a terminal, start a new line, or reorder the text around it.
pub fn inert(text: &str) -> String {
    let escape = |c: char| if is_active(c) { c.escape_default().collect() } else { c.to_string() };
    text.chars().map(escape).collect()
}

/// A JSON string that is as inert on a terminal.
pub fn json_string(text: &str) -> String {
    let escape = |c| match c {
        '"' | '\\' => format!("\\{c}"),
        _ if is_active(c) => format!("\\u{:04x}", u32::from(c)),
        _ => c.to_string(),
    };
    format!("\"{}\"", text.chars().map(escape).collect::<String>())
}

fn is_active(character: char) -> bool {
    let lays_out = matches!(
        character,
        '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}'
    );
    character.is_control() || lays_out
}

/// Writes labelled lines to standard error, all at once.
pub fn tell(lines: &[(&str, &str)]) {
    let line = |(label, text): &(&str, &str)| format!("ccb3: {label}: {}\n", inert(text));
    say(&lines.iter().map(line).collect::<String>());
}

pub fn say(text: &str) {
    // If this fails there is nowhere left to say so.
    let _ = io::stderr().write_all(text.as_bytes());
}
