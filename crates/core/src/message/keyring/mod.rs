//! Several keys under numbers, and the messages and tokens that name them.

mod messages;
mod parse;
mod ring;
mod token_form;
mod token_opening;
mod token_sealing;

pub use ring::Keyring;
pub use token_form::is_token;
pub use token_sealing::{TokenMode, TokenSealer};
