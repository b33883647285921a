//! The one-shot hashes: modules in `ChaCha20Blake3::Native` that the public classes `extend`.
//!
//! These read their own arguments, because a Ruby method in between would take half as long as a
//! short hash does.

use chacha20blake3::hash::{self, Function};
use magnus::prelude::*;
use magnus::r_hash::ForEach;
use magnus::value::{Id, LazyId};
use magnus::{
    Error, Integer, RArray, RClass, RHash, RModule, RObject, RString, Ruby, StaticSymbol, Value,
    function,
};

use super::{Request, finalize};
use crate::convert::unsigned;
use crate::vm;

/// A digest of up to this many bytes is made on the stack.
const SHORT_LEN: usize = 64;

static OPTIONS: [LazyId; 5] = [
    LazyId::new("length"),
    LazyId::new("key"),
    LazyId::new("salt"),
    LazyId::new("personal"),
    LazyId::new("context"),
];
static GEM_CLASS: LazyId = LazyId::new("Blake2b");
static KEY_CLASS: LazyId = LazyId::new("Key");
static KEY_BYTES: LazyId = LazyId::new("@raw");

pub(super) fn init(ruby: &Ruby, native: RModule) -> Result<(), Error> {
    // A method is a bare function pointer, so each hash function needs its own.
    macro_rules! define {
        ($($index:literal)*) => {$(
            let module = native.define_module(Function::ALL[$index].name())?;
            module.const_set("FUNCTION", $index)?;
            module.define_method("digest", function!(digest::<$index, false>, -1))?;
            module.define_method("hexdigest", function!(digest::<$index, true>, -1))?;
        )*};
    }
    define!(0 1 2 3 4);

    let module = native.define_module("Blake2bGem")?;
    module.define_method("hex", function!(gem_hex, -1))?;
    module.define_method("bytes", function!(gem_bytes, -1))?;
    // For the reason given at `error::init`.
    OPTIONS
        .iter()
        .chain([&GEM_CLASS, &KEY_CLASS, &KEY_BYTES])
        .for_each(|id| LazyId::force(id, ruby));
    Ok(())
}

/// `digest(string, length: nil, key: nil, salt: nil, personal: nil, context: nil)`.
#[inline]
fn digest<const FUNCTION: usize, const HEX: bool>(
    ruby: &Ruby,
    arguments: &[Value],
) -> Result<RString, Error> {
    let (input, request) = match *arguments {
        [input] if RHash::from_value(input).is_none() => (input, Request::plain(FUNCTION)),
        _ => with_options(ruby, FUNCTION, arguments)?,
    };
    request.digest(ruby, RString::try_convert(input)?, HEX)
}

fn with_options(
    ruby: &Ruby,
    function: usize,
    arguments: &[Value],
) -> Result<(Value, Request), Error> {
    let options = arguments.last().and_then(|&last| RHash::from_value(last));
    let options = options.filter(|_| vm::keywords_given(ruby));
    ruby.check_arity(arguments.len() - usize::from(options.is_some()), 1..=1)?;
    let mut request = Request::plain(function);
    let mut values = [None; 5];
    options.unwrap_or_else(|| ruby.hash_new()).foreach(|name: Value, value| {
        let id = StaticSymbol::from_value(name).map(Id::from);
        let index = OPTIONS.iter().position(|option| id.is_some_and(|id| id == *option));
        let unknown = || mistake(ruby, format!("unknown keyword: {}", name.inspect()));
        values[index.ok_or_else(unknown)?] = value;
        Ok(ForEach::Continue)
    })?;
    let [length, strings @ ..]: [Option<Value>; 5] = values;
    if let Some(length) = length {
        request.length = Some(unsigned(ruby, "length", Integer::try_convert(length)?)?);
    }
    for (string, value) in request.strings.iter_mut().zip(strings) {
        *string = value.map(RString::try_convert).transpose()?;
    }
    Ok((arguments[0], request))
}

fn gem_hex(ruby: &Ruby, arguments: &[Value]) -> Result<RString, Error> {
    let (input, request) = gem_arguments(ruby, arguments)?;
    request.digest(ruby, input, true)
}

fn gem_bytes(ruby: &Ruby, arguments: &[Value]) -> Result<RArray, Error> {
    let (input, request) = gem_arguments(ruby, arguments)?;
    request.short_digest(ruby, input, false, |digest| {
        let mut values = [ruby.qnil().as_value(); SHORT_LEN];
        for (value, &byte) in values.iter_mut().zip(digest) {
            *value = ruby.integer_from_u64(byte.into()).as_value();
        }
        ruby.ary_new_from_values(&values[..digest.len()])
    })
}

/// `(input, key = Key.none, out_len = 32)`. As in the `blake2b` gem, nothing is converted.
#[inline]
fn gem_arguments(ruby: &Ruby, arguments: &[Value]) -> Result<(RString, Request), Error> {
    ruby.check_arity(arguments.len(), 1..=3)?;
    let wrong = |rule, value: Value| mistake(ruby, format!("{rule}, got {}", value.class()));
    let input = arguments[0];
    let input = RString::from_value(input).ok_or_else(|| wrong("input must be a String", input))?;
    let key = match arguments.get(1) {
        None => None,
        Some(&key) => RObject::from_value(key)
            .filter(|key| key_class(ruby).is_ok_and(|class| key.is_kind_of(class)))
            .ok_or_else(|| wrong("key must be a Blake2b::Key", key))?
            .ivar_get(*KEY_BYTES)?,
    };
    let length = match arguments.get(2) {
        None => 32,
        Some(&length) => {
            let integer = Integer::from_value(length);
            let integer = integer.ok_or_else(|| wrong("out_len must be an Integer", length))?;
            unsigned(ruby, "length", integer)?
        }
    };
    let strings = [key, None, None, None];
    Ok((input, Request { function: Function::Blake2b, length: Some(length), strings }))
}

/// Looks up `Blake2b::Key` from the top level, so that a subclass's own `Key` cannot replace it.
fn key_class(ruby: &Ruby) -> Result<RClass, Error> {
    ruby.class_object().const_get::<_, RClass>(*GEM_CLASS)?.const_get(*KEY_CLASS)
}

fn mistake(ruby: &Ruby, message: String) -> Error {
    Error::new(ruby.exception_arg_error(), message)
}

impl Request {
    #[inline]
    fn plain(function: usize) -> Self {
        Self { function: Function::ALL[function], length: None, strings: [None; 4] }
    }

    #[inline(always)]
    fn digest(&self, ruby: &Ruby, input: RString, hex: bool) -> Result<RString, Error> {
        if self.length.is_some_and(|length| length > SHORT_LEN) {
            let hasher = self.run(ruby, input, |function, options, input| {
                let mut hasher = hash::Hasher::new(function, options)?;
                hasher.update(input);
                Ok(hasher)
            })?;
            return finalize(ruby, &hasher, hex);
        }
        self.short_digest(ruby, input, hex, |digest| match hex {
            true => ruby.enc_str_new(digest, ruby.usascii_encoding()),
            false => ruby.str_from_slice(digest),
        })
    }

    #[inline(always)]
    fn short_digest<T>(
        &self,
        ruby: &Ruby,
        input: RString,
        hex: bool,
        convert: impl FnOnce(&[u8]) -> T,
    ) -> Result<T, Error> {
        let mut space = [0; 2 * SHORT_LEN];
        let len = self.run(ruby, input, |function, options, input| {
            hash::digest_into(function, options, input, &mut space)
        })?;
        let digest = &mut space[..len << u32::from(hex)];
        if hex {
            bridge::spread_hex(digest);
        }
        let result = convert(digest);
        zeroize::zeroize_bytes(&mut space);
        Ok(result)
    }
}
