//! The native half of the `chacha20blake3` gem.
//!
//! Every method here has a fixed arity and no defaults. The public methods in `ruby/lib` add the
//! keywords, because Ruby parses them several times faster than its C API does.

#![expect(missing_docs, reason = "`magnus::init` generates the one public item")]

mod cipher;
mod error;
mod functions;
mod stream;
#[allow(unsafe_code)]
mod vm;

use magnus::{Error, Module, Ruby};

#[magnus::init(name = "chacha20blake3")]
fn init(ruby: &Ruby) -> Result<(), Error> {
    vm::declare_ractor_safe(ruby);

    let module = ruby.define_module("ChaCha20Blake3")?;
    module.const_set("KEY_SIZE", chacha20blake3::KEY_SIZE)?;
    module.const_set("NONCE_SIZE", chacha20blake3::NONCE_SIZE)?;
    module.const_set("TAG_SIZE", chacha20blake3::TAG_SIZE)?;

    error::init(ruby);
    functions::init(ruby, module)?;
    cipher::init(ruby, module)?;
    stream::init(ruby, module)
}
