//! What a call hands to its caller: a result in an out-parameter, or a handle that the caller frees.

use crate::pointer;
use crate::result::{Failure, guard, shuffle_seal_result};

/// Runs the body of an entry point that has one result, and stores that in `out`.
///
/// # Safety
/// As [`pointer::out`].
#[inline]
pub(crate) unsafe fn produce<T>(out: *mut T, body: impl FnOnce() -> Result<T, Failure>) -> shuffle_seal_result {
    guard(|| {
        // SAFETY: this function's contract.
        let out = unsafe { pointer::out("out", out) }?;
        out.write(body()?);
        Ok(())
    })
}

pub(crate) fn handle<T>(value: T) -> *mut T {
    Box::into_raw(Box::new(value))
}

/// # Safety
/// `handle` is null, or came from `Box::into_raw` and is never used again.
pub(crate) unsafe fn free<T: ?Sized>(handle: *mut T) {
    if !handle.is_null() {
        guard(|| {
            // SAFETY: this function's contract.
            drop(unsafe { Box::from_raw(handle) });
            Ok(())
        });
    }
}
