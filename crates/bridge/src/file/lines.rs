//! Finding lines.

/// How much of `text` completes a line that began with `start`, if `separator` ends within it.
#[inline]
pub fn line_len(start: &[u8], text: &[u8], separator: &[u8]) -> Option<usize> {
    let (&last, rest) = separator.split_last()?;
    if rest.is_empty() {
        return memchr::memchr(last, text).map(|at| at + 1);
    }
    let ends_at = |&at: &usize| {
        let before = start.iter().chain(&text[..at]);
        before.rev().take(rest.len()).eq(rest.iter().rev())
    };
    memchr::memchr_iter(last, text).find(ends_at).map(|at| at + 1)
}

/// `line` without its `separator`. A carriage return goes with a line feed.
#[inline]
pub fn chomped<'a>(line: &'a [u8], separator: &[u8]) -> &'a [u8] {
    match line.strip_suffix(separator) {
        Some([text @ .., b'\r']) if separator == b"\n" => text,
        text => text.unwrap_or(line),
    }
}
