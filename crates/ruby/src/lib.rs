//! The native half of the `chacha20blake3` gem.
//!
//! But for the one-shot hashes, every method here has a fixed arity and no defaults. The public
//! methods in `ruby/lib` add the keywords, because Ruby parses them faster than its C API does.

#![expect(missing_docs, reason = "`magnus::init` generates the one public item")]

mod cipher;
mod convert;
mod digest;
mod error;
mod file;
mod functions;
mod hazmat;
mod identity;
mod keyring;
mod opening;
mod sealing;
mod stream;
mod tokens;
#[allow(unsafe_code)]
mod vm;
mod zmtp;

use chacha20blake3::Algorithm;
use magnus::{Error, Module, Ruby};

use crate::convert::frozen;

#[magnus::init(name = "chacha20blake3")]
fn init(ruby: &Ruby) -> Result<(), Error> {
    vm::declare_ractor_safe(ruby);

    let module = ruby.define_module("ChaCha20Blake3")?;
    module.const_set("KEY_SIZE", chacha20blake3::KEY_SIZE)?;
    module.const_set("NONCE_SIZE", chacha20blake3::NONCE_SIZE)?;
    module.const_set("TAG_SIZE", chacha20blake3::TAG_SIZE)?;
    let name = |algorithm: &Algorithm| frozen(ruby.str_new(algorithm.name()));
    module.const_set("DEFAULT_ALGORITHM", name(&Algorithm::default()))?;
    module.const_set("ALGORITHMS", frozen(ruby.ary_from_iter(Algorithm::ALL.iter().map(name))))?;

    error::init(ruby);
    functions::init(ruby, module)?;
    digest::init(ruby, module)?;
    hazmat::init(ruby, module)?;
    sealing::init(module)?;
    tokens::init(module)?;
    cipher::init(ruby, module)?;
    keyring::init(ruby, module)?;
    identity::init(ruby, module)?;
    file::init(ruby, module)?;
    stream::init(ruby, module)?;
    zmtp::init(module)
}
