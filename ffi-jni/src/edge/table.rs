//! Tables of native methods.

use std::ffi::{CString, c_void};

use jni_sys::JNINativeMethod;

use super::{Class, Env, Throw, jni};

/// A native method, as `natives!` describes it.
pub struct Native {
    pub(crate) name: &'static str,
    pub(crate) signature: fn() -> String,
    pub(crate) entry: *mut c_void,
}

/// Makes a table of `static native` methods, from rows of `javaName => rust_function(argument: Type, …) -> Type`.
macro_rules! natives {
    ($($name:ident => $($function:ident)::+($($argument:ident: $type:ty),* $(,)?) -> $result:ty),* $(,)?) => {
        &[$({
            use $crate::edge::{Env, IntoJava, JavaType, Native};

            #[allow(clippy::too_many_arguments)]
            unsafe extern "system" fn entry(
                env: *mut jni_sys::JNIEnv,
                class: jni_sys::jclass,
                $($argument: <$type as JavaType>::Raw),*
            ) -> <$result as JavaType>::Raw {
                let body = |env: &mut Env| {
                    // SAFETY: The JVM passes what the registered signature says, and that came from these types.
                    $(let $argument = unsafe { <$type as $crate::edge::FromJava>::from_java(env, $argument) }?;)*
                    <$result as IntoJava>::into_java($($function)::+(env, $($argument),*)?, env)
                };
                // SAFETY: The JVM calls a static native method with this thread's environment and the class.
                unsafe { Env::enter(env, class, body) }.unwrap_or(<$result as JavaType>::NOTHING)
            }

            Native {
                name: stringify!($name),
                signature: || {
                    let arguments: &[String] = &[$(<$type as JavaType>::signature()),*];
                    format!("({}){}", arguments.concat(), <$result as JavaType>::signature())
                },
                entry: entry as *mut std::ffi::c_void,
            }
        }),*]
    };
}
pub(crate) use natives;

impl Env<'_> {
    /// Binds `natives` to the methods of `class`. One that the class doesn't declare alike is a `NoSuchMethodError`.
    pub fn register(&self, class: Class, natives: &[Native]) -> Result<(), Throw> {
        for native in natives {
            let name = CString::new(native.name).map_err(Throw::illegal_state)?;
            let signature = CString::new((native.signature)()).map_err(Throw::illegal_state)?;
            let method = JNINativeMethod {
                name: name.as_ptr().cast_mut(),
                signature: signature.as_ptr().cast_mut(),
                fnPtr: native.entry,
            };
            // SAFETY: The strings outlive the call, and `natives!` made the entry and its signature from one list.
            unsafe { jni!(self, RegisterNatives, class.raw(), &method, 1) };
            self.check()?;
        }
        Ok(())
    }
}
