//! `ChaCha20Blake3::Native::Reader`. See `bridge::file` for the order of its steps.

use std::cell::Cell;
use std::path::PathBuf;

use bridge::file::{self, Goal, chomped, line_len};
use chacha20blake3::file::Unlock;
use magnus::encoding::{EncodingCapable, Index};
use magnus::prelude::*;
use magnus::{DataTypeFunctions, Error, RModule, RString, Ruby, TypedData, function, method};

use super::exclusive::Exclusive;
use super::keywords::Checked;
use crate::error;
use crate::opening;
use crate::vm::{self, Receiver};

#[derive(TypedData)]
#[magnus(class = "ChaCha20Blake3::Native::Reader", free_immediately, size)]
struct Reader {
    state: Exclusive<file::Reader>,
    encoding: Index,
    lineno: Cell<i64>,
}

impl DataTypeFunctions for Reader {
    fn size(&self) -> usize {
        self.state.size()
    }
}

type This = Receiver<Reader>;

/// `nil` when a step is done, or else where and how much to read for `feed`.
type Request = Option<(Option<u64>, usize)>;

pub(super) fn init(ruby: &Ruby, native: RModule) -> Result<(), Error> {
    let class = native.define_class("Reader", ruby.class_object())?;
    class.define_singleton_method("new", function!(new, 3))?;
    class.define_method("another", method!(another, 1))?;
    class.define_method("displaced", method!(displaced, 0))?;
    class.define_method("check_not_armored", method!(check_not_armored, 0))?;
    class.define_method("push", method!(push, 2))?;
    class.define_method("try_read", method!(try_read, 3))?;
    class.define_method("try_line", method!(try_line, 2))?;
    class.define_method(
        "try_peek",
        method!(|this: This| this.state.if_free(|reader| reader.at_hand().first().copied()), 0),
    )?;
    class.define_method(
        "begin_call",
        method!(|ruby: &Ruby, this: This| this.quick(ruby, file::Reader::begin), 0),
    )?;
    class.define_method("end_call", method!(end_call, 0))?;
    class.define_method("fail_call", method!(fail_call, 0))?;
    class.define_method(
        "open",
        method!(|ruby: &Ruby, this: This| this.step(ruby, Goal::Header), 0),
    )?;
    class.define_method("fill", method!(fill, 1))?;
    class.define_method(
        "find_size",
        method!(|ruby: &Ruby, this: This| this.step(ruby, Goal::Size), 0),
    )?;
    class.define_method("feed", method!(feed, 1))?;
    class.define_method("take", method!(take, 3))?;
    class.define_method("finish_line", method!(finish_line, 4))?;
    class.define_method(
        "peek",
        method!(
            |ruby: &Ruby, this: This| this
                .quick(ruby, |reader| Ok(reader.plaintext().first().copied())),
            0
        ),
    )?;
    class.define_method(
        "needs_measuring?",
        method!(
            |ruby: &Ruby, this: This| this.quick(ruby, |reader| Ok(reader.needs_measuring())),
            0
        ),
    )?;
    class.define_method(
        "measured",
        method!(
            |ruby: &Ruby, this: This, here: u64, end: u64| this
                .quick(ruby, |reader| reader.measured(here, end)),
            2
        ),
    )?;
    class.define_method(
        "seek",
        method!(
            |ruby: &Ruby, this: This, offset: i64, whence: i32| this
                .quick(ruby, |reader| reader.seek(offset, whence)),
            2
        ),
    )?;
    class.define_method(
        "pos",
        method!(|ruby: &Ruby, this: This| this.quick(ruby, |reader| Ok(reader.position())), 0),
    )?;
    class.define_method(
        "size",
        method!(|ruby: &Ruby, this: This| this.quick(ruby, |reader| Ok(reader.size())), 0),
    )?;
    class.define_method("lineno", method!(|this: This| this.lineno.get(), 0))?;
    class.define_method(
        "lineno=",
        method!(|this: This, lineno: i32| this.lineno.set(lineno.into()), 1),
    )?;
    class.define_method(
        "close",
        method!(|ruby: &Ruby, this: This| drop(this.state.close(ruby)), 0),
    )?;
    class.define_method("closed?", method!(|this: This| this.state.is_closed(), 0))?;
    class.define_singleton_method(
        "empty",
        function!(|buffer: RString| vm::empty(buffer).map(|()| buffer), 1),
    )?;
    // Forces magnus's lazy lookup of the class, for the reason given at `error::init`.
    Reader::class(ruby);
    Ok(())
}

impl Reader {
    fn quick<T>(
        &self,
        ruby: &Ruby,
        work: impl FnOnce(&mut file::Reader) -> error::CoreResult<T>,
    ) -> Result<T, Error> {
        self.state.with(ruby, |reader| error::call(ruby, || work(reader)))
    }

    fn step(&self, ruby: &Ruby, goal: Goal) -> Result<Request, Error> {
        bridge::reserve_stack();
        let request = self.state.with(ruby, |reader| match goal {
            Goal::Plaintext(_) if !reader.plaintext().is_empty() => Ok(None),
            _ if reader.has_path() || reader.must_derive() => {
                vm::without_gvl(ruby, || reader.step(goal))
            }
            _ => error::call(ruby, || reader.step(goal)),
        })?;
        Ok(request.map(|request| (request.offset, request.len)))
    }

    /// Moves past `len` bytes that were copied at `position`, unless another thread has moved since.
    ///
    /// Ruby takes interrupts as a method returns, and its result is then lost. Taking them first
    /// means that the bytes are still there to be read again.
    #[inline]
    fn hand_out(&self, ruby: &Ruby, position: u64, len: usize) -> bool {
        vm::take_interrupts(ruby);
        let consume = |reader: &mut file::Reader| {
            (reader.position() == position && reader.at_hand().len() >= len)
                .then(|| reader.consume(len))
        };
        self.state.if_free(consume).is_some()
    }
}

fn new(
    ruby: &Ruby,
    path: Option<PathBuf>,
    Checked(unlock): Checked<Unlock>,
    encoding: Index,
) -> Result<Reader, Error> {
    // Only a path is read ahead. An IO that has only `read` would block until it had all the bytes
    // that we asked for.
    let new = || file::Reader::new(unlock.clone(), path.as_deref(), path.is_some());
    let reader = if path.is_some() { opening::open(ruby, new) } else { error::call(ruby, new) }?;
    Ok(Reader { state: Exclusive::new(reader), encoding, lineno: Cell::new(0) })
}

/// A reader of its own at `position`, each of whose requests has an offset.
fn another(ruby: &Ruby, this: This, position: i64) -> Result<Reader, Error> {
    let state = Exclusive::new(this.quick(ruby, |reader| reader.another(position))?);
    Ok(Reader { state, encoding: this.encoding, lineno: Cell::new(0) })
}

/// Notes that the IO has been moved for another reader.
fn displaced(ruby: &Ruby, this: This) -> Result<(), Error> {
    this.state.with(ruby, |reader| {
        reader.displaced();
        Ok(())
    })
}

fn check_not_armored(ruby: &Ruby, this: This) -> Result<(), Error> {
    this.quick(ruby, |reader| reader.check_not_armored())
}

/// Takes `bytes` from `offset` on, until there is some plaintext. Returns the offset reached.
fn push(ruby: &Ruby, this: This, bytes: RString, offset: usize) -> Result<usize, Error> {
    bridge::reserve_stack();
    this.state.with(ruby, |reader| match reader.must_derive() {
        true => vm::read_without_gvl(ruby, bytes, |bytes| reader.push(bytes.into(), offset)),
        false => vm::peek(ruby, bytes, |bytes| reader.push(bytes.into(), offset)),
    })
}

/// Replaces the bytes of `out` with `limit` more, or with `partial` at least one. Returns `nil` if
/// that needs a call.
fn try_read(
    ruby: &Ruby,
    this: This,
    out: RString,
    limit: usize,
    partial: bool,
) -> Result<Option<RString>, Error> {
    let copied = this.state.if_free(|reader| {
        let text = reader.at_hand();
        let text = text.get(..limit).or(partial.then_some(text)).filter(|text| !text.is_empty())?;
        Some(
            vm::empty(out)
                .and_then(|()| vm::append(out, text))
                .map(|()| (reader.position(), text.len())),
        )
    });
    Ok(copied
        .transpose()?
        .filter(|&(position, len)| this.hand_out(ruby, position, len))
        .map(|_| out))
}

/// The next line, or `nil` if that needs a call.
fn try_line(
    ruby: &Ruby,
    this: This,
    separator: RString,
    chomp: bool,
) -> Result<Option<RString>, Error> {
    let copied = this.state.if_free(|reader| {
        let text = reader.at_hand();
        let found = vm::peek(ruby, separator, |separator| {
            let line = line_len(b"", text, separator).map(|len| &text[..len]);
            Ok(line.map(|line| (if chomp { chomped(line, separator) } else { line }, line.len())))
        });
        let copy = |(line, len)| (ruby.enc_str_new(line, this.encoding), reader.position(), len);
        found.map(|found| found.map(copy)).transpose()
    });
    let line = copied.transpose()?.filter(|&(_, position, len)| this.hand_out(ruby, position, len));
    this.lineno.set(this.lineno.get() + i64::from(line.is_some()));
    Ok(line.map(|(line, ..)| line))
}

fn end_call(ruby: &Ruby, this: This) -> Result<(), Error> {
    this.state.with(ruby, |reader| {
        reader.end();
        this.state.report(ruby, reader.capacity());
        Ok(())
    })
}

fn fail_call(this: This) {
    this.state.if_free(|reader| {
        reader.fail();
        Some(())
    });
}

fn fill(ruby: &Ruby, this: This, wanted: Option<usize>) -> Result<Request, Error> {
    this.step(ruby, Goal::Plaintext(wanted.unwrap_or(usize::MAX)))
}

fn feed(ruby: &Ruby, this: This, bytes: RString) -> Result<(), Error> {
    this.state.with(ruby, |reader| vm::peek(ruby, bytes, |bytes| reader.feed(bytes.into())))
}

/// Appends what `fill` has brought to `out`, through `separator` or until `out` has `limit` bytes.
/// Returns whether `out` is complete, as it also is at the end of the file.
fn take(
    ruby: &Ruby,
    this: This,
    out: RString,
    limit: Option<usize>,
    separator: Option<RString>,
) -> Result<bool, Error> {
    this.state.with(ruby, |reader| {
        let left = limit.map_or(usize::MAX, |limit| limit.saturating_sub(vm::len(out)));
        let text = reader.plaintext();
        let text = &text[..text.len().min(left)];
        let line = match separator {
            Some(separator) => vm::peek_at(ruby, [out, separator], |[start, separator]| {
                Ok(line_len(start, text, separator))
            })?,
            None => None,
        };
        let len = line.unwrap_or(text.len());
        vm::append(out, &text[..len])?;
        reader.consume(len);
        Ok(line.is_some() || len == 0 || len == left)
    })
}

/// Counts, chomps and labels what `take` has gathered. As in IO, a line that the limit cut short is
/// not counted.
fn finish_line(
    ruby: &Ruby,
    this: This,
    line: RString,
    limit: Option<usize>,
    separator: Option<RString>,
    chomp: bool,
) -> Result<RString, Error> {
    let len = vm::len(line);
    let text_len = match separator {
        Some(separator) => vm::peek_at(ruby, [line, separator], |[line, separator]| {
            Ok(chomped(line, separator).len())
        })?,
        None => len,
    };
    this.lineno.set(this.lineno.get() + i64::from(Some(len) != limit || text_len < len));
    vm::truncate(line, if chomp { text_len } else { len })?;
    line.enc_set(this.encoding)?;
    Ok(line)
}
