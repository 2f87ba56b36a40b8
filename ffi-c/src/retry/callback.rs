//! What every kind of callback shares.

use std::ffi::{c_char, c_int, c_void};
use std::sync::{Mutex, PoisonError};

use shuffle_seal_retry::HostError;

use super::text;
use crate::pointer;
use crate::result::{Failure, guard, shuffle_seal_result};

/// A list that a callback fills with `shuffle_seal_names_add`. It is valid until the callback returns.
pub struct shuffle_seal_names(Mutex<Result<Vec<String>, String>>);

/// Appends a copy of a UTF-8 string. If that fails, the callback counts as failed, whatever it returns.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shuffle_seal_names_add(
    names: *mut shuffle_seal_names,
    name: *const c_char,
) -> shuffle_seal_result {
    guard(|| {
        // SAFETY: the header's pointer contract.
        let (names, name) = unsafe { (pointer::borrow("names", names)?, text("name", name)) };
        let mut names = names.0.lock().unwrap_or_else(PoisonError::into_inner);
        match (&mut *names, &name) {
            (Ok(names), Ok(name)) => names.push((*name).to_owned()),
            _ => *names = Err("the callback added a name that is null or not UTF-8".to_owned()),
        }
        name.map(drop)
    })
}

/// Runs a callback that fills a list.
pub(super) fn collect(callback: impl FnOnce(*mut shuffle_seal_names) -> c_int) -> Result<Vec<String>, HostError> {
    let mut names = shuffle_seal_names(Mutex::new(Ok(Vec::new())));
    succeeded(callback(&raw mut names))?;
    Ok(names.0.into_inner().unwrap_or_else(PoisonError::into_inner)?)
}

pub(super) fn succeeded(status: c_int) -> Result<(), HostError> {
    if status == 0 { Ok(()) } else { Err(format!("the callback returned {status}").into()) }
}

pub(super) fn required<F>(name: &str, callback: Option<F>) -> Result<F, Failure> {
    callback.ok_or_else(|| Failure::invalid_argument(format_args!("the callback `{name}` is null")))
}

/// The pointer that callbacks get back. This library never looks behind it.
pub(super) struct UserData(pub(super) *mut c_void);

// SAFETY: each table of callbacks says that they are called from any thread.
unsafe impl Send for UserData {}
// SAFETY: each table of callbacks says that they are called from several threads at once.
unsafe impl Sync for UserData {}
