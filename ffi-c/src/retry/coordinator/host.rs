//! The driver's callbacks.

use std::ffi::{CString, c_char, c_int, c_void};

use shuffle_seal_retry::{Epoch, Host, HostError};

use crate::result::Failure;
use crate::retry::callback::{UserData, collect, required, shuffle_seal_names, succeeded};

/// A driver that chooses a list of servers, and derives each partition's place from those that answer. `epoch` is
/// always the new one.
///
/// Callbacks return 0 for success and must not throw. They run on the leading caller's thread with no lock held, so
/// several may run at once. Any of them may be repeated, and may still be running after its lease has run out and
/// another leader has committed. `user_data` must stay valid until the coordinator is freed.
#[repr(C)]
pub struct shuffle_seal_host {
    /// Passed to each callback.
    pub user_data: *mut c_void,
    /// Unregisters all map outputs of the shuffle. Not called before a task can have written.
    pub unregister_map_outputs: Option<unsafe extern "C" fn(user_data: *mut c_void, shuffle: u32, epoch: u32) -> c_int>,
    /// Adds to `chosen` the ids of servers other than those excluded. It must not publish them: only a commit makes an
    /// assignment.
    pub assign: Option<
        unsafe extern "C" fn(
            user_data: *mut c_void,
            shuffle: u32,
            epoch: u32,
            excluded: *const *const c_char,
            excluded_count: usize,
            chosen: *mut shuffle_seal_names,
        ) -> c_int,
    >,
    /// Has the server call `shuffle_seal_gate_advance`, and stores the incarnation id. On a failure the server is left
    /// out. It should give up well within the lease.
    pub advance: Option<
        unsafe extern "C" fn(
            user_data: *mut c_void,
            shuffle: u32,
            epoch: u32,
            server: *const c_char,
            incarnation: *mut u64,
        ) -> c_int,
    >,
}

pub(super) struct Callbacks {
    user_data: UserData,
    unregister_map_outputs: unsafe extern "C" fn(*mut c_void, u32, u32) -> c_int,
    assign: unsafe extern "C" fn(*mut c_void, u32, u32, *const *const c_char, usize, *mut shuffle_seal_names) -> c_int,
    advance: unsafe extern "C" fn(*mut c_void, u32, u32, *const c_char, *mut u64) -> c_int,
}

impl shuffle_seal_host {
    pub(super) fn checked(&self) -> Result<Callbacks, Failure> {
        Ok(Callbacks {
            user_data: UserData(self.user_data),
            unregister_map_outputs: required("unregister_map_outputs", self.unregister_map_outputs)?,
            assign: required("assign", self.assign)?,
            advance: required("advance", self.advance)?,
        })
    }
}

impl Host for Callbacks {
    fn unregister_map_outputs(&self, shuffle: u32, epoch: Epoch) -> Result<(), HostError> {
        // SAFETY: the callback is called as its table says.
        succeeded(unsafe { (self.unregister_map_outputs)(self.user_data.0, shuffle, epoch) })
    }

    fn assign(&self, shuffle: u32, epoch: Epoch, excluded: &[String]) -> Result<Vec<String>, HostError> {
        let owned = excluded.iter().map(|id| CString::new(id.as_str())).collect::<Result<Vec<_>, _>>()?;
        let ids: Vec<_> = owned.iter().map(|id| id.as_ptr()).collect();
        // SAFETY: the callback is called as its table says, and the strings outlive the call.
        collect(|chosen| unsafe { (self.assign)(self.user_data.0, shuffle, epoch, ids.as_ptr(), ids.len(), chosen) })
    }

    fn advance(&self, shuffle: u32, epoch: Epoch, server: &str) -> Result<u64, HostError> {
        let (server, mut incarnation) = (CString::new(server)?, 0);
        // SAFETY: the callback is called as its table says, and both pointers outlive the call.
        succeeded(unsafe { (self.advance)(self.user_data.0, shuffle, epoch, server.as_ptr(), &raw mut incarnation) })?;
        Ok(incarnation)
    }
}
