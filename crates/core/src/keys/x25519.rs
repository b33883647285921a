//! X25519, mostly from AWS-LC.

use aws_lc_rs::agreement::{PrivateKey, UnparsedPublicKey, X25519, agree};
use curve25519_dalek::MontgomeryPoint;

use super::key::Key;
use crate::runtime::error::{KeyError, Result};

pub(crate) type Point = [u8; 32];

const ANY: &str = "any 32 bytes are an X25519 key";

/// A secret key, which AWS-LC wipes when it frees it.
pub(crate) struct Scalar(PrivateKey);

impl Scalar {
    /// `bytes` must be 32 bytes long.
    pub fn new(bytes: &[u8]) -> Self {
        Self(PrivateKey::from_private_key(&X25519, bytes).expect(ANY))
    }

    pub fn public(&self) -> Point {
        self.0.compute_public_key().expect(ANY).as_ref().try_into().expect(ANY)
    }

    /// Fails for a `peer` of low order, whose secret would be zero.
    pub fn agree(&self, peer: &[u8]) -> Result<Key> {
        let peer = UnparsedPublicKey::new(&X25519, peer);
        Ok(agree(&self.0, peer, KeyError::LowOrder, |secret| Ok(Key::copy_of(&[secret])))?)
    }
}

/// X25519 of a `point` that is itself a secret. Both arguments have 32 bytes.
///
/// [`Scalar::agree`] will not do, because `aws-lc-rs` leaves an unwiped copy of the point on the heap.
pub(crate) fn multiply_secret(point: &[u8], scalar: &[u8]) -> Key {
    let (point, scalar) = (point.try_into().expect(ANY), scalar.try_into().expect(ANY));
    Key::copy_of(&[MontgomeryPoint(point).mul_clamped(scalar).as_bytes()])
}

/// Fails unless `recipient` is below 2²⁵⁵ − 19. A reader hashes its public key in that canonical form,
/// so it could not open a file that was made with another.
pub(super) fn check_canonical(recipient: &Point) -> Result<()> {
    let [low, high] = [0, 1].map(|half| u128::from_le_bytes(recipient.as_chunks().0[half]));
    if (high, low) >= (u128::MAX >> 1, u128::MAX - 18) {
        return Err(KeyError::NotCanonical.into());
    }
    Ok(())
}

/// Makes a fresh key pair. Returns its public key, and the secret that it shares with `recipient`.
pub(crate) fn encapsulate(recipient: &Point) -> Result<(Point, Key)> {
    check_canonical(recipient)?;
    let ephemeral = Scalar::new(&Key::random(32)?);
    Ok((ephemeral.public(), ephemeral.agree(recipient)?))
}
