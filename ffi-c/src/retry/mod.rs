//! Stage retry for remote shuffle services: its result codes, and what its four parts share.

pub mod block;
pub mod callback;
pub mod coordinator;
pub mod filter;
pub mod gate;
pub mod reaper;

use std::ffi::c_char;
use std::ptr;

use shuffle_seal_retry::{Error, ErrorKind};

use crate::output::{free, handle, produce};
use crate::pointer;
use crate::result::{
    Failure, SHUFFLE_SEAL_INTERNAL_ERROR, SHUFFLE_SEAL_INVALID_ARGUMENT, SHUFFLE_SEAL_MALFORMED, shuffle_seal_result,
};

/// A bitmap holds more block ids than there is room for.
pub const SHUFFLE_SEAL_TOO_LARGE: shuffle_seal_result = 32;
/// A value does not fit its field of a block id.
pub const SHUFFLE_SEAL_ID_OVERFLOW: shuffle_seal_result = 33;
/// The shuffle was never registered, or has been removed.
pub const SHUFFLE_SEAL_UNKNOWN_SHUFFLE: shuffle_seal_result = 34;
/// The epoch is over: the caller belongs to an attempt that has been replaced.
pub const SHUFFLE_SEAL_STALE_EPOCH: shuffle_seal_result = 35;
/// The epoch has not begun here.
pub const SHUFFLE_SEAL_FUTURE_EPOCH: shuffle_seal_result = 36;
/// The server has restarted since it was assigned, and has forgotten its results.
pub const SHUFFLE_SEAL_RESTARTED: shuffle_seal_result = 37;
/// A map whose status says non-empty has lost some or all of its blocks.
pub const SHUFFLE_SEAL_MISSING_BLOCKS: shuffle_seal_result = 38;
/// The shuffle cannot go on: no server is left, or the retries are used up.
pub const SHUFFLE_SEAL_ABORTED: shuffle_seal_result = 39;
/// Another thread's retry did not finish in time.
pub const SHUFFLE_SEAL_TIMED_OUT: shuffle_seal_result = 40;
/// A callback returned something other than 0.
pub const SHUFFLE_SEAL_CALLBACK_FAILED: shuffle_seal_result = 41;
/// A path leads outside the reaper's root, or to the root or its trash.
pub const SHUFFLE_SEAL_OUTSIDE_ROOT: shuffle_seal_result = 42;
/// The operating system refused an operation.
pub const SHUFFLE_SEAL_IO: shuffle_seal_result = 43;

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let code = match error.kind() {
            ErrorKind::InvalidArgument => SHUFFLE_SEAL_INVALID_ARGUMENT,
            ErrorKind::Malformed => SHUFFLE_SEAL_MALFORMED,
            ErrorKind::TooLarge => SHUFFLE_SEAL_TOO_LARGE,
            ErrorKind::IdOverflow => SHUFFLE_SEAL_ID_OVERFLOW,
            ErrorKind::UnknownShuffle => SHUFFLE_SEAL_UNKNOWN_SHUFFLE,
            ErrorKind::StaleEpoch => SHUFFLE_SEAL_STALE_EPOCH,
            ErrorKind::FutureEpoch => SHUFFLE_SEAL_FUTURE_EPOCH,
            ErrorKind::Restarted => SHUFFLE_SEAL_RESTARTED,
            ErrorKind::MissingBlocks => SHUFFLE_SEAL_MISSING_BLOCKS,
            ErrorKind::Aborted => SHUFFLE_SEAL_ABORTED,
            ErrorKind::TimedOut => SHUFFLE_SEAL_TIMED_OUT,
            ErrorKind::CallbackFailed => SHUFFLE_SEAL_CALLBACK_FAILED,
            ErrorKind::OutsideRoot => SHUFFLE_SEAL_OUTSIDE_ROOT,
            ErrorKind::Io => SHUFFLE_SEAL_IO,
            _ => SHUFFLE_SEAL_INTERNAL_ERROR,
        };
        Self::new(code, error)
    }
}

/// Bytes that the caller owns. Release them with `shuffle_seal_bytes_free`.
#[repr(C)]
pub struct shuffle_seal_bytes {
    /// The first byte.
    pub data: *mut u8,
    /// How many there are.
    pub len: usize,
}

impl From<Vec<u8>> for shuffle_seal_bytes {
    fn from(bytes: Vec<u8>) -> Self {
        Self { len: bytes.len(), data: Box::into_raw(bytes.into_boxed_slice()).cast() }
    }
}

/// Releases bytes that this library returned. With null `data` it does nothing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shuffle_seal_bytes_free(bytes: shuffle_seal_bytes) {
    // SAFETY: the caller hands back, once, the two parts of a boxed slice.
    unsafe { free(ptr::slice_from_raw_parts_mut(bytes.data, bytes.len)) }
}

/// An input string that must be UTF-8.
///
/// # Safety
/// As [`pointer::string`].
unsafe fn text<'a>(name: &str, pointer: *const c_char) -> Result<&'a str, Failure> {
    // SAFETY: this function's contract.
    let string = unsafe { pointer::string(name, pointer) }?;
    string.to_str().map_err(|_| Failure::invalid_argument(format_args!("`{name}` is not UTF-8: {string:?}")))
}

/// Copies an input array of UTF-8 strings.
///
/// # Safety
/// As [`pointer::slice`], and as [`text`] for each element.
unsafe fn texts(name: &str, array: *const *const c_char, count: usize) -> Result<Vec<String>, Failure> {
    let element = format!("{name}[]");
    // SAFETY: this function's contract.
    unsafe { pointer::slice(name, array, count)?.iter().map(|&id| text(&element, id).map(str::to_owned)).collect() }
}
