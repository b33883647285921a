//! Reaching the Rust value inside an object.

use std::marker::PhantomData;
use std::ops::Deref;
use std::ptr;

use magnus::rb_sys::AsRawValue;
use magnus::{Error, TryConvert, TypedData, Value};

/// A method's `self`, or an argument. Converting to `&T` does the same, but pays for a `setjmp` on
/// every call.
pub(crate) struct Receiver<T>(Value, PhantomData<T>);

impl<T: TypedData> Receiver<T> {
    #[inline]
    pub fn from_value(value: Value) -> Option<Self> {
        let data_type = ptr::from_ref(T::data_type()).cast();
        // SAFETY: `DataType` is a transparent `rb_data_type_t`, and the test accepts any object.
        let wraps = unsafe { rb_sys::rb_typeddata_is_kind_of(value.as_raw(), data_type) } != 0;
        wraps.then_some(Self(value, PhantomData))
    }
}

impl<T: TypedData> TryConvert for Receiver<T> {
    #[inline]
    fn try_convert(value: Value) -> Result<Self, Error> {
        match Self::from_value(value) {
            Some(receiver) => Ok(receiver),
            None => <&T>::try_convert(value).map(|_| Self(value, PhantomData)),
        }
    }
}

impl<T> Deref for Receiver<T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        // SAFETY: the object wraps a `T`, and the calling frame keeps it alive.
        unsafe { &*rb_sys::RTYPEDDATA_GET_DATA(self.0.as_raw()).cast() }
    }
}
