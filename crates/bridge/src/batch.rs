//! Batches of messages or tokens, a slice at a time.
//!
//! So a batch needs little memory beside its results, and the binding can take interrupts between
//! slices.

use chacha20blake3::internal::{TokenSealer, has_room};
use chacha20blake3::{Algorithm, Error, Item, Keyring, Result, Source};

use crate::failure::Failure;
use crate::sealer::Sealer;

/// The most messages in a slice. This keeps each allocation for their bookkeeping under 128 KiB.
/// Freeing a larger one would raise glibc's `mmap` threshold for the whole process.
pub const MAX_MESSAGES: usize = 1024;

/// About a millisecond of work, as a number of bytes of ChaCha20-BLAKE3.
const MAX_COST: usize = 2 << 20;

/// More than the core allocates for a slice.
const WORKING_MEMORY: usize = 2 << 20;

/// What a message costs beyond its bytes, as a number of bytes.
const FIXED_COST: usize = 64;

/// The size of a slice that is being put together.
#[derive(Clone, Copy)]
pub struct Slice {
    messages: usize,
    /// The work so far, in bytes of this algorithm. Dividing by `speed` gives bytes of
    /// ChaCha20-BLAKE3.
    cost: usize,
    speed: usize,
}

impl Slice {
    /// Adds a message if it fits, and says whether it did. The first message is added even if it is
    /// too large, and should then be done alone.
    #[inline]
    pub fn admits(&mut self, len: usize, aad_len: usize) -> bool {
        // Associated data gets no discount for a fast cipher, because a `Keyring` copies all the
        // associated data of a slice.
        let cost =
            (FIXED_COST + aad_len).saturating_mul(self.speed).saturating_add(self.cost + len);
        let fits = self.messages < MAX_MESSAGES && cost < MAX_COST * self.speed;
        if fits || self.messages == 0 {
            *self = Self { messages: self.messages + 1, cost, ..*self };
        }
        fits
    }

    /// The work that it takes, as a number of bytes of ChaCha20-BLAKE3.
    pub fn cost(self) -> usize {
        self.cost / self.speed
    }

    /// Whether it takes no more than about a millisecond.
    pub fn is_short(self) -> bool {
        self.cost() < MAX_COST
    }
}

/// What is done to each message.
#[derive(Clone, Copy)]
pub enum Batch<'k> {
    /// `seal_many`
    Seal(Sealer<'k>),
    /// `open_many`
    Open(Sealer<'k>),
    /// `seal_token_many`, or one key's part of `search_tokens_many`
    SealTokens(TokenSealer<'k>),
    /// `open_token_many`
    OpenTokens(&'k Keyring),
}

impl Batch<'_> {
    /// The algorithm that sets its pace.
    #[inline]
    pub fn algorithm(self) -> Algorithm {
        match self {
            Self::Seal(keys) | Self::Open(keys) => keys.algorithm(),
            // Base64 is no faster than ChaCha20-BLAKE3.
            Self::SealTokens(_) | Self::OpenTokens(_) => Algorithm::ChaCha20Blake3,
        }
    }

    /// A slice without messages.
    #[inline]
    pub fn slice(self) -> Slice {
        Slice { messages: 0, cost: 0, speed: self.algorithm().relative_speed() }
    }

    /// Checks the arguments: how many messages there are, the length of `aad`, and how many `aads`.
    pub fn check(
        self,
        messages: usize,
        aad_len: usize,
        aads: Option<usize>,
    ) -> Result<(), Failure> {
        match aads {
            Some(_) if aad_len != 0 => Err(Failure::Argument("give aad or aads, not both")),
            Some(actual) if actual != messages => Err(Error::AadCount { messages, actual }.into()),
            // An algorithm that cannot seal says so even to an empty batch.
            _ if messages == 0 => Ok(self.run(0, &mut [])?),
            _ => Ok(()),
        }
    }

    /// The length of the result for `input`.
    #[inline]
    pub fn output_len(self, input: Source<'_>) -> usize {
        match self {
            Self::Seal(keys) => keys.sealed_len(input.len()),
            Self::Open(keys) => keys.opened_len(input),
            Self::SealTokens(sealer) => sealer.token_len(input.len()),
            Self::OpenTokens(_) => Keyring::token_data_len(input),
        }
    }

    /// Writes every output of the slice that starts at message `first`, or fails and zeroes them.
    pub fn run(self, first: usize, items: &mut [Item<'_>]) -> Result<()> {
        let result = match self {
            // Earlier results may have used up the memory. The core's small allocations would then
            // abort the process, so this checks first.
            _ if first != 0 && !has_room(WORKING_MEMORY) => Err(Error::OutOfMemory),
            Self::Seal(keys) => keys.seal_many_into(items),
            Self::Open(keys) => keys.open_many_into(items),
            Self::SealTokens(sealer) => sealer.seal_many_into(items),
            Self::OpenTokens(ring) => ring.open_token_many_into(items),
        };
        result.map_err(|error| {
            items.iter_mut().for_each(|item| item.output.reborrow().wipe());
            match error {
                Error::Batch { index, cause } => Error::Batch { index: first + index, cause },
                error => error,
            }
        })
    }
}
