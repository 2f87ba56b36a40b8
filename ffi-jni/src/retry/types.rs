//! The types that only stage retry passes across the edge.

use std::ffi::CStr;
use std::fmt::Display;
use std::ptr;

use jni_sys::{jobject, jsize};
use shuffle_seal_retry::BlockLayout;

use crate::edge::{Env, FromJava, IntoJava, JavaType, Throw, jni, non_null, reference};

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

/// An `int` that must not be negative.
pub(super) struct Natural(pub(super) u32);

impl JavaType for Natural {
    crosses_as!(i32);
}

impl FromJava<'_> for Natural {
    unsafe fn from_java(_: &Env, raw: i32) -> Result<Self, Throw> {
        natural(raw).map(Self)
    }
}

pub(super) fn natural<Signed: Copy + Display, T: TryFrom<Signed>>(value: Signed) -> Result<T, Throw> {
    let negative =
        |_| Throw::illegal_argument(format_args!("ids, epochs, counts and times cannot be negative, but got {value}"));
    T::try_from(value).map_err(negative)
}

/// A layout is an `int` with the width of each field in one of its three low bytes.
impl JavaType for BlockLayout {
    crosses_as!(i32);
}

impl FromJava<'_> for BlockLayout {
    unsafe fn from_java(_: &Env, raw: i32) -> Result<Self, Throw> {
        let [_, sequence_bits, partition_bits, task_bits] = raw.to_be_bytes().map(u32::from);
        Ok(Self::new(sequence_bits, partition_bits, task_bits)?)
    }
}

impl IntoJava for BlockLayout {
    fn into_java(self, _: &Env) -> Result<i32, Throw> {
        Ok(i32::from_be_bytes([0, self.sequence_bits(), self.partition_bits(), self.task_bits()]))
    }
}

/// An object on its way to a Java `NativeHandle`, or back from one to be freed.
pub(super) struct Owned<T>(pub(super) T);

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
        // SAFETY: `NativeHandle` hands back what `into_java` made, once, when no call is using it.
        Ok(Self(*unsafe { Box::from_raw(ptr::with_exposed_provenance_mut(raw as usize)) }))
    }
}

/// An object that a Java `NativeHandle` lends for one call.
pub(super) struct Handle<'call, T>(pub(super) &'call T);

impl<T> JavaType for Handle<'_, T> {
    crosses_as!(i64);
}

impl<'call, T> FromJava<'call> for Handle<'call, T> {
    unsafe fn from_java(_: &Env<'call>, raw: i64) -> Result<Self, Throw> {
        // SAFETY: `NativeHandle` passes what `Owned` made, and does not free it during a call.
        Ok(Self(unsafe { &*ptr::with_exposed_provenance(raw as usize) }))
    }
}

/// A `String[]` without nulls.
pub(super) struct Strings(pub(super) Vec<String>);

impl JavaType for Strings {
    reference!("[Ljava/lang/String;");
}

impl<'call> FromJava<'call> for Strings {
    unsafe fn from_java(env: &Env<'call>, raw: jobject) -> Result<Self, Throw> {
        // SAFETY: `raw` is a `String[]`, each index is in range, and each element is copied before it is released.
        unsafe {
            let length = jni!(env, GetArrayLength, non_null(raw)?);
            let read = |index| {
                let element = jni!(env, GetObjectArrayElement, raw, index);
                let string = String::from_java(env, element);
                jni!(env, DeleteLocalRef, element);
                string
            };
            (0..length).map(read).collect::<Result<_, _>>().map(Self)
        }
    }
}

impl IntoJava for Strings {
    fn into_java(self, env: &Env) -> Result<jobject, Throw> {
        object_array(env, c"java/lang/String", self.0.into_iter().map(|string| string.into_java(env)))
    }
}

/// Two results, as an `Object[]`.
pub(super) struct Pair<A, B>(pub(super) A, pub(super) B);

impl<A, B> JavaType for Pair<A, B> {
    reference!("[Ljava/lang/Object;");
}

impl<A: IntoJava<Raw = jobject>, B: IntoJava<Raw = jobject>> IntoJava for Pair<A, B> {
    fn into_java(self, env: &Env) -> Result<jobject, Throw> {
        object_array(env, c"java/lang/Object", [self.0.into_java(env)?, self.1.into_java(env)?].into_iter().map(Ok))
    }
}

/// Moves fresh local references, each null or of `class`, into a new array.
fn object_array(
    env: &Env,
    class: &CStr,
    elements: impl ExactSizeIterator<Item = Result<jobject, Throw>>,
) -> Result<jobject, Throw> {
    let length = jsize::try_from(elements.len()).map_err(Throw::illegal_state)?;
    let class = env.find_class(class)?.raw();
    // SAFETY: The class is live, each index is in range, and each element fits the array and is not used again.
    unsafe {
        let array = jni!(env, NewObjectArray, length, class, ptr::null_mut());
        env.check()?;
        for (index, element) in (0..length).zip(elements) {
            let element = element?;
            jni!(env, SetObjectArrayElement, array, index, element);
            env.check()?;
            jni!(env, DeleteLocalRef, element);
        }
        Ok(array)
    }
}
