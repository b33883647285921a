//! `ChaCha20Blake3::Native::Output`: a file of plaintext that changes all at once or not at all.

use std::path::PathBuf;

use chacha20blake3::file::{self, Access, Existing};
use magnus::prelude::*;
use magnus::{Error, RModule, RString, Ruby, TypedData, function, method};

use super::exclusive::Exclusive;
use crate::opening;
use crate::vm::{self, Receiver};

#[magnus::wrap(class = "ChaCha20Blake3::Native::Output", free_immediately, size)]
struct Output(Exclusive<file::Output>);

type This = Receiver<Output>;

pub(super) fn init(ruby: &Ruby, native: RModule) -> Result<(), Error> {
    let class = native.define_class("Output", ruby.class_object())?;
    class.define_singleton_method("new", function!(new, 1))?;
    class.define_method("write", method!(write, 1))?;
    class.define_method("commit", method!(commit, 0))?;
    class.define_method("close", method!(|ruby: &Ruby, this: This| drop(this.0.close(ruby)), 0))?;
    // Forces magnus's lazy lookup of the class, for the reason given at `error::init`.
    Output::class(ruby);
    Ok(())
}

fn new(ruby: &Ruby, path: PathBuf) -> Result<Output, Error> {
    let output =
        opening::open(ruby, || file::Output::create(&path, Access::Private, Existing::Replace))?;
    Ok(Output(Exclusive::new(output)))
}

fn write(ruby: &Ruby, this: This, data: RString) -> Result<(), Error> {
    this.0.with(ruby, |output| vm::read_without_gvl(ruby, data, |data| output.write_all(data)))
}

fn commit(ruby: &Ruby, this: This) -> Result<(), Error> {
    this.0.close(ruby).map_or(Ok(()), |output| vm::without_gvl(ruby, || output.commit()))
}
