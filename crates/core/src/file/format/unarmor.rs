//! Decoding armor. Lines may end in LF or CRLF, and white space may surround the block. Any other
//! variation is refused.

use super::armor::{COLUMNS, LINE_BYTES, LINES, boundaries};
use crate::keys::Format;
use crate::runtime::base64::decode_padded;
use crate::runtime::error::{Error, FileError, Result};
use crate::runtime::scratch::Scratch;

const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

/// The byte order mark and the first dash, as Windows PowerShell saves them.
const UTF_16_START: &[u8] = b"\xff\xfe-\0";

const BAD_LINE: State = State::Damaged("each line but the last must have 64 letters of Base64");

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    /// Nothing has been read, so a byte order mark may come.
    Start,
    BeforeBegin,
    Lines,
    /// The last line of letters has been read.
    BeforeEnd,
    AfterEnd,
    NotArmor,
    Damaged(&'static str),
    OutOfMemory,
}

/// Turns an armored file into the same file without armor, in which a reader can seek. It needs no key.
pub struct ArmorRemover {
    armor: Unarmor,
    output: Scratch,
}

impl Default for ArmorRemover {
    fn default() -> Self {
        Self { armor: Unarmor::new(), output: Scratch::default() }
    }
}

impl ArmorRemover {
    /// Takes the next `text`, and returns the bytes that it completes. No text means the end.
    pub fn update(&mut self, text: &[u8]) -> Result<&[u8]> {
        self.output.clear();
        self.armor.space(text.len())?.copy_from_slice(text);
        self.armor.received(text.len(), &mut self.output);
        self.armor.fault().map_or(Ok(&self.output), Err)
    }
}

impl std::fmt::Debug for ArmorRemover {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("ArmorRemover").finish_non_exhaustive()
    }
}

/// Decodes armor as it arrives. At a fault in the text, it still decodes everything before it, and
/// keeps the error until the caller has used those bytes.
pub(crate) struct Unarmor {
    state: State,
    /// The format that the BEGIN line names.
    pub format: Format,
    /// What has arrived and is not yet decoded. Between calls it is less than a line.
    text: Scratch,
}

impl Unarmor {
    pub fn new() -> Self {
        Self { state: State::Start, format: Format::default(), text: Scratch::default() }
    }

    pub fn try_clone(&self) -> Result<Self> {
        let mut text = Scratch::default();
        text.extend(&*self.text).map(|()| Self { text, ..*self })
    }

    /// About how much text holds `len` bytes.
    pub fn text_for(len: usize) -> usize {
        (len / LINE_BYTES + 2) * (COLUMNS + 2)
    }

    pub fn space(&mut self, len: usize) -> Result<&mut [u8]> {
        self.text.spare(len)
    }

    /// Notes that `len` bytes have been put in the [`space`](Self::space), and appends the lines that
    /// are now complete to `out`, decoded. A `len` of 0 means that the text has ended.
    pub fn received(&mut self, len: usize, out: &mut Scratch) {
        self.text.advance(len);
        let mut rest = &*self.text;
        while let Some(state) = step(self.state, &mut self.format, &mut rest, out) {
            self.state = state;
        }
        self.text.remove_first(self.text.len() - rest.len());
        match self.state {
            State::Start | State::BeforeBegin if len == 0 => self.state = State::NotArmor,
            State::Lines | State::BeforeEnd if len == 0 => {
                self.state = State::Damaged("it is cut short before its END line");
            }
            _ => {}
        }
    }

    pub fn fault(&self) -> Option<Error> {
        match self.state {
            State::NotArmor => Some(FileError::NotEncrypted.into()),
            State::Damaged(why) => Some(FileError::BadArmor(why).into()),
            State::OutOfMemory => Some(Error::OutOfMemory),
            _ => None,
        }
    }
}

/// Consumes the next part of the armor from `rest`, and returns the new state. Returns `None` if it
/// cannot go on until more text arrives, or the armor has failed.
fn step(state: State, format: &mut Format, rest: &mut &[u8], out: &mut Scratch) -> Option<State> {
    match state {
        State::Start => skip_byte_order_mark(rest),
        State::BeforeBegin => begin(format, rest),
        State::Lines if !rest.starts_with(b"-") => lines(rest, out),
        State::Lines | State::BeforeEnd => {
            let [_, end] = boundaries(*format);
            if let Some(after) = rest.strip_prefix(end) {
                *rest = after;
                return Some(State::AfterEnd);
            }
            let state = if rest.starts_with(b"-") {
                State::Damaged("its END line is wrong")
            } else {
                BAD_LINE
            };
            (!end.starts_with(rest)).then_some(state)
        }
        State::AfterEnd => {
            *rest = rest.trim_ascii_start();
            (!rest.is_empty()).then_some(State::Damaged("there is text after its END line"))
        }
        State::NotArmor | State::Damaged(_) | State::OutOfMemory => None,
    }
}

fn skip_byte_order_mark(rest: &mut &[u8]) -> Option<State> {
    if rest.starts_with(UTF_16_START) {
        return Some(State::Damaged("it was saved as UTF-16, and must be ASCII or UTF-8"));
    }
    if let Some(after) = rest.strip_prefix(BYTE_ORDER_MARK) {
        *rest = after;
    } else if BYTE_ORDER_MARK.starts_with(rest) || UTF_16_START.starts_with(rest) {
        return None;
    }
    Some(State::BeforeBegin)
}

fn begin(format: &mut Format, rest: &mut &[u8]) -> Option<State> {
    *rest = rest.trim_ascii_start();
    for candidate in [Format::Ccb3, Format::Age] {
        let [begin, _] = boundaries(candidate);
        match rest.strip_prefix(begin) {
            Some([b'\n', after @ ..] | [b'\r', b'\n', after @ ..]) => {
                (*format, *rest) = (candidate, after);
                return Some(State::Lines);
            }
            Some([] | [b'\r']) => return None,
            Some(_) => return Some(State::Damaged("its BEGIN line must end with its dashes")),
            None if begin.starts_with(rest) => return None,
            None => {}
        }
    }
    Some(State::NotArmor)
}

/// Decodes the whole lines at the start of `rest`, up to [`LINES`] of them.
fn lines(rest: &mut &[u8], out: &mut Scratch) -> Option<State> {
    let (letters, mut len, mut state) = (&mut [0; LINES * COLUMNS], 0, State::Lines);
    while len < letters.len() && state == State::Lines && !rest.starts_with(b"-") {
        if let Some((line, after)) = full_line(rest) {
            letters[len..][..COLUMNS].copy_from_slice(line);
            (len, *rest) = (len + COLUMNS, after);
            continue;
        }
        let Some((line, after)) = next_line(rest) else {
            state = if rest.len() >= COLUMNS + 2 { BAD_LINE } else { state };
            break;
        };
        if !(1..=COLUMNS).contains(&line.len()) {
            state = BAD_LINE;
            break;
        }
        if line.len() < COLUMNS || line.ends_with(b"=") {
            state = State::BeforeEnd;
        }
        letters[len..][..line.len()].copy_from_slice(line);
        (len, *rest) = (len + line.len(), after);
    }
    let mut decode = |letters: &[u8]| {
        let room = out.spare(letters.len()).or(Err(State::OutOfMemory))?;
        decode_padded(letters, room).map(|len| out.advance(len)).ok_or(BAD_LINE)
    };
    // If the lines do not decode together, decode them one at a time. The output then stops at the bad
    // line, whatever the sizes of the reads were.
    let letters = &letters[..len];
    match decode(letters).or_else(|_| letters.chunks(COLUMNS).try_for_each(decode)) {
        Ok(()) => (len > 0 || state != State::Lines).then_some(state),
        Err(fault) => Some(fault),
    }
}

/// Like [`next_line`], but faster, and only for a line that is full and has no padding.
#[inline]
fn full_line(text: &[u8]) -> Option<(&[u8; COLUMNS], &[u8])> {
    let (line, after) = text.split_first_chunk::<COLUMNS>()?;
    let after = after.strip_prefix(b"\n").or_else(|| after.strip_prefix(b"\r\n"))?;
    // A CR or LF inside the line would be its smallest byte. This search compiles to a few vector
    // instructions.
    let least = line.iter().copied().fold(u8::MAX, u8::min);
    (least > b'\r' && !line.ends_with(b"=")).then_some((line, after))
}

/// Returns the next line without its ending, and the text after it. Returns `None` if no line ends
/// within the longest length that is allowed.
fn next_line(text: &[u8]) -> Option<(&[u8], &[u8])> {
    let end = text.iter().take(COLUMNS + 2).position(|&byte| byte == b'\n')?;
    Some((text[..end].strip_suffix(b"\r").unwrap_or(&text[..end]), &text[end + 1..]))
}
