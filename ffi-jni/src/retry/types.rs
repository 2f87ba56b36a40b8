//! The types that only stage retry passes across the edge.

use std::ffi::CStr;
use std::ptr;

use jni_sys::{jobject, jsize};
use shuffle_seal_retry::BlockLayout;

use crate::edge::{Env, FromJava, IntoJava, JavaType, Throw, crosses_as, jni, non_null, reference};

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

/// Two values, as an `Object[]`.
pub(super) struct Pair<A, B>(pub(super) A, pub(super) B);

impl<A, B> JavaType for Pair<A, B> {
    reference!("[Ljava/lang/Object;");
}

impl<A: IntoJava<Raw = jobject>, B: IntoJava<Raw = jobject>> IntoJava for Pair<A, B> {
    fn into_java(self, env: &Env) -> Result<jobject, Throw> {
        object_array(env, c"java/lang/Object", [self.0.into_java(env)?, self.1.into_java(env)?].into_iter().map(Ok))
    }
}

impl<'call, A, B> FromJava<'call> for Pair<A, B>
where
    A: FromJava<'call, Raw = jobject>,
    B: FromJava<'call, Raw = jobject>,
{
    unsafe fn from_java(env: &Env<'call>, raw: jobject) -> Result<Self, Throw> {
        // SAFETY: Only the jar's own classes make pairs, each an `Object[]` of one `A` and one `B`.
        unsafe {
            let first = A::from_java(env, jni!(env, GetObjectArrayElement, non_null(raw)?, 0))?;
            Ok(Self(first, B::from_java(env, jni!(env, GetObjectArrayElement, raw, 1))?))
        }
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
