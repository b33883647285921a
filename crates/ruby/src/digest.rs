//! `ChaCha20Blake3::Native::Hasher`, under the classes of `ChaCha20Blake3::Digest`.

mod once;

use std::cell::Cell;
use std::sync::{Mutex, MutexGuard, TryLockError};
use std::time::Duration;

use bridge::Process;
use chacha20blake3::hash::{self, Function, Options};
use magnus::encoding::EncodingCapable;
use magnus::prelude::*;
use magnus::{Error, Integer, RModule, RString, Ruby, TypedData, function, method};

use crate::convert::unsigned;
use crate::error::CoreResult;
use crate::vm::{self, Receiver};

#[magnus::wrap(class = "ChaCha20Blake3::Native::Hasher", free_immediately, size)]
struct Hasher {
    state: Mutex<hash::Hasher>,
    /// The process that last began a large update.
    updater: Cell<Option<Process>>,
}

type This = Receiver<Hasher>;

pub(crate) fn init(ruby: &Ruby, module: RModule) -> Result<(), Error> {
    let native: RModule = module.const_get("Native")?;
    let class = native.define_class("Hasher", ruby.class_object())?;
    class.define_singleton_method("start", function!(start, 6))?;
    class.define_singleton_method("same?", function!(same, 2))?;
    class.define_method("copy", method!(copy, 0))?;
    class.define_method("update", method!(update, 1))?;
    class.define_method("digest", method!(digest, 1))?;
    class.define_method("lengths", method!(lengths, 0))?;
    // Forces magnus's lazy lookup of the class, for the reason given at `error::init`.
    Hasher::class(ruby);
    once::init(ruby, native)
}

fn start(
    ruby: &Ruby,
    function: usize,
    length: Option<Integer>,
    key: Option<RString>,
    salt: Option<RString>,
    personal: Option<RString>,
    context: Option<RString>,
) -> Result<Hasher, Error> {
    let length = length.map(|length| unsigned(ruby, "length", length)).transpose()?;
    let strings = [key, salt, personal, context];
    let request = Request { function: Function::ALL[function], length, strings };
    request.run(ruby, ruby.str_new(""), |function, options, _| {
        hash::Hasher::new(function, options).map(Hasher::new)
    })
}

fn same(ruby: &Ruby, a: RString, b: RString) -> Result<bool, Error> {
    vm::read(ruby, [a, b], |[a, b]| Ok(hash::equal(a, b)))
}

fn copy(ruby: &Ruby, this: This) -> Result<Hasher, Error> {
    Ok(Hasher::new(this.lock(ruby)?.clone()))
}

/// The lock is taken only around the hashing. Ruby may run a signal handler or a finalizer just
/// before it releases the GVL, and one that used this digest would wait for its own thread.
fn update(ruby: &Ruby, this: This, input: RString) -> Result<(), Error> {
    let state = &this.state;
    loop {
        drop(this.lock(ruby)?);
        if vm::len(input) >= vm::RELEASE_GVL_FROM {
            this.updater.set(Some(Process::current()));
        }
        let absorb = |input: &[u8]| state.try_lock().map(|mut state| state.update(input)).is_ok();
        if vm::read(ruby, [input], |[input]| Ok(absorb(input)))? {
            return Ok(());
        }
    }
}

fn digest(ruby: &Ruby, this: This, hex: bool) -> Result<RString, Error> {
    finalize(ruby, &*this.lock(ruby)?, hex)
}

fn lengths(ruby: &Ruby, this: This) -> Result<(usize, usize), Error> {
    let hasher = this.lock(ruby)?;
    Ok((hasher.digest_len(), hasher.function().block_len()))
}

impl Hasher {
    fn new(state: hash::Hasher) -> Self {
        Self { state: state.into(), updater: Cell::new(None) }
    }

    /// Only a large update holds the lock while other threads run. We wait in Ruby, so that they
    /// still can. (A Ruby `Mutex` would not work in a signal handler.)
    fn lock(&self, ruby: &Ruby) -> Result<MutexGuard<'_, hash::Hasher>, Error> {
        loop {
            match self.state.try_lock() {
                Ok(state) => return Ok(state),
                Err(TryLockError::WouldBlock) if self.updater.get() == Some(Process::current()) => {
                    ruby.thread_sleep(Duration::from_micros(200))?;
                }
                Err(_) => {
                    let message = "this digest was in mid-update when the process forked; reset it";
                    return Err(Error::new(ruby.exception_runtime_error(), message));
                }
            }
        }
    }
}

/// A function and its options, as Ruby gave them.
struct Request {
    function: Function,
    length: Option<usize>,
    /// `key`, `salt`, `personal` and `context`.
    strings: [Option<RString>; 4],
}

impl Request {
    /// Runs `work` on the options and the bytes of `input`.
    #[inline]
    fn run<T: Send>(
        &self,
        ruby: &Ruby,
        input: RString,
        work: impl FnOnce(Function, &Options<'_>, &[u8]) -> CoreResult<T> + Send,
    ) -> Result<T, Error> {
        let (function, length, given) =
            (self.function, self.length, self.strings.map(|string| string.is_some()));
        if given == [false; 4] {
            return vm::read(ruby, [input], |[input]| {
                work(function, &Options { length, ..Options::default() }, input)
            });
        }
        // `vm::read` takes a fixed number of Strings, so any String fills the place of an option
        // that is not given.
        let filler = self.strings.into_iter().flatten().next().unwrap_or(input);
        let [key, salt, personal, context] = self.strings.map(|string| string.unwrap_or(filler));
        vm::read(ruby, [key, salt, personal, context, input], |bytes| {
            let [key, salt, personal, context] =
                std::array::from_fn(|i| given[i].then_some(bytes[i]));
            let Ok(context) = context.map(str::from_utf8).transpose() else { return Ok(None) };
            work(function, &Options { length, key, salt, personal, context }, bytes[4]).map(Some)
        })?
        .ok_or_else(|| crate::convert::bad_context(ruby))
    }
}

fn finalize(ruby: &Ruby, hasher: &hash::Hasher, hex: bool) -> Result<RString, Error> {
    let len = hasher.digest_len();
    if !hex {
        return vm::new_zeroed_string(ruby, len, |out| hasher.finalize_into(out).map(drop));
    }
    let text = vm::new_zeroed_string(ruby, 2 * len, |out| {
        hasher.finalize_into(out).map(|_| bridge::spread_hex(out))
    })?;
    text.enc_set(ruby.usascii_encindex())?;
    Ok(text)
}
