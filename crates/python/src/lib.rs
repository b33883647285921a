//! `chacha20blake3._native`. Doc comments on what it exports are the Python docstrings.

mod blocks;
mod call;
mod cipher;
mod convert;
mod file;
mod functions;
mod hazmat;
mod interpreter;
mod keyring;
mod keys;
mod sealing;
mod secrets;
mod stream;
mod tokens;

/// The native half of `chacha20blake3` and `rencrypt`. Import from those.
#[pyo3::pymodule(gil_used = false)]
mod _native {
    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::{
        blocks::Blocks,
        call::{DecryptionError, ExpiredError},
        cipher::Cipher,
        file::{
            header::{ArmorRemover, Header, read_header},
            job::Job,
            output::Output,
            producer::Producer,
            reader::Reader,
            writer::Writer,
        },
        functions::{
            backend, decode_key, derive_key, encode_key, generate_key, generate_key_and_nonce,
            generate_nonce, set_threads, sizes, threads,
        },
        hazmat::{chacha20, poly1305},
        keyring::Keyring,
        keys::{Identity, check_path, load_key, load_recipients, save_key},
        secrets::{Lock, Unlock},
        stream::Stream,
        tokens::is_token,
    };

    #[pymodule_init]
    fn init(module: &Bound<'_, PyModule>) -> PyResult<()> {
        module.py().get_type::<DecryptionError>().setattr("index", module.py().None())
    }

    #[pymodule_export]
    const KEY_SIZE: usize = chacha20blake3::KEY_SIZE;
    #[pymodule_export]
    const NONCE_SIZE: usize = chacha20blake3::NONCE_SIZE;
    #[pymodule_export]
    const TAG_SIZE: usize = chacha20blake3::TAG_SIZE;
    #[pymodule_export]
    const VERSION: &str = chacha20blake3::VERSION;
}
