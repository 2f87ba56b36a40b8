//! Failures, on their way to becoming Java exceptions.

use std::any::Any;
use std::ffi::CStr;
use std::fmt::Display;

use jni_sys::{jclass, jvalue};

use super::{Env, IntoJava, jni};

/// The exception that a native method ends with.
pub struct Throw {
    kind: Kind,
    message: String,
}

enum Kind {
    Pending,
    Jdk(&'static CStr),
    Own(i32),
}

impl Throw {
    /// An exception of a JDK class, such as `java/io/IOException`, that has a constructor from a message.
    #[cold]
    pub fn new(class: &'static CStr, message: impl Display) -> Self {
        Self { kind: Kind::Jdk(class), message: message.to_string() }
    }

    /// An `IllegalArgumentException`.
    pub fn illegal_argument(message: impl Display) -> Self {
        Self::new(c"java/lang/IllegalArgumentException", message)
    }

    /// An `IllegalStateException`.
    pub fn illegal_state(message: impl Display) -> Self {
        Self::new(c"java/lang/IllegalStateException", message)
    }

    /// An exception of one of our classes, whose names may have been relocated. The class that declares the native
    /// method makes it, in its `static Throwable failure(int code, String message)`.
    #[cold]
    pub fn own(code: i32, message: impl Display) -> Self {
        Self { kind: Kind::Own(code), message: message.to_string() }
    }

    /// The exception that a JNI call has already raised.
    pub(super) fn pending() -> Self {
        Self { kind: Kind::Pending, message: String::new() }
    }

    pub(super) fn panicked(payload: &(dyn Any + Send)) -> Self {
        let message = payload.downcast_ref::<&str>().copied().or(payload.downcast_ref::<String>().map(String::as_str));
        Self::illegal_state(format_args!("a bug in shuffle-seal's native library: {}", message.unwrap_or("a panic")))
    }

    /// Leaves the exception pending, or else the one that kept it from being made.
    ///
    /// # Safety
    ///
    /// If this came from [`Throw::own`], `owner` is a live reference to a class.
    #[cold]
    pub(super) unsafe fn raise(self, env: &Env, owner: jclass) {
        let raise = || {
            env.check()?;
            let message = jvalue { l: self.message.into_java(env)? };
            // SAFETY: Each method is called as its signature says, and each exception is checked before the next call.
            unsafe {
                let exception = match self.kind {
                    Kind::Pending => return Ok(()),
                    Kind::Jdk(name) => {
                        let class = env.find_class(name)?.raw();
                        let new = jni!(env, GetMethodID, class, c"<init>".as_ptr(), c"(Ljava/lang/String;)V".as_ptr());
                        env.check()?;
                        jni!(env, NewObjectA, class, new, &message)
                    }
                    Kind::Own(code) => {
                        let signature = c"(ILjava/lang/String;)Ljava/lang/Throwable;";
                        let failure = jni!(env, GetStaticMethodID, owner, c"failure".as_ptr(), signature.as_ptr());
                        env.check()?;
                        jni!(env, CallStaticObjectMethodA, owner, failure, [jvalue { i: code }, message].as_ptr())
                    }
                };
                env.check()?;
                jni!(env, Throw, exception);
            }
            Ok::<(), Throw>(())
        };
        let _pending_either_way = raise();
    }
}

impl From<shuffle_seal::Error> for Throw {
    fn from(error: shuffle_seal::Error) -> Self {
        match error {
            shuffle_seal::Error::UnusableBackend { .. } => Self::illegal_state(error),
            _ => Self::illegal_argument(error),
        }
    }
}
