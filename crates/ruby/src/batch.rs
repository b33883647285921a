//! `seal_many` and `open_many`, for `Cipher` and `Keyring` alike.

use chacha20blake3::{Error as CoreError, Item};
use magnus::{Error, RArray, RString, Ruby};

use crate::error::{self, CoreResult};
use crate::vm::{self, Batch};

pub(crate) fn run(
    ruby: &Ruby,
    inputs: RArray,
    aad: RString,
    aads: Option<RArray>,
    output_len: impl Fn(usize) -> usize,
    work: impl Fn(&mut [Item<'_>]) -> CoreResult<()> + Sync,
) -> Result<RArray, Error> {
    if let Some(aads) = aads {
        if vm::len(aad) != 0 {
            return Err(Error::new(ruby.exception_arg_error(), "give aad or aads, not both"));
        }
        let (messages, actual) = (inputs.len(), aads.len());
        if messages != actual {
            return error::call(ruby, || Err(CoreError::AadCount { messages, actual }));
        }
    }
    let batch = Batch::new(ruby, inputs, aads.unwrap_or_else(|| ruby.ary_new_from_values(&[aad])))?;
    // An algorithm that cannot seal says so even to an empty batch.
    if batch.next().is_none() {
        error::call(ruby, || work(&mut []))?;
    }
    while let Some(first) = batch.next() {
        batch.step(ruby, &output_len, |items| {
            work(items).map_err(|error| match error {
                CoreError::Batch { index, cause } => {
                    CoreError::Batch { index: first + index, cause }
                }
                error => error,
            })
        })?;
        ruby.thread_check_ints()?;
    }
    Ok(batch.results())
}
