//! The options of `seal_token`.

use std::time::Duration;

use chacha20blake3::internal::TokenSealer;
use chacha20blake3::{Error, Keyring, TokenMode};

use crate::failure::Failure;

/// The current key of `ring`, for the kind of token that the options ask for.
#[inline]
pub fn token_sealer(
    ring: &Keyring,
    expires_in: Option<f64>,
    deterministic: bool,
) -> Result<TokenSealer<'_>, Failure> {
    let mode = match (expires_in, deterministic) {
        (None, false) => TokenMode::Random,
        (None, true) => TokenMode::Deterministic,
        (Some(seconds), false) => {
            TokenMode::ExpiresIn(Duration::try_from_secs_f64(seconds).or(Err(Error::ExpiresIn))?)
        }
        (Some(_), true) => {
            return Err(Failure::Argument(
                "give expires_in or deterministic, not both: no search could find such a token",
            ));
        }
    };
    Ok(ring.token_sealer(mode)?)
}
