//! Encrypted files: whole jobs, and the native halves of `Writer` and `Reader`.

mod exclusive;
mod job;
mod reader;
mod secrets;
mod source;
mod writer;

use magnus::prelude::*;
use magnus::{Error, RModule, Ruby};

pub(crate) fn init(ruby: &Ruby, module: RModule) -> Result<(), Error> {
    let native = module.define_module("Native")?;
    job::init(native)?;
    writer::init(ruby, native)?;
    reader::init(ruby, native)
}
