//! The caller's pointers as references. Each function checks all that can be checked, and takes the parameter's name
//! for its error message. That the memory is really there is the caller's promise, made in the header's preamble.

use std::ffi::{CStr, c_char};
use std::mem::MaybeUninit;

use crate::result::Failure;

fn check<T>(name: &str, pointer: *const T) -> Result<(), Failure> {
    if pointer.is_null() {
        return Err(Failure::invalid_argument(format_args!("`{name}` is null")));
    }
    if !pointer.is_aligned() {
        return Err(Failure::invalid_argument(format_args!("`{name}` is not aligned to {} bytes", align_of::<T>())));
    }
    Ok(())
}

fn check_array<T>(name: &str, pointer: *const T, count: usize) -> Result<(), Failure> {
    if pointer.is_null() {
        return Err(Failure::invalid_argument(format_args!("`{name}` is null, but its length is {count}")));
    }
    if size_of::<T>().saturating_mul(count) > isize::MAX as usize {
        return Err(Failure::invalid_argument(format_args!("the length of `{name}`, {count}, is out of range")));
    }
    check(name, pointer)
}

/// An input array. With a count of 0, the pointer is not looked at.
///
/// # Safety
/// A pointer that is not null has `count` elements behind it, which nobody changes during `'a`.
pub(crate) unsafe fn slice<'a, T>(name: &str, pointer: *const T, count: usize) -> Result<&'a [T], Failure> {
    if count == 0 {
        return Ok(&[]);
    }
    check_array(name, pointer, count)?;
    // SAFETY: not null, aligned and of a possible size, as just checked. The rest is this function's contract.
    Ok(unsafe { std::slice::from_raw_parts(pointer, count) })
}

/// An array to write to. For one that may be uninitialized, let `T` be a `MaybeUninit`.
///
/// # Safety
/// A pointer that is not null has `count` elements behind it, which nobody else uses during `'a`.
pub(crate) unsafe fn slice_mut<'a, T>(name: &str, pointer: *mut T, count: usize) -> Result<&'a mut [T], Failure> {
    if count == 0 {
        return Ok(&mut []);
    }
    check_array(name, pointer, count)?;
    // SAFETY: not null, aligned and of a possible size, as just checked. The rest is this function's contract.
    Ok(unsafe { std::slice::from_raw_parts_mut(pointer, count) })
}

/// An out-parameter. Take it before doing anything that has an effect, and write it last.
///
/// # Safety
/// A pointer that is not null has room for a `T`, which nobody else uses during `'a`.
pub(crate) unsafe fn out<'a, T>(name: &str, pointer: *mut T) -> Result<&'a mut MaybeUninit<T>, Failure> {
    check(name, pointer)?;
    // SAFETY: not null and aligned, as just checked, and `MaybeUninit` asks nothing of the contents.
    Ok(unsafe { &mut *pointer.cast() })
}

/// A handle, or a single input value.
///
/// # Safety
/// A pointer that is not null points to a `T` that lives throughout `'a`.
pub(crate) unsafe fn borrow<'a, T>(name: &str, pointer: *const T) -> Result<&'a T, Failure> {
    check(name, pointer)?;
    // SAFETY: not null and aligned, as just checked. The rest is this function's contract.
    Ok(unsafe { &*pointer })
}

/// A handle that the call changes.
///
/// # Safety
/// A pointer that is not null points to a `T` that lives throughout `'a`, and that nobody else uses meanwhile.
pub(crate) unsafe fn borrow_mut<'a, T>(name: &str, pointer: *mut T) -> Result<&'a mut T, Failure> {
    check(name, pointer)?;
    // SAFETY: not null and aligned, as just checked. The rest is this function's contract.
    Ok(unsafe { &mut *pointer })
}

/// An input string.
///
/// # Safety
/// A pointer that is not null points to a NUL-terminated string, which nobody changes during `'a`.
pub(crate) unsafe fn string<'a>(name: &str, pointer: *const c_char) -> Result<&'a CStr, Failure> {
    check(name, pointer)?;
    // SAFETY: not null, as just checked. The rest is this function's contract.
    Ok(unsafe { CStr::from_ptr(pointer) })
}
