//! `ChaCha20Blake3::Native::Reader`.

use std::io::{self, BufRead, Seek, SeekFrom, Write};

use chacha20blake3::file::{self, Header, Unlock};
use magnus::encoding::Index;
use magnus::prelude::*;
use magnus::typed_data::Obj;
use magnus::value::Opaque;
use magnus::{
    DataTypeFunctions, Error, Mutex, RModule, RString, Ruby, TypedData, Value, function, gc, method,
};

use super::exclusive::Exclusive;
use super::secrets::Secrets;
use super::source::Source;
use crate::error;
use crate::vm::{self, Receiver};

#[derive(TypedData)]
#[magnus(class = "ChaCha20Blake3::Native::Reader", free_immediately, mark)]
struct Reader {
    state: Exclusive<State>,
    /// Pins the object that `Source::Io` refers to.
    origin: Opaque<Value>,
    encoding: Index,
}

impl DataTypeFunctions for Reader {
    fn mark(&self, marker: &gc::Marker) {
        self.state.mark(marker);
        marker.mark(self.origin);
    }
}

struct State {
    core: file::Reader<Source>,
    /// A copy of the current call's separator, kept to spare each line an allocation.
    separator: Vec<u8>,
    lineno: i64,
    /// Before this position, `core.fill` has plaintext at hand and does not touch the source.
    buffered_to: u64,
}

type This = Receiver<Reader>;

pub(super) fn init(ruby: &Ruby, native: RModule) -> Result<(), Error> {
    let class = native.define_class("Reader", ruby.class_object())?;
    class.define_singleton_method("new", function!(new, 4))?;
    class.define_method("read", method!(read, 3))?;
    class.define_method("line", method!(line, 3))?;
    class.define_method("peek", method!(peek, 0))?;
    class.define_method("seek", method!(seek, 2))?;
    class.define_method("pos", method!(position, 0))?;
    class.define_method("size", method!(size, 0))?;
    class.define_method("lineno", method!(lineno, 0))?;
    class.define_method("lineno=", method!(set_lineno, 1))?;
    class.define_method("close", method!(|this: This| this.state.close(), 0))?;
    class.define_method("closed?", method!(|this: This| this.state.is_closed(), 0))?;
    // Forces magnus's lazy lookup of the class, for the reason given at `error::init`.
    Reader::class(ruby);
    Ok(())
}

fn new(
    ruby: &Ruby,
    origin: Value,
    unlock: Secrets<Unlock>,
    encoding: Index,
    mutex: Mutex,
) -> Result<Obj<Reader>, Error> {
    let mut source = Source::new(ruby, origin)?;
    let header = error::call(ruby, || Header::read(&mut source))?;
    let core = unlock.apply(ruby, |unlock| file::Reader::after_header(source, &header, &unlock))?;
    let state =
        Exclusive::new(mutex, State { core, separator: Vec::new(), lineno: 0, buffered_to: 0 });
    Ok(ruby.obj_wrap(Reader { state, origin: origin.into(), encoding }))
}

/// Replaces the bytes of `out` with up to `limit` more. If `partial`, it waits for only the first.
fn read(
    ruby: &Ruby,
    this: This,
    out: RString,
    limit: Option<usize>,
    partial: bool,
) -> Result<RString, Error> {
    this.state.with(ruby, |State { core, .. }| {
        vm::empty(out)?;
        let mut wanted = limit.unwrap_or(usize::MAX);
        while wanted > 0 {
            let bytes = error::call(ruby, || core.fill(wanted))?;
            let len = bytes.len().min(wanted);
            vm::append(out, &bytes[..len])?;
            core.consume(len);
            wanted = if partial || len == 0 { 0 } else { wanted - len };
        }
        Ok(out)
    })
}

/// Reads through `separator`, or `limit` bytes, or to the end. Returns `nil` if there is nothing.
fn line(
    ruby: &Ruby,
    this: This,
    separator: Option<RString>,
    limit: Option<usize>,
    chomp: bool,
) -> Result<Option<RString>, Error> {
    if let (Some(separator), None) = (separator, limit)
        && let Some(byte) = vm::peek(ruby, separator, |bytes| Ok(<[u8; 1]>::try_from(bytes).ok()))?
        && let Some(line) =
            this.state.if_idle(|state| buffered_line(ruby, state, byte, chomp, this.encoding))
    {
        return Ok(Some(line));
    }
    this.state.with(ruby, |state| {
        let State { core, separator: ending, lineno, buffered_to } = state;
        ending.clear();
        if let Some(separator) = separator {
            vm::peek(ruby, separator, |bytes| Ok(ending.write_all(bytes)?))?;
        }
        let limit = limit.unwrap_or(usize::MAX);
        let mut finish = |line: &[u8]| {
            // As in IO, a line that the limit cut short is not counted.
            *lineno += i64::from(line.len() < limit || ends_line(line, ending));
            ruby.enc_str_new(if chomp { chomped(line, ending) } else { line }, this.encoding)
        };

        // Nearly every line lies within one chunk, and goes straight from there to its String.
        let mut gathered = Vec::new();
        loop {
            let position = core.position();
            let bytes = error::call(ruby, || core.fill(0))?;
            *buffered_to = position + bytes.len() as u64;
            let bytes = &bytes[..bytes.len().min(limit - gathered.len())];
            let end = ending.last().and_then(|&last| memchr::memchr(last, bytes));
            let piece = end.map_or(bytes, |end| &bytes[..=end]);
            let len = piece.len();
            if gathered.is_empty() && ends_line(piece, ending) {
                let line = finish(piece);
                core.consume(len);
                return Ok(Some(line));
            }
            gathered
                .try_reserve(len)
                .map_err(|error| Error::new(ruby.exception_no_mem_error(), error.to_string()))?;
            gathered.extend_from_slice(piece);
            core.consume(len);
            if len == 0 || gathered.len() == limit || ends_line(&gathered, ending) {
                return Ok((!gathered.is_empty()).then(|| finish(&gathered)));
            }
        }
    })
}

/// The usual case of `line`, which waits for nothing and so needs no lock.
#[inline]
fn buffered_line(
    ruby: &Ruby,
    state: &mut State,
    separator: [u8; 1],
    chomp: bool,
    encoding: Index,
) -> Option<RString> {
    if state.core.position() >= state.buffered_to {
        return None;
    }
    let bytes = state.core.fill(0).ok()?;
    let len = memchr::memchr(separator[0], bytes)? + 1;
    let line = if chomp { chomped(&bytes[..len], &separator) } else { &bytes[..len] };
    let line = ruby.enc_str_new(line, encoding);
    state.core.consume(len);
    state.lineno += 1;
    Some(line)
}

fn ends_line(line: &[u8], separator: &[u8]) -> bool {
    match separator {
        [] => false,
        [byte] => line.last() == Some(byte),
        _ => line.ends_with(separator),
    }
}

fn chomped<'a>(line: &'a [u8], separator: &[u8]) -> &'a [u8] {
    match line.strip_suffix(separator) {
        Some([text @ .., b'\r']) if separator == b"\n" => text,
        text => text.unwrap_or(line),
    }
}

/// The next byte, which stays unread.
fn peek(ruby: &Ruby, this: This) -> Result<Option<u8>, Error> {
    this.state.with(ruby, |state| error::call(ruby, || Ok(state.core.fill(0)?.first().copied())))
}

/// `whence` is 0, 1 or 2: from the start, from here, or from the end.
fn seek(ruby: &Ruby, this: This, offset: i64, whence: u8) -> Result<u64, Error> {
    this.state.with(ruby, |state| {
        error::call(ruby, || {
            let to = match (whence, u64::try_from(offset)) {
                (0, Ok(offset)) => SeekFrom::Start(offset),
                (1, _) => SeekFrom::Current(offset),
                (2, _) => SeekFrom::End(offset),
                _ => return Err(io::Error::from(io::ErrorKind::InvalidInput).into()),
            };
            state.buffered_to = 0;
            Ok(state.core.seek(to)?)
        })
    })
}

fn position(ruby: &Ruby, this: This) -> Result<u64, Error> {
    this.state.with(ruby, |state| Ok(state.core.position()))
}

fn size(ruby: &Ruby, this: This) -> Result<u64, Error> {
    this.state.with(ruby, |state| {
        state.buffered_to = 0;
        error::call(ruby, || state.core.size())
    })
}

fn lineno(ruby: &Ruby, this: This) -> Result<i64, Error> {
    this.state.with(ruby, |state| Ok(state.lineno))
}

fn set_lineno(ruby: &Ruby, this: This, lineno: i32) -> Result<(), Error> {
    this.state.with(ruby, |state| {
        state.lineno = lineno.into();
        Ok(())
    })
}
