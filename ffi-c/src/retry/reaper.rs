//! The reaper.

use std::ffi::{CString, c_char, c_int, c_void};

use shuffle_seal_retry::{FileSystem, HostError, ObjectStore, Reaper};

use super::callback::{UserData, collect, required, shuffle_seal_names, succeeded};
use super::{free, handle, produce, text};
use crate::pointer;
use crate::result::{guard, shuffle_seal_result};

/// Deletes in two phases: a purge takes data out of sight at once, and a background thread deletes it.
pub struct shuffle_seal_reaper(Reaper);

/// A file system with an atomic rename, such as HDFS. Paths are relative to a root that the host chooses.
///
/// Callbacks return 0 for success, must not throw, and are called from several threads at once. `user_data` must stay
/// valid until `shuffle_seal_reaper_free` returns.
#[repr(C)]
pub struct shuffle_seal_file_system {
    /// Passed to each callback.
    pub user_data: *mut c_void,
    /// Renames a file or folder, creating the parent of `to` if need be. Succeeds if `from` does not exist.
    pub rename: Option<unsafe extern "C" fn(user_data: *mut c_void, from: *const c_char, to: *const c_char) -> c_int>,
    /// Deletes a file, or a folder with all in it. Succeeds if it does not exist.
    pub remove: Option<unsafe extern "C" fn(user_data: *mut c_void, path: *const c_char) -> c_int>,
    /// Adds the bare names of a folder's children; none if it does not exist.
    pub list: Option<
        unsafe extern "C" fn(user_data: *mut c_void, folder: *const c_char, names: *mut shuffle_seal_names) -> c_int,
    >,
}

/// A store without a cheap rename, such as S3. Keys are relative to a root that the host chooses, and each prefix ends
/// in a slash. The rules for callbacks are those of `shuffle_seal_file_system`.
#[repr(C)]
pub struct shuffle_seal_object_store {
    /// Passed to each callback.
    pub user_data: *mut c_void,
    /// Durably creates an empty object.
    pub put: Option<unsafe extern "C" fn(user_data: *mut c_void, key: *const c_char) -> c_int>,
    /// Deletes one object. Succeeds if it does not exist.
    pub remove: Option<unsafe extern "C" fn(user_data: *mut c_void, key: *const c_char) -> c_int>,
    /// Deletes every object whose key starts with `prefix`.
    pub remove_prefix: Option<unsafe extern "C" fn(user_data: *mut c_void, prefix: *const c_char) -> c_int>,
    /// Adds the keys that start with `prefix`, without it.
    pub list: Option<
        unsafe extern "C" fn(user_data: *mut c_void, prefix: *const c_char, names: *mut shuffle_seal_names) -> c_int,
    >,
}

/// How phase two is going.
#[repr(C)]
pub struct shuffle_seal_reaper_status {
    /// Purges whose data is not yet deleted.
    pub pending: u64,
    /// Attempts to delete that have failed since the reaper was opened.
    pub failures: u64,
    /// The path and cause of the latest of those, cut to fit and NUL-terminated. Empty if there is none.
    pub last_failure: [c_char; 512],
}

/// cbindgen:ignore
type OnPath = unsafe extern "C" fn(*mut c_void, *const c_char) -> c_int;
/// cbindgen:ignore
type List = unsafe extern "C" fn(*mut c_void, *const c_char, *mut shuffle_seal_names) -> c_int;

struct HostFileSystem {
    user_data: UserData,
    rename: unsafe extern "C" fn(*mut c_void, *const c_char, *const c_char) -> c_int,
    remove: OnPath,
    list: List,
}

struct HostObjectStore {
    user_data: UserData,
    put: OnPath,
    remove: OnPath,
    remove_prefix: OnPath,
    list: List,
}

impl UserData {
    fn on_path(&self, callback: OnPath, path: &str) -> Result<(), HostError> {
        // SAFETY: the callback is called as its table says, and the string outlives the call.
        succeeded(unsafe { callback(self.0, CString::new(path)?.as_ptr()) })
    }

    fn list(&self, callback: List, path: &str) -> Result<Vec<String>, HostError> {
        let path = CString::new(path)?;
        // SAFETY: as above.
        collect(|names| unsafe { callback(self.0, path.as_ptr(), names) })
    }
}

impl FileSystem for HostFileSystem {
    fn rename(&self, from: &str, to: &str) -> Result<(), HostError> {
        let (from, to) = (CString::new(from)?, CString::new(to)?);
        // SAFETY: the callback is called as its table says, and the strings outlive the call.
        succeeded(unsafe { (self.rename)(self.user_data.0, from.as_ptr(), to.as_ptr()) })
    }

    fn delete(&self, path: &str) -> Result<(), HostError> {
        self.user_data.on_path(self.remove, path)
    }

    fn list(&self, folder: &str) -> Result<Vec<String>, HostError> {
        self.user_data.list(self.list, folder)
    }
}

impl ObjectStore for HostObjectStore {
    fn put(&self, key: &str) -> Result<(), HostError> {
        self.user_data.on_path(self.put, key)
    }

    fn delete(&self, key: &str) -> Result<(), HostError> {
        self.user_data.on_path(self.remove, key)
    }

    fn delete_prefix(&self, prefix: &str) -> Result<(), HostError> {
        self.user_data.on_path(self.remove_prefix, prefix)
    }

    fn list(&self, prefix: &str) -> Result<Vec<String>, HostError> {
        self.user_data.list(self.list, prefix)
    }
}

/// Opens a reaper for an existing local folder, and resumes what an earlier one left. It keeps a trash folder there,
/// so all below `root` must be one file system. Paths are UTF-8. Release it with `shuffle_seal_reaper_free`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shuffle_seal_reaper_open(
    root: *const c_char,
    out: *mut *mut shuffle_seal_reaper,
) -> shuffle_seal_result {
    // SAFETY: the header's pointer contract.
    unsafe { produce(out, || Ok(handle(shuffle_seal_reaper(Reaper::open(text("root", root)?)?)))) }
}

/// Opens a reaper on the host's file system. The table is copied.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shuffle_seal_reaper_open_file_system(
    file_system: *const shuffle_seal_file_system,
    out: *mut *mut shuffle_seal_reaper,
) -> shuffle_seal_result {
    // SAFETY: the header's pointer contract.
    unsafe {
        produce(out, || {
            let table = pointer::borrow("file_system", file_system)?;
            let file_system = HostFileSystem {
                user_data: UserData(table.user_data),
                rename: required("rename", table.rename)?,
                remove: required("remove", table.remove)?,
                list: required("list", table.list)?,
            };
            Ok(handle(shuffle_seal_reaper(Reaper::on_file_system(file_system)?)))
        })
    }
}

/// Opens a reaper on the host's object store. The table is copied. Phase one writes a tombstone and moves nothing, so
/// each epoch needs a prefix of its own, and a purged prefix must never be used again.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shuffle_seal_reaper_open_object_store(
    store: *const shuffle_seal_object_store,
    out: *mut *mut shuffle_seal_reaper,
) -> shuffle_seal_result {
    // SAFETY: the header's pointer contract.
    unsafe {
        produce(out, || {
            let table = pointer::borrow("store", store)?;
            let store = HostObjectStore {
                user_data: UserData(table.user_data),
                put: required("put", table.put)?,
                remove: required("remove", table.remove)?,
                remove_prefix: required("remove_prefix", table.remove_prefix)?,
                list: required("list", table.list)?,
            };
            Ok(handle(shuffle_seal_reaper(Reaper::on_object_store(store)?)))
        })
    }
}

/// Phase one, for a path below the root. Purging what is already gone succeeds.
///
/// The root, the reaper's own folders, and a path that is absolute or has `..` or a local symbolic link in it are
/// `SHUFFLE_SEAL_OUTSIDE_ROOT`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shuffle_seal_reaper_purge(
    reaper: *mut shuffle_seal_reaper,
    relative_path: *const c_char,
) -> shuffle_seal_result {
    // SAFETY: the header's pointer contract.
    guard(|| unsafe { Ok(pointer::borrow("reaper", reaper)?.0.purge(text("relative_path", relative_path)?)?) })
}

/// Waits for phase two of every purge so far. Fails with the cause if a delete fails three more times; that delete is
/// still retried in the background.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shuffle_seal_reaper_drain(reaper: *mut shuffle_seal_reaper) -> shuffle_seal_result {
    // SAFETY: the header's pointer contract.
    guard(|| Ok(unsafe { pointer::borrow("reaper", reaper) }?.0.drain()?))
}

/// Tells how phase two is going.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shuffle_seal_reaper_get_status(
    reaper: *const shuffle_seal_reaper,
    out: *mut shuffle_seal_reaper_status,
) -> shuffle_seal_result {
    // SAFETY: the header's pointer contract.
    unsafe {
        produce(out, || {
            let status = pointer::borrow("reaper", reaper)?.0.status();
            let mut result =
                shuffle_seal_reaper_status { pending: status.pending, failures: status.failures, last_failure: [0; _] };
            let mut message = status.last_failure.unwrap_or_default();
            while message.len() >= result.last_failure.len() {
                message.pop();
            }
            for (slot, byte) in result.last_failure.iter_mut().zip(message.bytes()) {
                *slot = byte as c_char;
            }
            Ok(result)
        })
    }
}

/// Waits for the delete in progress, and releases the reaper; the next one finishes the rest. With null it does
/// nothing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shuffle_seal_reaper_free(reaper: *mut shuffle_seal_reaper) {
    // SAFETY: the caller hands back, once, what one of the open functions made.
    unsafe { free(reaper) }
}
