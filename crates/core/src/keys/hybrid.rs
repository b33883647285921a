//! MLKEM768-X25519, also called X-Wing. It is secure as long as either ML-KEM or X25519 is.

use curve25519_dalek::MontgomeryPoint;
use x_wing::{
    DecapsulationKeyRejectNonContrib, Decapsulator, EncapsulationKey, KeyExport, KeyInit,
    SharedKey, TryDecapsulate,
};
use zeroize::Zeroize;

use super::key::Key;
use super::x25519::{Point, check_canonical};
use crate::runtime::error::{KeyError, Result};

pub(crate) const CIPHERTEXT_LEN: usize = x_wing::CIPHERTEXT_SIZE;

pub(crate) struct HybridSecret(DecapsulationKeyRejectNonContrib);

impl HybridSecret {
    /// `seed` has 32 bytes.
    pub fn new(seed: &[u8]) -> Self {
        Self(KeyInit::new_from_slice(seed).expect("any 32 bytes are a seed"))
    }

    pub fn public(&self) -> HybridPublic {
        HybridPublic(self.0.encapsulation_key().to_bytes().to_vec())
    }

    /// Recovers the shared secret. A ciphertext for another key gives a wrong secret, not an error.
    /// Returns `None` if the ciphertext's X25519 half has low order.
    pub fn decapsulate(&self, ciphertext: &[u8]) -> Option<Key> {
        self.0.try_decapsulate(ciphertext.try_into().ok()?).ok().map(take)
    }
}

/// The bytes of a valid public key.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct HybridPublic(Vec<u8>);

impl HybridPublic {
    pub fn new(bytes: &[u8]) -> Option<Self> {
        EncapsulationKey::try_from(bytes).is_ok().then(|| Self(bytes.into()))
    }

    pub fn as_bytes(&self) -> &[u8] {
        &self.0
    }

    /// Makes a fresh secret. Returns the ciphertext from which the identity can recover it, and the secret.
    pub fn encapsulate(&self) -> Result<(Vec<u8>, Key)> {
        check_x25519_half(self.0.last_chunk().expect("the key ends with its X25519 half"))?;
        let key = EncapsulationKey::try_from(self.as_bytes()).expect("it has been checked");
        // We draw the random bytes ourselves, since `x-wing`'s usual call cannot report that the
        // generator has failed.
        let random = Key::random(x_wing::ENCAPSULATION_RANDOMNESS_SIZE)?;
        let random = (*random).try_into().expect("it has that length");
        let (ciphertext, shared) = key.encapsulate_deterministic(random);
        Ok((ciphertext.to_vec(), take(shared)))
    }
}

/// `x-wing` takes any point, even one that would add nothing to the secret or that no identity has.
fn check_x25519_half(point: &Point) -> Result<()> {
    check_canonical(point)?;
    // A point has low order if eight times it is zero.
    let eight = [true, false, false, false].into_iter();
    let is_low = MontgomeryPoint(*point).mul_bits_be(eight).0 == [0; 32];
    if is_low { Err(KeyError::LowOrder.into()) } else { Ok(()) }
}

/// Moves a shared secret into memory that is wiped.
fn take(mut shared: SharedKey) -> Key {
    let key = Key::copy_of(&[&shared]);
    shared.as_mut_slice().zeroize();
    key
}
