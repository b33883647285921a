//! `ChaCha20Blake3::Native::Hasher`, under `Blake2b` and the classes of `ChaCha20Blake3::Digest`.

use std::sync::{Mutex, MutexGuard};

use chacha20blake3::hash::{self, Function, Options};
use magnus::encoding::EncodingCapable;
use magnus::prelude::*;
use magnus::{Error, Integer, RModule, RString, Ruby, TypedData, function, method};

use crate::convert::{frozen, unsigned};
use crate::vm::{self, Receiver};

#[magnus::wrap(class = "ChaCha20Blake3::Native::Hasher", free_immediately, size)]
struct Hasher(Mutex<hash::Hasher>);

type This = Receiver<Hasher>;

/// `key`, `salt`, `personal` and `context`.
type Strings = [Option<RString>; 4];

pub(crate) fn init(ruby: &Ruby, module: RModule) -> Result<(), Error> {
    let native: RModule = module.const_get("Native")?;
    let class = native.define_class("Hasher", ruby.class_object())?;
    let names = Function::ALL.map(|function| frozen(ruby.str_new(function.name())));
    class.const_set("FUNCTIONS", frozen(ruby.ary_from_iter(names)))?;
    class.define_singleton_method("start", function!(start, 6))?;
    class.define_singleton_method("once", function!(once, 8))?;
    class.define_singleton_method("same?", function!(same, 2))?;
    class.define_method("copy", method!(copy, 0))?;
    class.define_method("update", method!(update, 1))?;
    class.define_method("digest", method!(digest, 1))?;
    class.define_method("lengths", method!(lengths, 0))?;
    // Forces magnus's lazy lookup of the class, for the reason given at `error::init`.
    Hasher::class(ruby);
    Ok(())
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
    Ok(Hasher(new(ruby, function, length, [key, salt, personal, context])?.into()))
}

#[expect(clippy::too_many_arguments, reason = "a fixed arity is the quickest call from Ruby")]
fn once(
    ruby: &Ruby,
    function: usize,
    length: Option<Integer>,
    key: Option<RString>,
    salt: Option<RString>,
    personal: Option<RString>,
    context: Option<RString>,
    input: RString,
    hex: bool,
) -> Result<RString, Error> {
    let mut hasher = new(ruby, function, length, [key, salt, personal, context])?;
    absorb(ruby, &mut hasher, input)?;
    finalize(ruby, &hasher, hex)
}

fn same(ruby: &Ruby, a: RString, b: RString) -> Result<bool, Error> {
    vm::read(ruby, [a, b], |[a, b]| Ok(hash::equal(a, b)))
}

fn copy(ruby: &Ruby, this: This) -> Result<Hasher, Error> {
    Ok(Hasher(this.lock(ruby)?.clone().into()))
}

fn update(ruby: &Ruby, this: This, input: RString) -> Result<(), Error> {
    absorb(ruby, &mut *this.lock(ruby)?, input)
}

fn digest(ruby: &Ruby, this: This, hex: bool) -> Result<RString, Error> {
    finalize(ruby, &*this.lock(ruby)?, hex)
}

fn lengths(ruby: &Ruby, this: This) -> Result<(usize, usize), Error> {
    let hasher = this.lock(ruby)?;
    Ok((hasher.digest_len(), hasher.function().block_len()))
}

impl Hasher {
    /// Ruby's side takes turns under a Mutex, which a fork releases. This one it does not, and so
    /// it finds a state that a thread of the parent had half updated.
    fn lock(&self, ruby: &Ruby) -> Result<MutexGuard<'_, hash::Hasher>, Error> {
        let message = "this digest was in mid-update when the process forked; reset it";
        self.0.try_lock().map_err(|_| Error::new(ruby.exception_runtime_error(), message))
    }
}

fn new(
    ruby: &Ruby,
    function: usize,
    length: Option<Integer>,
    strings: Strings,
) -> Result<hash::Hasher, Error> {
    let length = length.map(|length| unsigned(ruby, "length", length)).transpose()?;
    let new = |[key, salt, personal, context]: [Option<&[u8]>; 4]| {
        let Ok(context) = context.map(str::from_utf8).transpose() else { return Ok(None) };
        hash::Hasher::new(
            Function::ALL[function],
            &Options { length, key, salt, personal, context },
        )
        .map(Some)
    };
    let given = strings.map(|string| string.is_some());
    match strings.into_iter().flatten().next() {
        None => vm::read(ruby, [], |[]| new([None; 4])),
        Some(filler) => vm::read(ruby, strings.map(|string| string.unwrap_or(filler)), |bytes| {
            new(std::array::from_fn(|i| given[i].then_some(bytes[i])))
        }),
    }?
    .ok_or_else(|| crate::convert::bad_context(ruby))
}

fn absorb(ruby: &Ruby, hasher: &mut hash::Hasher, input: RString) -> Result<(), Error> {
    vm::read(ruby, [input], |[input]| {
        hasher.update(input);
        Ok(())
    })
}

fn finalize(ruby: &Ruby, hasher: &hash::Hasher, hex: bool) -> Result<RString, Error> {
    let len = hasher.digest_len();
    if !hex {
        return Ok(vm::write(ruby, [], len, |[], out| hasher.finalize_into(out))?.0);
    }
    let (text, _) = vm::write(ruby, [], 2 * len, |[], out| hasher.finalize_hex_into(out))?;
    text.enc_set(ruby.usascii_encindex())?;
    Ok(text)
}
