//! `ChaCha20Blake3::Native::Writer`.
//!
//! Writing to an IO runs Ruby code, which could change the String that is being encrypted. So the
//! core writes to memory, and its output is passed on once the String is no longer borrowed.

use std::cell::RefCell;
use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use chacha20blake3::file::{self, Access, Existing, Lock, Output};
use magnus::prelude::*;
use magnus::typed_data::Obj;
use magnus::value::Opaque;
use magnus::{
    DataTypeFunctions, Error, Mutex, RModule, RString, Ruby, TypedData, Value, function, gc, method,
};

use super::exclusive::Exclusive;
use super::secrets::Secrets;
use crate::error;
use crate::vm::{self, Receiver};

/// The most that is encrypted at a time, with the GVL held: under a millisecond of work.
const PIECE_LEN: usize = 1 << 20;

#[derive(TypedData)]
#[magnus(class = "ChaCha20Blake3::Native::Writer", free_immediately, mark)]
struct Writer {
    state: Exclusive<State>,
    /// Pins the object that `Destination::Sink` refers to.
    target: Opaque<Value>,
    position: AtomicU64,
}

impl DataTypeFunctions for Writer {
    fn mark(&self, marker: &gc::Marker) {
        self.state.mark(marker);
        marker.mark(self.target);
    }
}

struct State {
    core: file::Writer<Outbox>,
    destination: Destination,
}

type This = Receiver<Writer>;

pub(super) fn init(ruby: &Ruby, native: RModule) -> Result<(), Error> {
    let class = native.define_class("Writer", ruby.class_object())?;
    class.define_singleton_method("new", function!(new, 3))?;
    class.define_method("write", method!(write, 1))?;
    class.define_method("flush", method!(flush, 0))?;
    class.define_method("finish", method!(finish, 0))?;
    class.define_method("pos", method!(|this: This| this.position.load(Relaxed), 0))?;
    class.define_method("abort", method!(|this: This| this.state.close(), 0))?;
    class.define_method("closed?", method!(|this: This| this.state.is_closed(), 0))?;
    // Forces magnus's lazy lookup of the class, for the reason given at `error::init`.
    Writer::class(ruby);
    Ok(())
}

/// `target` is the path of a file to replace, or a `Sink` of `sink.rb`.
fn new(
    ruby: &Ruby,
    target: Value,
    lock: Secrets<Lock>,
    mutex: Mutex,
) -> Result<Obj<Writer>, Error> {
    let destination = if RString::from_value(target).is_some() {
        let path = PathBuf::try_convert(target)?;
        let create = || Output::create(path, Access::Ordinary, Existing::Replace);
        Destination::File(vm::without_gvl(ruby, create)?.into())
    } else {
        Destination::Sink(target.into())
    };
    let core = lock.apply(ruby, |lock| file::Writer::new(Outbox::default(), &lock))?;
    let state = Exclusive::new(mutex, State { core, destination });
    Ok(ruby.obj_wrap(Writer { state, target: target.into(), position: AtomicU64::new(0) }))
}

fn write(ruby: &Ruby, this: This, data: RString) -> Result<usize, Error> {
    let mut len = 0;
    this.state.or_fail(ruby, |State { core, destination }| {
        len = vm::len(data);
        // Other threads run between pieces, and must not change what is still to come.
        let data = if len > PIECE_LEN { RString::new_frozen(data) } else { data };
        (0..len).step_by(PIECE_LEN).try_for_each(|start| {
            let piece = start..len.min(start + PIECE_LEN);
            vm::peek(ruby, data, |data| Ok(core.write_all(&data[piece])?))?;
            destination.deliver(ruby, core.get_ref())
        })
    })?;
    this.position.fetch_add(len as u64, Relaxed);
    Ok(len)
}

fn flush(ruby: &Ruby, this: This) -> Result<(), Error> {
    this.state.or_fail(ruby, |state| state.destination.flush(ruby))
}

fn finish(ruby: &Ruby, this: This) -> Result<(), Error> {
    this.state.finish(ruby, |State { core, mut destination }| {
        destination.deliver(ruby, &error::call(ruby, || core.finish())?)?;
        match destination {
            Destination::File(output) => vm::without_gvl(ruby, || output.commit()),
            sink => sink.flush(ruby),
        }
    })
}

/// Ciphertext on its way to the destination.
#[derive(Default)]
struct Outbox(RefCell<Vec<u8>>);

impl Write for Outbox {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.get_mut().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

enum Destination {
    File(Box<Output>),
    Sink(Opaque<Value>),
}

impl Destination {
    fn deliver(&mut self, ruby: &Ruby, outbox: &Outbox) -> Result<(), Error> {
        let bytes = &mut *outbox.0.borrow_mut();
        match self {
            _ if bytes.is_empty() => {}
            Self::File(output) => vm::without_gvl(ruby, || Ok(output.write_all(bytes)?))?,
            Self::Sink(sink) => {
                let _: Value =
                    ruby.get_inner(*sink).funcall("write", (ruby.str_from_slice(bytes),))?;
            }
        }
        bytes.clear();
        Ok(())
    }

    fn flush(&self, ruby: &Ruby) -> Result<(), Error> {
        match self {
            Self::File(_) => Ok(()),
            Self::Sink(sink) => ruby.get_inner(*sink).funcall("flush", ()).map(|_: Value| ()),
        }
    }
}
