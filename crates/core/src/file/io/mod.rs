//! Paths, pipes, and anything that has `Read` or `Write`, around the state in `format`.

mod file_job;
mod header;
mod input;
mod job;
mod key_file;
mod output;
mod path;
mod pipeline;
mod platform;
mod reader;
mod writer;

pub use file_job::{FileJob, decrypt_file, encrypt_file};
pub use input::Input;
pub use job::{Job, Task};
pub use key_file::{KeyFile, load_key, load_passphrase, load_recipients, save_key};
pub use output::{Existing, Output};
pub use path::check_path;
pub use platform::{Access, read_at};
pub use reader::Reader;
pub use writer::{Sink, Writer};
