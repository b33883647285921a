//! `ChaCha20Blake3::Keyring`.

use magnus::prelude::*;
use magnus::r_hash::ForEach;
use magnus::typed_data::Obj;
use magnus::{
    Error, Integer, RArray, RClass, RHash, RModule, RString, Ruby, TypedData, Value, method,
};

use crate::vm::{self, Receiver};
use crate::{convert, error};

#[magnus::wrap(class = "ChaCha20Blake3::Keyring", free_immediately, frozen_shareable, size)]
pub(crate) struct Keyring(pub chacha20blake3::Keyring);

type This = Receiver<Keyring>;

pub(crate) fn init(ruby: &Ruby, module: RModule) -> Result<(), Error> {
    let class = module.define_class("Keyring", ruby.class_object())?;
    class.singleton_class()?.define_private_method("native_new", method!(new, 3))?;
    class.singleton_class()?.define_private_method("native_parse", method!(parse, 1))?;
    class.define_private_method("native_derive", method!(derive, 2))?;
    class.define_method("algorithm", method!(|this: This| this.0.algorithm().name(), 0))?;
    class.define_method("current", method!(|this: This| this.0.current(), 0))?;
    class.define_method("ids", method!(|this: This| this.0.ids().collect::<Vec<_>>(), 0))?;
    class.define_private_method("native_stale?", method!(is_stale, 1))?;
    // Forces magnus's lazy lookup of the class, for the reason given at `error::init`.
    Keyring::class(ruby);
    Ok(())
}

fn new(
    ruby: &Ruby,
    class: RClass,
    keys: RHash,
    current: Integer,
    algorithm: RString,
) -> Result<Obj<Keyring>, Error> {
    let algorithm = convert::algorithm(ruby, algorithm)?;
    let current = convert::unsigned(ruby, "current", current)?;
    // Copies, since converting a later entry can run Ruby code that changes an earlier one.
    let mut copies = Vec::new();
    keys.foreach(|id: Integer, key: Value| {
        let id: u32 = convert::unsigned(ruby, "key id", id)?;
        if !key.respond_to("to_str", false)? {
            let message = format!("key {id} must be a String, got {}", key.class().inspect());
            return Err(Error::new(ruby.exception_type_error(), message));
        }
        let key = RString::try_convert(key)?;
        copies.push((id, convert::secret(ruby, key)?));
        Ok(ForEach::Continue)
    })?;
    let keys = copies.iter().map(|(id, key)| (*id, &**key));
    let ring =
        error::call(ruby, || chacha20blake3::Keyring::with_algorithm(algorithm, keys, current))?;
    Ok(convert::frozen(ruby.obj_wrap_as(Keyring(ring), class)))
}

fn parse(ruby: &Ruby, class: RClass, text: RString) -> Result<Obj<Keyring>, Error> {
    let ring = vm::peek(ruby, text, |text| {
        chacha20blake3::Keyring::parse(&String::from_utf8_lossy(text))
    })?;
    Ok(convert::frozen(ruby.obj_wrap_as(Keyring(ring), class)))
}

fn derive(ruby: &Ruby, this: This, class: RClass, labels: RArray) -> Result<Obj<Keyring>, Error> {
    let copy = |index| convert::secret(ruby, labels.entry(index as isize)?);
    let copies = (0..labels.len()).map(copy).collect::<Result<Vec<_>, _>>()?;
    let labels: Vec<&[u8]> = copies.iter().map(|label| &**label).collect();
    let ring = error::call(ruby, || this.0.derive(&labels))?;
    Ok(convert::frozen(ruby.obj_wrap_as(Keyring(ring), class)))
}

fn is_stale(ruby: &Ruby, this: This, sealed: RString) -> Result<bool, Error> {
    let ring = &this.0;
    vm::peek(ruby, sealed, |sealed| ring.is_stale(sealed))
}
