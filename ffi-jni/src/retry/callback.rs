//! Calls from Rust into the adapters of `Callbacks.java`, on any thread.

use std::error::Error;
use std::ffi::{CStr, CString};
use std::sync::Arc;
use std::{fmt, iter, ptr};

use jni_sys::{JNI_OK, JNI_VERSION_1_8, JavaVM, JavaVMAttachArgs, jmethodID, jobject, jvalue};
use shuffle_seal_retry::{Assignment, HostError, Proposal};

use super::assignment::{FlatAssignment, FlatProposal, flatten, flatten_proposal};
use super::types::Strings;
use crate::edge::{Env, FromJava, IntoJava, JavaType, Throw, jni, reference};

/// Enough for the arguments, the result and an exception of one callback.
const LOCAL_REFERENCES: i32 = 32;

/// A reference that any thread may use.
struct Global {
    vm: *mut JavaVM,
    raw: jobject,
}

// SAFETY: JNI lets every thread use the `JavaVM` and global references.
unsafe impl Send for Global {}
// SAFETY: As above.
unsafe impl Sync for Global {}

impl Global {
    /// # Safety
    ///
    /// `local` is a live reference.
    unsafe fn new(env: &Env, local: jobject) -> Result<Self, Throw> {
        let mut vm = ptr::null_mut();
        // SAFETY: The caller vouches for `local`, and `vm` is there to be written.
        let (status, raw) = unsafe { (jni!(env, GetJavaVM, &mut vm), jni!(env, NewGlobalRef, local)) };
        if status != JNI_OK || raw.is_null() {
            return Err(Throw::new(c"java/lang/OutOfMemoryError", "could not keep a reference"));
        }
        Ok(Self { vm, raw })
    }

    /// Runs `body` on this thread, which is attached for that long if it is the reaper's, and tells it whether that
    /// is so. Gives none if the JVM is shutting down, or if `body` fails, which leaves an exception pending.
    fn attached<T>(&self, body: impl FnOnce(&mut Env, bool) -> Result<T, Throw>) -> Option<T> {
        let mut raw = ptr::null_mut();
        // SAFETY: The JVM outlives its references. A thread is detached only if it was attached here, and so has no
        // Java frames. No `body` fails with `Throw::own`.
        unsafe {
            let vm = (**self.vm).v1_4;
            let foreign = (vm.GetEnv)(self.vm, &mut raw, JNI_VERSION_1_8) != JNI_OK;
            let name = c"shuffle-seal-reaper".as_ptr().cast_mut();
            let mut thread = JavaVMAttachArgs { version: JNI_VERSION_1_8, name, group: ptr::null_mut() };
            if foreign && (vm.AttachCurrentThreadAsDaemon)(self.vm, &mut raw, (&raw mut thread).cast()) != JNI_OK {
                return None;
            }
            let result = Env::enter(raw.cast(), ptr::null_mut(), |env| body(env, foreign));
            if foreign {
                (vm.DetachCurrentThread)(self.vm);
            }
            result
        }
    }
}

impl Drop for Global {
    fn drop(&mut self) {
        self.attached(|env, _| {
            // SAFETY: The reference is released once. JNI allows that while an exception is pending.
            unsafe { jni!(env, DeleteGlobalRef, self.raw) };
            Ok(())
        });
    }
}

/// An adapter of `Callbacks.java`.
pub(super) struct Callback(Arc<Global>);

impl JavaType for Callback {
    reference!("Ljava/lang/Object;");
}

impl FromJava<'_> for Callback {
    unsafe fn from_java(env: &Env, raw: jobject) -> Result<Self, Throw> {
        // SAFETY: The caller vouches for `raw`, and an adapter is never null.
        Ok(Self(Arc::new(unsafe { Global::new(env, raw) }?)))
    }
}

/// An argument of a callback.
pub(super) enum Argument<'a> {
    Int(u32),
    Text(&'a str),
    Texts(&'a [String]),
    Proposed(&'a Proposal),
    Assigned(&'a Assignment),
}

impl Argument<'_> {
    fn convert(&self, env: &Env) -> Result<(String, jvalue), Throw> {
        Ok(match *self {
            Self::Int(number) => (i32::signature(), jvalue { i: number.cast_signed() }),
            Self::Text(text) => (String::signature(), jvalue { l: text.to_owned().into_java(env)? }),
            Self::Texts(texts) => (Strings::signature(), jvalue { l: Strings(texts.to_vec()).into_java(env)? }),
            Self::Proposed(proposal) => {
                (FlatProposal::signature(), jvalue { l: flatten_proposal(proposal).into_java(env)? })
            }
            Self::Assigned(assignment) => {
                (FlatAssignment::signature(), jvalue { l: flatten(assignment).into_java(env)? })
            }
        })
    }
}

/// A result of a callback.
pub(super) trait Returned: JavaType + Sized {
    /// # Safety
    ///
    /// `method` belongs to the live `object`, takes `arguments` and returns this type.
    unsafe fn invoke(env: &Env, object: jobject, method: jmethodID, arguments: &[jvalue]) -> Result<Self, Throw>;
}

macro_rules! returned {
    ($type:ty, $call:ident) => {
        impl Returned for $type {
            unsafe fn invoke(
                env: &Env,
                object: jobject,
                method: jmethodID,
                arguments: &[jvalue],
            ) -> Result<Self, Throw> {
                // SAFETY: The caller's promise. The result is looked at only if nothing was thrown.
                unsafe {
                    let raw = jni!(env, $call, object, method, arguments.as_ptr());
                    env.check()?;
                    Self::from_java(env, raw)
                }
            }
        }
    };
}

returned!((), CallVoidMethodA);
returned!(i64, CallLongMethodA);
returned!(String, CallObjectMethodA);
returned!(Strings, CallObjectMethodA);
returned!(FlatProposal, CallObjectMethodA);

impl Callback {
    /// Calls a method of the adapter. What it throws becomes the error, and is no longer pending.
    pub(super) fn call<R: Returned>(&self, name: &CStr, arguments: &[Argument]) -> Result<R, HostError> {
        let attempt = |env: &mut Env, foreign: bool| {
            if foreign {
                // SAFETY: The method takes no arguments.
                unsafe { invoke::<()>(env, &self.0, c"adoptThread", "", &[]) }?;
            }
            let (types, values): (String, Vec<_>) =
                arguments.iter().map(|argument| argument.convert(env)).collect::<Result<_, _>>()?;
            // SAFETY: `types` describes `values`, whose references were just made.
            unsafe { invoke(env, &self.0, name, &types, &values) }
        };
        // SAFETY: This thread is attached, and nothing fails with `Throw::own`. No local reference leaves the frame,
        // which is needed because one native call can make any number of callbacks.
        let outcome = self.0.attached(|env, foreign| unsafe {
            if jni!(env, PushLocalFrame, LOCAL_REFERENCES) != JNI_OK {
                return Ok(Err(self.take_exception(env)));
            }
            let outcome = Env::enter(env.raw(), ptr::null_mut(), |env| attempt(env, foreign))
                .ok_or_else(|| self.take_exception(env));
            jni!(env, PopLocalFrame, ptr::null_mut());
            Ok(outcome)
        });
        outcome.unwrap_or_else(|| Err("this thread could not be attached to the JVM".into()))
    }

    fn take_exception(&self, env: &Env) -> HostError {
        // SAFETY: The exception is cleared before any other call, and so is one from describing it.
        unsafe {
            let local = jni!(env, ExceptionOccurred);
            jni!(env, ExceptionClear);
            let Ok(throwable) = Global::new(env, local) else {
                return "the callback threw an exception that could not be kept".into();
            };
            let description = invoke(env, &throwable, c"toString", "", &[]);
            jni!(env, ExceptionClear);
            let description = description.unwrap_or_else(|_| "an exception that cannot describe itself".to_owned());
            Box::new(Thrown { description, throwable, adapter: self.0.clone() })
        }
    }
}

/// Calls a method by name.
///
/// # Safety
///
/// `arguments` have the JNI `types`, and their references are live.
unsafe fn invoke<R: Returned>(
    env: &Env,
    object: &Global,
    name: &CStr,
    types: &str,
    arguments: &[jvalue],
) -> Result<R, Throw> {
    let signature = CString::new(format!("({types}){}", R::signature())).map_err(Throw::illegal_state)?;
    // SAFETY: The method is looked up by the signature that it is then called with.
    unsafe {
        let class = jni!(env, GetObjectClass, object.raw);
        let method = jni!(env, GetMethodID, class, name.as_ptr(), signature.as_ptr());
        env.check()?;
        R::invoke(env, object.raw, method, arguments)
    }
}

/// What a callback threw.
struct Thrown {
    description: String,
    throwable: Global,
    adapter: Arc<Global>,
}

impl fmt::Display for Thrown {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.description)
    }
}

impl fmt::Debug for Thrown {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl Error for Thrown {}

/// If `error` goes back to something that a callback threw, has the adapter throw it with that as its cause.
pub(super) fn rethrow(error: &(dyn Error + 'static)) -> Option<Throw> {
    let thrown: &Thrown = iter::successors(Some(error), |&error| error.source()).find_map(|e| e.downcast_ref())?;
    let fail = |env: &Env| {
        let arguments = [jvalue { l: error.to_string().into_java(env)? }, jvalue { l: thrown.throwable.raw }];
        // SAFETY: Those are a live string and a live throwable.
        unsafe { invoke::<()>(env, &thrown.adapter, c"fail", "Ljava/lang/String;Ljava/lang/Throwable;", &arguments) }
    };
    thrown.adapter.attached(|env, _| Ok(fail(env)))?.err()
}
