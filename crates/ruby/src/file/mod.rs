//! Encrypted files. `ruby/lib` drives these step by step, and does all the I/O on IO objects itself.

mod exclusive;
mod header;
mod job;
mod keywords;
mod output;
mod producer;
mod reader;
mod writer;

use magnus::prelude::*;
use magnus::{Error, RModule, Ruby};

pub(crate) fn init(ruby: &Ruby, module: RModule) -> Result<(), Error> {
    let native = module.define_module("Native")?;
    header::init(native)?;
    producer::init(ruby, native)?;
    job::init(ruby, native)?;
    output::init(ruby, native)?;
    writer::init(ruby, native)?;
    reader::init(ruby, native)
}
