//! `ChaCha20Blake3::Native::Writer`. See `bridge::file` for the order of its steps.

use std::cell::Cell;
use std::path::PathBuf;

use bridge::file::{self, MAX_PIECE};
use chacha20blake3::file::{Existing, Lock, WriterState};
use magnus::prelude::*;
use magnus::{DataTypeFunctions, Error, RModule, RString, Ruby, TypedData, function, method};

use super::exclusive::Exclusive;
use super::keywords::Checked;
use crate::error::{self, CoreResult};
use crate::opening;
use crate::vm::{self, Receiver};

#[derive(TypedData)]
#[magnus(class = "ChaCha20Blake3::Native::Writer", free_immediately, size)]
struct Writer {
    state: Exclusive<file::Writer>,
    /// A copy, which can be read while another thread has the state.
    position: Cell<u64>,
}

impl DataTypeFunctions for Writer {
    fn size(&self) -> usize {
        self.state.size()
    }
}

type This = Receiver<Writer>;

pub(super) fn init(ruby: &Ruby, native: RModule) -> Result<(), Error> {
    let class = native.define_class("Writer", ruby.class_object())?;
    class.const_set("MAX_PIECE", MAX_PIECE)?;
    class.define_singleton_method("new", function!(new, 2))?;
    class.define_method("try_write", method!(try_write, 1))?;
    class.define_method(
        "begin_call",
        method!(|ruby: &Ruby, this: This| this.step(ruby, file::Writer::begin), 0),
    )?;
    class.define_method("end_call", method!(end_call, 0))?;
    class.define_method("fail_call", method!(fail_call, 0))?;
    class.define_method("write", method!(write, 2))?;
    class.define_method(
        "finish",
        method!(|ruby: &Ruby, this: This| this.step(ruby, file::Writer::finish), 0),
    )?;
    class.define_method("deliver", method!(deliver, 0))?;
    class.define_method(
        "flush",
        method!(|ruby: &Ruby, this: This| this.on_path(ruby, file::Writer::flush), 0),
    )?;
    class.define_method(
        "commit",
        method!(|ruby: &Ruby, this: This| this.on_path(ruby, file::Writer::commit), 0),
    )?;
    class.define_method("abort", method!(abort, 0))?;
    class.define_method("pos", method!(|this: This| this.position.get(), 0))?;
    class.define_method("closed?", method!(|this: This| this.state.is_closed(), 0))?;
    // Forces magnus's lazy lookup of the class, for the reason given at `error::init`.
    Writer::class(ruby);
    Ok(())
}

impl Writer {
    fn step(
        &self,
        ruby: &Ruby,
        work: fn(&mut file::Writer) -> CoreResult<()>,
    ) -> Result<(), Error> {
        bridge::reserve_stack();
        self.state.with(ruby, |writer| error::call(ruby, || work(writer)))
    }

    fn on_path(
        &self,
        ruby: &Ruby,
        work: fn(&mut file::Writer) -> CoreResult<()>,
    ) -> Result<(), Error> {
        self.state.with(ruby, |writer| match writer.has_path() {
            true => vm::without_gvl(ruby, || work(writer)),
            false => error::call(ruby, || work(writer)),
        })
    }
}

fn new(ruby: &Ruby, path: Option<PathBuf>, Checked(lock): Checked<Lock>) -> Result<Writer, Error> {
    let new = || file::Writer::new(&lock, path.as_deref().map(|path| (path, Existing::Replace)));
    let is_slow = path.is_some() || lock.has_passphrase();
    let writer = if is_slow { opening::open(ruby, new) } else { error::call(ruby, new) }?;
    Ok(Writer { state: Exclusive::new(writer), position: Cell::new(0) })
}

/// Returns the length of `data`, or `nil` if writing it needs a call.
fn try_write(ruby: &Ruby, this: This, data: RString) -> Result<Option<usize>, Error> {
    if vm::len(data) > MAX_PIECE {
        return Ok(None);
    }
    let write = |writer: &mut file::Writer| {
        let len =
            vm::peek(ruby, data, |data| Ok(writer.try_write(data.into())?.then_some(data.len())));
        this.position.set(writer.position());
        len.transpose()
    };
    this.state.if_free(write).transpose()
}

fn end_call(ruby: &Ruby, this: This) -> Result<(), Error> {
    let state = this.state.with(ruby, |writer| {
        writer.end();
        this.state.report(ruby, writer.capacity());
        Ok(writer.state())
    })?;
    if state == WriterState::Sealed {
        this.state.close(ruby);
    }
    Ok(())
}

fn fail_call(this: This) {
    this.state.if_free(|writer| {
        writer.fail();
        Some(())
    });
}

/// Encrypts a piece of `data`, with the GVL held, and returns the offset after it.
fn write(ruby: &Ruby, this: This, data: RString, offset: usize) -> Result<usize, Error> {
    bridge::reserve_stack();
    this.state.with(ruby, |writer| {
        let done = vm::peek(ruby, data, |data| writer.write(data.into(), offset))?;
        this.position.set(writer.position());
        Ok(done)
    })
}

/// Returns the ciphertext of the last step, unless there is none or the path has taken it.
fn deliver(ruby: &Ruby, this: This) -> Result<Option<RString>, Error> {
    this.state.with(ruby, |writer| match (writer.output().is_empty(), writer.has_path()) {
        (true, _) => Ok(None),
        (false, true) => vm::without_gvl(ruby, || writer.deliver()).map(|()| None),
        (false, false) => vm::copy(writer.output()).map(Some),
    })
}

/// Discards the file, and returns whether this process could still have sealed it.
fn abort(ruby: &Ruby, this: This) -> bool {
    this.state.close(ruby).is_some_and(|mut writer| writer.abort())
}
