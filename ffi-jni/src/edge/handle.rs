//! Ids and native objects, which cross as plain numbers.

use std::fmt::Display;
use std::ptr;

use super::{Env, FromJava, IntoJava, JavaType, Throw};

/// The items of a [`JavaType`] that crosses as another.
macro_rules! crosses_as {
    ($carrier:ty) => {
        type Raw = <$carrier as JavaType>::Raw;
        const NOTHING: Self::Raw = <$carrier>::NOTHING;
        fn signature() -> String {
            <$carrier>::signature()
        }
    };
}
pub(crate) use crosses_as;

/// An `int` that must not be negative.
pub struct Natural(pub u32);

impl JavaType for Natural {
    crosses_as!(i32);
}

impl FromJava<'_> for Natural {
    unsafe fn from_java(_: &Env, raw: i32) -> Result<Self, Throw> {
        natural(raw).map(Self)
    }
}

pub fn natural<Signed: Copy + Display, T: TryFrom<Signed>>(value: Signed) -> Result<T, Throw> {
    let negative =
        |_| Throw::illegal_argument(format_args!("ids, epochs, counts and times cannot be negative, but got {value}"));
    T::try_from(value).map_err(negative)
}

/// An object on its way to a Java object that owns it, or back from one to be freed.
pub struct Owned<T>(pub T);

impl<T> JavaType for Owned<T> {
    crosses_as!(i64);
}

impl<T: Send + Sync> IntoJava for Owned<T> {
    fn into_java(self, _: &Env) -> Result<i64, Throw> {
        Ok(Box::into_raw(Box::new(self.0)).expose_provenance() as i64)
    }
}

impl<T> FromJava<'_> for Owned<T> {
    unsafe fn from_java(_: &Env, raw: i64) -> Result<Self, Throw> {
        // SAFETY: Its owner hands back what `into_java` made, once, when no call is using it.
        Ok(Self(*unsafe { Box::from_raw(ptr::with_exposed_provenance_mut(raw as usize)) }))
    }
}

/// An object that a Java object that owns it lends for one call.
pub struct Handle<'call, T>(pub &'call T);

impl<T> JavaType for Handle<'_, T> {
    crosses_as!(i64);
}

impl<'call, T> FromJava<'call> for Handle<'call, T> {
    unsafe fn from_java(_: &Env<'call>, raw: i64) -> Result<Self, Throw> {
        // SAFETY: Its owner passes what `Owned` made, and does not free it during a call.
        Ok(Self(unsafe { &*ptr::with_exposed_provenance(raw as usize) }))
    }
}

/// The native method that frees an object.
pub fn free<T>(_: &mut Env, Owned(object): Owned<T>) -> Result<(), Throw> {
    drop(object);
    Ok(())
}
