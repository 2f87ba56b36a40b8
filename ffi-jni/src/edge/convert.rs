//! The types that native methods take and return.

use std::marker::PhantomData;
use std::ptr;

use jni_sys::{jobject, jsize};

use super::{Class, Env, Throw, jni};

/// A Rust type that stands for a Java type.
pub trait JavaType {
    /// What crosses the edge.
    type Raw;
    /// What a method returns when it throws.
    const NOTHING: Self::Raw;
    /// The Java type, as JNI spells it.
    fn signature() -> String;
}

/// An argument.
pub trait FromJava<'call>: JavaType + Sized {
    /// Converts it.
    ///
    /// # Safety
    ///
    /// `raw` has the Java type of [`JavaType::signature`]. A reference is null or stays live for `'call`.
    unsafe fn from_java(env: &Env<'call>, raw: Self::Raw) -> Result<Self, Throw>;
}

/// A result.
pub trait IntoJava: JavaType {
    /// Converts it.
    fn into_java(self, env: &Env) -> Result<Self::Raw, Throw>;
}

macro_rules! primitive {
    ($type:ty, $signature:literal, $nothing:expr) => {
        impl JavaType for $type {
            type Raw = Self;
            const NOTHING: Self = $nothing;
            fn signature() -> String {
                $signature.to_owned()
            }
        }

        impl FromJava<'_> for $type {
            #[inline]
            unsafe fn from_java(_: &Env, raw: Self) -> Result<Self, Throw> {
                Ok(raw)
            }
        }

        impl IntoJava for $type {
            #[inline]
            fn into_java(self, _: &Env) -> Result<Self, Throw> {
                Ok(self)
            }
        }
    };
}

primitive!((), "V", ());
primitive!(bool, "Z", false);
primitive!(u8, "B", 0);
primitive!(i32, "I", 0);
primitive!(i64, "J", 0);

/// The items of a [`JavaType`] that is a reference.
macro_rules! reference {
    ($($signature:tt)*) => {
        type Raw = jni_sys::jobject;
        const NOTHING: Self::Raw = std::ptr::null_mut();
        fn signature() -> String {
            format!($($signature)*)
        }
    };
}
pub(crate) use reference;

/// Turns null into a `NullPointerException`.
#[inline]
pub fn non_null(raw: jobject) -> Result<jobject, Throw> {
    if raw.is_null() { Err(Throw::new(c"java/lang/NullPointerException", "an argument is null")) } else { Ok(raw) }
}

pub(super) fn java_length(length: usize) -> Result<jsize, Throw> {
    jsize::try_from(length).map_err(|_| Throw::illegal_state(format_args!("{length} items are too many for Java")))
}

/// A reference that may be null.
impl<T: JavaType<Raw = jobject>> JavaType for Option<T> {
    reference!("{}", T::signature());
}

impl<'call, T: FromJava<'call, Raw = jobject>> FromJava<'call> for Option<T> {
    #[inline]
    unsafe fn from_java(env: &Env<'call>, raw: jobject) -> Result<Self, Throw> {
        // SAFETY: The caller's promise holds for `T` too.
        (!raw.is_null()).then(|| unsafe { T::from_java(env, raw) }).transpose()
    }
}

impl<T: IntoJava<Raw = jobject>> IntoJava for Option<T> {
    fn into_java(self, env: &Env) -> Result<jobject, Throw> {
        self.map_or(Ok(ptr::null_mut()), |value| value.into_java(env))
    }
}

impl JavaType for Class<'_> {
    reference!("Ljava/lang/Class;");
}

impl<'call> FromJava<'call> for Class<'call> {
    unsafe fn from_java(_: &Env<'call>, raw: jobject) -> Result<Self, Throw> {
        Ok(Class(non_null(raw)?, PhantomData))
    }
}

/// Strings cross as UTF-16, because JNI's "modified UTF-8" spells NUL and supplementary characters its own way.
impl JavaType for String {
    reference!("Ljava/lang/String;");
}

impl FromJava<'_> for String {
    unsafe fn from_java(env: &Env, raw: jobject) -> Result<Self, Throw> {
        let string = non_null(raw)?;
        // SAFETY: `string` is a live string, and `units` has room for all of it.
        let units = unsafe {
            let length = jni!(env, GetStringLength, string);
            let mut units = vec![0; length as usize];
            jni!(env, GetStringRegion, string, 0, length, units.as_mut_ptr());
            units
        };
        env.check()?;
        String::from_utf16(&units).map_err(|_| {
            Throw::illegal_argument(format_args!("{:?} has an unpaired surrogate", String::from_utf16_lossy(&units)))
        })
    }
}

impl IntoJava for String {
    fn into_java(self, env: &Env) -> Result<jobject, Throw> {
        let units: Vec<u16> = self.encode_utf16().collect();
        let length = java_length(units.len())?;
        // SAFETY: `units` holds `length` units.
        let string = unsafe { jni!(env, NewString, units.as_ptr(), length) };
        env.check()?;
        Ok(string)
    }
}
