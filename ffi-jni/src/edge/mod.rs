//! The edge between Java and Rust: everything that makes a safe Rust function a native method.
//!
//! A native method is a function `fn(&mut Env, arguments…) -> Result<T, Throw>`, listed in a `natives!` table. The
//! table converts the arguments and the result, turns errors and panics into exceptions, and derives the JNI signature
//! from the Rust types, which the JVM then checks against the Java declaration.
//!
//! This sits on `jni-sys`, because the `jni` crate's wrappers cost more per call than a usual checksum does.

mod array;
mod convert;
mod handle;
mod table;
mod throw;

use std::ffi::CStr;
use std::marker::PhantomData;
use std::panic::{self, AssertUnwindSafe};

use jni_sys::{JNIEnv, jclass};

pub use array::{Array, DirectBuffer, Element, Unmeasured};
pub(crate) use convert::reference;
pub use convert::{FromJava, IntoJava, JavaType, non_null};
pub(crate) use handle::crosses_as;
pub use handle::{Handle, Natural, Owned, free, natural};
pub use table::Native;
pub(crate) use table::natives;
pub use throw::Throw;

/// Calls a JNI function. Needs an `unsafe` block.
macro_rules! jni {
    ($env:expr, $function:ident $(, $argument:expr)*) => {
        ((**$env.raw()).v1_6.$function)($env.raw() $(, $argument)*)
    };
}
pub(crate) use jni;

/// This thread's way into the JVM during one native call.
pub struct Env<'call> {
    raw: *mut JNIEnv,
    call: PhantomData<&'call ()>,
}

/// A `java.lang.Class`.
#[derive(Clone, Copy)]
pub struct Class<'call>(jclass, PhantomData<&'call ()>);

impl Class<'_> {
    /// The local reference, which is not null.
    pub fn raw(self) -> jclass {
        self.0
    }
}

impl<'call> Env<'call> {
    /// Runs the body of a native method of `class`. If it fails or panics, leaves an exception pending.
    ///
    /// # Safety
    ///
    /// `raw` is this thread's environment, with no exception pending. `class` is a live reference, or null if `body`
    /// never fails with [`Throw::own`].
    #[inline(always)]
    pub unsafe fn enter<T>(
        raw: *mut JNIEnv,
        class: jclass,
        body: impl FnOnce(&mut Self) -> Result<T, Throw>,
    ) -> Option<T> {
        let mut env = Env { raw, call: PhantomData };
        let throw = match panic::catch_unwind(AssertUnwindSafe(|| body(&mut env))) {
            Ok(Ok(value)) => return Some(value),
            Ok(Err(throw)) => throw,
            Err(payload) => Throw::panicked(&*payload),
        };
        // SAFETY: The caller vouches for `class`.
        unsafe { throw.raise(&env, class) };
        None
    }

    /// The pointer that `jni!` calls through.
    #[inline]
    pub fn raw(&self) -> *mut JNIEnv {
        self.raw
    }

    /// Fails if the last JNI call left an exception pending.
    pub fn check(&self) -> Result<(), Throw> {
        // SAFETY: This function may be called in any state outside a critical region, which would borrow `self`.
        if unsafe { jni!(self, ExceptionCheck) } { Err(Throw::pending()) } else { Ok(()) }
    }

    /// Finds a class by its internal name, such as `java/lang/String`.
    pub fn find_class(&self, name: &CStr) -> Result<Class<'call>, Throw> {
        // SAFETY: The name ends in NUL.
        let class = unsafe { jni!(self, FindClass, name.as_ptr()) };
        self.check()?;
        Ok(Class(class, PhantomData))
    }
}
