//! `ChaCha20Blake3::Native.header`: what a file says about itself.

use bridge::file::header_in;
use magnus::prelude::*;
use magnus::{Error, RModule, RString, Ruby, function};

use crate::vm;

/// The members of `ChaCha20Blake3::Header`, in order.
type Members = (&'static str, bool, Option<bool>, &'static str, usize, String);

pub(super) fn init(native: RModule) -> Result<(), Error> {
    native.define_singleton_method("header", function!(header, 2))
}

/// Returns `nil` if the header needs more bytes than `start` has. `is_all` says that `start` is the
/// whole file.
fn header(ruby: &Ruby, start: RString, is_all: bool) -> Result<Option<Members>, Error> {
    Ok(vm::peek(ruby, start, |start| header_in(start, is_all))?.map(|header| {
        (
            header.format().name(),
            header.is_armored(),
            header.is_post_quantum(),
            header.algorithm().name(),
            header.chunk_size(),
            header.opens_with(),
        )
    }))
}
