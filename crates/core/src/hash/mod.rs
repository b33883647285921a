//! The BLAKE2 and BLAKE3 hashes behind one interface, with BLAKE3 on several threads.
//!
//! ```
//! use chacha20blake3::hash::{Function, Hasher, Options};
//!
//! let options = Options { length: Some(4), ..Options::default() };
//! let mut hasher = Hasher::new(Function::Blake3, &options)?;
//! hasher.update(b"abc");
//! assert_eq!(hasher.finalize()?, [0x64, 0x37, 0xb3, 0xac]);
//! # Ok::<(), chacha20blake3::Error>(())
//! ```

mod parallel;

use std::{fmt, io};

use blake2b_simd::blake2bp;
use blake2s_simd::blake2sp;
use constant_time_eq::constant_time_eq;
use zeroize::{Zeroizing, optimization_barrier};

use crate::runtime::error::{Error, Result, check_key, check_range, exactly, room};
use crate::runtime::vec::{self, WipedVec};
use crate::simd::Shapes;
use parallel::Blake3;

/// A hash function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Function {
    /// BLAKE2b, of RFC 7693.
    Blake2b,
    /// BLAKE2s, of RFC 7693.
    Blake2s,
    /// BLAKE2bp: four BLAKE2b in vector lanes.
    Blake2bp,
    /// BLAKE2sp: eight BLAKE2s in vector lanes.
    Blake2sp,
    /// BLAKE3.
    Blake3,
}

impl Function {
    /// Every function.
    pub const ALL: [Self; 5] =
        [Self::Blake2b, Self::Blake2s, Self::Blake2bp, Self::Blake2sp, Self::Blake3];

    /// The usual spelling, such as `BLAKE2b`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Blake2b => "BLAKE2b",
            Self::Blake2s => "BLAKE2s",
            Self::Blake2bp => "BLAKE2bp",
            Self::Blake2sp => "BLAKE2sp",
            Self::Blake3 => "BLAKE3",
        }
    }

    /// The default length of a digest. For BLAKE2 it is also the longest digest and key.
    pub fn default_len(self) -> usize {
        self.block_len() / 2
    }

    /// The length of a block.
    pub fn block_len(self) -> usize {
        if matches!(self, Self::Blake2b | Self::Blake2bp) { 128 } else { 64 }
    }
}

/// What changes a function's result. Giving a function an option that it lacks is an error.
#[derive(Clone, Copy, Default)]
pub struct Options<'a> {
    /// The digest's length, from 1. Only BLAKE3's can exceed the default.
    pub length: Option<usize>,
    /// Makes the hash a MAC. BLAKE3 takes exactly 32 bytes. For BLAKE2 an empty key is no key.
    pub key: Option<&'a [u8]>,
    /// Up to 16 bytes for BLAKE2b, and 8 for BLAKE2s. It is padded with zeros.
    pub salt: Option<&'a [u8]>,
    /// Like `salt`.
    pub personal: Option<&'a [u8]>,
    /// Selects BLAKE3's key derivation mode, in place of `key`.
    pub context: Option<&'a str>,
}

impl Options<'_> {
    /// Checks that `function` has these options, and returns the digest's length.
    #[inline]
    fn check(&self, function: Function) -> Result<usize> {
        let full = function.default_len();
        let is_blake3 = function == Function::Blake3;
        let has_salt = matches!(function, Function::Blake2b | Function::Blake2s);
        let lacks = |hash, option| Err(Error::HashOption { hash, option });
        let at_most = |name, max: usize, bytes: &[u8]| match bytes.len() {
            actual if actual > max => Err(Error::TooLong { name, max: max as u64, actual }),
            _ => Ok(()),
        };
        for (name, value) in [("salt", self.salt), ("personal", self.personal)] {
            match value {
                Some(_) if !has_salt => return lacks(function.name(), name),
                value => at_most(name, full / 4, value.unwrap_or_default())?,
            }
        }
        match (self.key, self.context) {
            (_, Some(_)) if !is_blake3 => return lacks(function.name(), "context"),
            (Some(_), Some(_)) => return lacks("BLAKE3 with a context", "key"),
            (Some(key), _) if is_blake3 => check_key(key, full)?,
            (key, _) => at_most("key", full, key.unwrap_or_default())?,
        }
        let length = self.length.unwrap_or(full);
        check_range("length", 1, if is_blake3 { isize::MAX as usize } else { full }, length)?;
        Ok(length)
    }
}

/// The four BLAKE2 functions' parameter types have the same methods but no trait.
macro_rules! params {
    ($options:expr, $len:expr, $module:ident $(, $option:ident)*) => {{
        let mut params = Wiped($module::Params::new());
        params.0.hash_length($len);
        $(if let Some(value) = $options.$option {
            params.0.$option(value);
        })*
        params
    }};
}

/// The parameters of BLAKE2b or BLAKE2s. Each is one chain of blocks, which some CPUs run faster in
/// plain integers. The crates offer that choice only in a hidden module.
macro_rules! chain_params {
    ($options:expr, $len:expr, $module:ident) => {{
        let mut params = params!($options, $len, $module, key, salt, personal);
        if Shapes::chains_in_integers()? {
            $module::benchmarks::force_portable(&mut params.0);
        }
        params
    }};
}

/// Writes the digest of `input` to the start of `out`, and returns its length. For a short input
/// this is quicker than a [`Hasher`].
#[inline]
pub fn digest_into(
    function: Function,
    options: &Options<'_>,
    input: &[u8],
    out: &mut [u8],
) -> Result<usize> {
    let len = options.check(function)?;
    let out = room(out, len)?;
    match function {
        Function::Blake2b => {
            out.copy_from_slice(chain_params!(options, len, blake2b_simd).0.hash(input).as_bytes())
        }
        Function::Blake2s => {
            out.copy_from_slice(chain_params!(options, len, blake2s_simd).0.hash(input).as_bytes())
        }
        Function::Blake3 if len <= 32 && input.len() <= parallel::MIN_SHARE => {
            let digest = Zeroizing::new(match (options.key, options.context) {
                (Some(key), _) => blake3::keyed_hash(exactly("key", key)?, input).into(),
                (_, Some(context)) => blake3::derive_key(context, input),
                _ => blake3::hash(input).into(),
            });
            out.copy_from_slice(&digest[..len]);
        }
        _ => {
            let mut hasher = Hasher::new(function, options)?;
            hasher.update(input);
            hasher.finalize_into(out)?;
        }
    }
    Ok(len)
}

/// A hash in progress. A clone goes on independently, and the state is wiped on drop.
#[derive(Clone)]
pub struct Hasher {
    function: Function,
    len: usize,
    state: State,
}

#[derive(Clone)]
enum State {
    Blake2b(Box<Wiped<blake2b_simd::State>>),
    Blake2s(Box<Wiped<blake2s_simd::State>>),
    Blake2bp(Box<Wiped<blake2bp::State>>),
    Blake2sp(Box<Wiped<blake2sp::State>>),
    /// A `WipedVec` of one value, because the `blake3` crate wipes its fields but not the padding
    /// between them.
    Blake3(WipedVec<Blake3>),
}

impl Hasher {
    /// Starts a hash.
    pub fn new(function: Function, options: &Options<'_>) -> Result<Self> {
        let len = options.check(function)?;
        let state = match function {
            Function::Blake2b => {
                State::Blake2b(boxed(chain_params!(options, len, blake2b_simd).0.to_state()))
            }
            Function::Blake2s => {
                State::Blake2s(boxed(chain_params!(options, len, blake2s_simd).0.to_state()))
            }
            Function::Blake2bp => {
                State::Blake2bp(boxed(params!(options, len, blake2bp, key).0.to_state()))
            }
            Function::Blake2sp => {
                State::Blake2sp(boxed(params!(options, len, blake2sp, key).0.to_state()))
            }
            Function::Blake3 => State::Blake3(WipedVec::from_iter([Blake3::new(
                options.key.and_then(|key| key.try_into().ok()),
                options.context,
            )])),
        };
        Ok(Self { function, len, state })
    }

    /// The function.
    pub fn function(&self) -> Function {
        self.function
    }

    /// The length of the digest.
    pub fn digest_len(&self) -> usize {
        self.len
    }

    /// Adds input.
    pub fn update(&mut self, input: &[u8]) {
        match &mut self.state {
            State::Blake2b(state) => _ = state.0.update(input),
            State::Blake2s(state) => _ = state.0.update(input),
            State::Blake2bp(state) => _ = state.0.update(input),
            State::Blake2sp(state) => _ = state.0.update(input),
            State::Blake3(state) => state[0].update(input),
        }
    }

    /// Writes the digest so far to the start of `out`, and returns its length. The hash can go on.
    pub fn finalize_into(&self, out: &mut [u8]) -> Result<usize> {
        let out = room(out, self.len)?;
        match &self.state {
            State::Blake2b(state) => out.copy_from_slice(state.0.finalize().as_bytes()),
            State::Blake2s(state) => out.copy_from_slice(state.0.finalize().as_bytes()),
            State::Blake2bp(state) => out.copy_from_slice(state.0.finalize().as_bytes()),
            State::Blake2sp(state) => out.copy_from_slice(state.0.finalize().as_bytes()),
            State::Blake3(state) => state[0].finalize(out),
        }
        Ok(self.len)
    }

    /// Returns the digest so far. The hash can go on.
    pub fn finalize(&self) -> Result<Vec<u8>> {
        let mut digest = vec::with_capacity(self.len)?;
        digest.resize(self.len, 0);
        self.finalize_into(&mut digest)?;
        Ok(digest)
    }
}

/// Compares two digests in a time that depends only on their lengths.
pub fn equal(a: &[u8], b: &[u8]) -> bool {
    constant_time_eq(a, b)
}

/// For `io::copy`. It never fails.
impl io::Write for Hasher {
    fn write(&mut self, input: &[u8]) -> io::Result<usize> {
        self.update(input);
        Ok(input.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl fmt::Debug for Hasher {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Hasher").field("function", &self.function).finish_non_exhaustive()
    }
}

/// The BLAKE2 crates do not wipe, so we overwrite their values with unkeyed ones.
#[derive(Clone)]
struct Wiped<T: Default>(T);

#[inline]
fn boxed<T: Default>(state: T) -> Box<Wiped<T>> {
    Box::new(Wiped(state))
}

impl<T: Default> Drop for Wiped<T> {
    fn drop(&mut self) {
        self.0 = T::default();
        optimization_barrier(&self.0);
    }
}
