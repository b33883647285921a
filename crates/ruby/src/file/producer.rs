//! `ChaCha20Blake3::Native::Producer`, under an `Encryptor` or an `Upload`.

use bridge::file::{self, MAX_PIECE};
use chacha20blake3::Algorithm;
use chacha20blake3::file::{Layout, Lock};
use magnus::prelude::*;
use magnus::{
    DataTypeFunctions, Error, Integer, RModule, RString, Ruby, TypedData, function, method,
};

use super::exclusive::Exclusive;
use super::keywords::Checked;
use crate::vm::{self, Receiver};
use crate::{convert, error};

#[derive(TypedData)]
#[magnus(class = "ChaCha20Blake3::Native::Producer", free_immediately, size)]
struct Producer {
    state: Exclusive<file::Producer>,
    layout: Layout,
}

impl DataTypeFunctions for Producer {
    fn size(&self) -> usize {
        self.state.size()
    }
}

type This = Receiver<Producer>;

pub(super) fn init(ruby: &Ruby, native: RModule) -> Result<(), Error> {
    let class = native.define_class("Producer", ruby.class_object())?;
    class.define_singleton_method("new", function!(new, 2))?;
    class.define_method("size_for", method!(size_for, 1))?;
    class.define_method("try_write", method!(try_write, 1))?;
    class.define_method("begin_call", method!(begin_call, 0))?;
    class.define_method("end_call", method!(end_call, 0))?;
    class.define_method("fail_call", method!(fail_call, 0))?;
    class.define_method("update", method!(update, 1))?;
    class.define_method("feed", method!(feed, 1))?;
    class.define_method("hungry?", method!(is_hungry, 0))?;
    class.define_method("take", method!(take, 2))?;
    class.define_method(
        "close",
        method!(|ruby: &Ruby, this: This| drop(this.state.close(ruby)), 0),
    )?;
    class.define_method("closed?", method!(|this: This| this.state.is_closed(), 0))?;
    // Forces magnus's lazy lookup of the class, for the reason given at `error::init`.
    Producer::class(ruby);
    Ok(())
}

fn new(
    ruby: &Ruby,
    Checked(lock): Checked<Lock>,
    size: Option<Integer>,
) -> Result<Producer, Error> {
    let size = size.map(|size| convert::unsigned(ruby, "size", size)).transpose()?;
    let new = || file::Producer::new(&lock, size);
    let producer =
        if lock.has_passphrase() { vm::without_gvl(ruby, new) } else { error::call(ruby, new) }?;
    Ok(Producer { layout: producer.layout(), state: Exclusive::new(producer) })
}

fn size_for(ruby: &Ruby, this: This, size: Integer) -> Result<u64, Error> {
    let size = convert::unsigned(ruby, "size", size)?;
    error::call(ruby, || this.layout.size_for(size))
}

/// Takes `data` and returns true, if that needs no call and makes no output.
fn try_write(ruby: &Ruby, this: This, data: RString) -> Result<bool, Error> {
    if vm::len(data) > MAX_PIECE {
        return Ok(false);
    }
    let write =
        |state: &mut file::Producer| vm::peek(ruby, data, |data| state.try_write(data.into()));
    this.state.if_free(|state| Some(write(state))).unwrap_or(Ok(false))
}

fn begin_call(ruby: &Ruby, this: This) -> Result<(), Error> {
    this.state.with(ruby, |state| error::call(ruby, || state.begin()))
}

fn end_call(ruby: &Ruby, this: This) -> Result<(), Error> {
    this.state.with(ruby, |state| {
        state.end();
        this.state.report(ruby, state.capacity());
        Ok(())
    })
}

fn fail_call(this: This) {
    this.state.if_free(|state| {
        state.fail();
        Some(())
    });
}

/// Returns the ciphertext that `data` completes.
fn update(ruby: &Ruby, this: This, data: RString) -> Result<RString, Error> {
    bridge::reserve_stack();
    this.state.with(ruby, |state| {
        let len = state.update_len(vm::len(data));
        let written = vm::write(ruby, Algorithm::default(), [data], len, |[data], out| {
            state.update_into(data.into(), out)
        });
        Ok(written?.0)
    })
}

fn feed(ruby: &Ruby, this: This, data: RString) -> Result<(), Error> {
    bridge::reserve_stack();
    this.state.with(ruby, |state| vm::peek(ruby, data, |data| state.feed(data.into())))
}

fn is_hungry(ruby: &Ruby, this: This) -> Result<bool, Error> {
    this.state.with(ruby, |state| Ok(state.is_hungry()))
}

/// Appends the ciphertext that is ready to `out`, until that has `limit` bytes. Returns whether
/// `out` is complete, as it also is when there was none.
fn take(ruby: &Ruby, this: This, out: RString, limit: Option<usize>) -> Result<bool, Error> {
    this.state.with(ruby, |state| {
        let left = limit.map_or(usize::MAX, |limit| limit.saturating_sub(vm::len(out)));
        let len = state.output().len().min(left);
        vm::append(out, &state.output()[..len])?;
        state.consume(len);
        Ok(len == 0 || len == left)
    })
}
