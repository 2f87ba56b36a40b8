//! How a call ends: its result code, and the message that explains a failure.

use std::any::Any;
use std::cell::RefCell;
use std::ffi::{CString, c_char};
use std::panic::{AssertUnwindSafe, catch_unwind};

use shuffle_seal::Error;

/// `SHUFFLE_SEAL_OK`, or the kind of failure. Later releases may add codes: treat an unknown one as a failure.
pub type shuffle_seal_result = i32;

/// The call succeeded.
pub const SHUFFLE_SEAL_OK: shuffle_seal_result = 0;
/// The input is well-formed, but is not what was checksummed.
pub const SHUFFLE_SEAL_MISMATCH: shuffle_seal_result = 1;
/// A pointer is null or misaligned, or a value is out of range.
pub const SHUFFLE_SEAL_INVALID_ARGUMENT: shuffle_seal_result = 2;
/// No algorithm has this id.
pub const SHUFFLE_SEAL_UNKNOWN_ALGORITHM: shuffle_seal_result = 3;
/// The environment variable SHUFFLE_SEAL_BACKEND names a back end that is unknown, or that this CPU cannot run.
pub const SHUFFLE_SEAL_UNUSABLE_BACKEND: shuffle_seal_result = 4;
/// The input has more than `SHUFFLE_SEAL_MAX_PARTITIONS` partitions.
pub const SHUFFLE_SEAL_TOO_MANY_PARTITIONS: shuffle_seal_result = 5;
/// The bytes are not in the format that the call reads.
pub const SHUFFLE_SEAL_MALFORMED: shuffle_seal_result = 6;
/// A bug in this library, which was caught before it reached the caller. Please report the message.
pub const SHUFFLE_SEAL_INTERNAL_ERROR: shuffle_seal_result = 7;

/// A failed call, on its way out.
#[derive(Debug)]
pub(crate) struct Failure {
    code: shuffle_seal_result,
    message: String,
}

impl Failure {
    #[cold]
    pub(crate) fn new(code: shuffle_seal_result, message: impl ToString) -> Self {
        Self { code, message: message.to_string() }
    }

    pub(crate) fn invalid_argument(message: impl ToString) -> Self {
        Self::new(SHUFFLE_SEAL_INVALID_ARGUMENT, message)
    }

    fn from_panic(payload: &(dyn Any + Send)) -> Self {
        let formatted = payload.downcast_ref::<String>().map(String::as_str);
        let message = formatted.or_else(|| payload.downcast_ref::<&str>().copied()).unwrap_or("no message");
        Self::new(SHUFFLE_SEAL_INTERNAL_ERROR, format_args!("internal error: {message}"))
    }

    /// Makes this the thread's last error.
    #[cold]
    fn record(self) -> shuffle_seal_result {
        let message = CString::new(self.message.replace('\0', "\\0")).unwrap_or_default();
        // A call from a thread-exit handler may find the slot already destroyed. It still gets its code.
        let _ = LAST_ERROR.try_with(|slot| slot.replace(Some(message)));
        self.code
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let code = match error {
            Error::Mismatch { .. } => SHUFFLE_SEAL_MISMATCH,
            Error::UnknownAlgorithm(_) => SHUFFLE_SEAL_UNKNOWN_ALGORITHM,
            Error::UnusableBackend { .. } => SHUFFLE_SEAL_UNUSABLE_BACKEND,
            Error::TooManyPartitions(_) => SHUFFLE_SEAL_TOO_MANY_PARTITIONS,
            Error::Index(_) | Error::Bitmap { .. } => SHUFFLE_SEAL_MALFORMED,
            _ => SHUFFLE_SEAL_INVALID_ARGUMENT,
        };
        Self::new(code, error)
    }
}

thread_local! {
    static LAST_ERROR: RefCell<Option<CString>> = const { RefCell::new(None) };
}

/// Runs the body of an entry point, and turns its error or panic into a code and the thread's last error.
#[inline]
pub(crate) fn guard(body: impl FnOnce() -> Result<(), Failure>) -> shuffle_seal_result {
    match catch_unwind(AssertUnwindSafe(body)) {
        Ok(Ok(())) => SHUFFLE_SEAL_OK,
        Ok(Err(failure)) => failure.record(),
        Err(payload) => Failure::from_panic(&*payload).record(),
    }
}

/// Explains this thread's last failure, in UTF-8. Never null: before any failure, the text is empty.
///
/// The library owns the text, which stays valid until this thread's next failure or its exit.
#[unsafe(no_mangle)]
pub extern "C" fn shuffle_seal_last_error() -> *const c_char {
    let message = LAST_ERROR.try_with(|slot| slot.borrow().as_ref().map(|message| message.as_ptr()));
    message.ok().flatten().unwrap_or(c"".as_ptr())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn last_error() -> String {
        LAST_ERROR.with_borrow(|message| message.clone().unwrap().into_string().unwrap())
    }

    #[test]
    fn a_panic_becomes_a_code_and_a_message() {
        assert_eq!(guard(|| panic!("plain")), SHUFFLE_SEAL_INTERNAL_ERROR);
        assert_eq!(last_error(), "internal error: plain");
        assert_eq!(guard(|| panic!("entry {}", std::hint::black_box(7))), SHUFFLE_SEAL_INTERNAL_ERROR);
        assert_eq!(last_error(), "internal error: entry 7");
    }

    #[test]
    fn a_nul_does_not_cut_the_message_short() {
        guard(|| Err(Failure::invalid_argument("before\0after")));
        assert_eq!(last_error(), "before\\0after");
    }
}
