//! Stands in for `vaes` on other architectures.

use super::backend::Backend;
use crate::runtime::foreign::Buffer;

pub(crate) enum Key {}

impl Key {
    pub fn new(_: Backend, _: &[u8]) -> Option<Box<Self>> {
        None
    }

    pub fn encrypt_block(&self, _: [u8; 16]) -> [u8; 16] {
        match *self {}
    }

    pub fn crypt<const DECRYPT: bool>(&self, _: &[u8; 12], _: u32, _: Buffer<'_>, _: u128) -> u128 {
        match *self {}
    }

    pub fn hash(&self, _: u128, _: &[u8]) -> u128 {
        match *self {}
    }

    pub fn advance(&self, _: u128, _: usize) -> u128 {
        match *self {}
    }
}
