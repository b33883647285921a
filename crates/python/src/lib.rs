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
            job::Job,
            output::Output,
            reader::{Reader, plaintext_size},
            writer::Writer,
        },
        functions::{
            backend, decode_key, derive_key, encode_key, generate_key, generate_key_and_nonce,
            generate_nonce, set_threads, sizes, threads,
        },
        hazmat::{chacha20, poly1305},
        keyring::Keyring,
        secrets::{Identity, Lock, Unlock, check_path, load_key, save_key},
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
