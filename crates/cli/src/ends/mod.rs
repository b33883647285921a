//! The two ends of a job: files, standard streams, the terminal and other programs.

mod child;
mod input;
mod output;
mod screen;

pub use child::{Consumer, Producer};
pub use input::Inlet;
pub use output::{Outlet, create};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Content {
    Plaintext,
    Ciphertext,
    /// Ciphertext that we write as text.
    Armor,
}
