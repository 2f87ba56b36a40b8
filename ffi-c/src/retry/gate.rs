//! The gate.

use std::ffi::{c_int, c_void};

use shuffle_seal_retry::Gate;

use super::block::shuffle_seal_block_layout;
use super::callback::{required, succeeded};
use super::{free, handle, produce, shuffle_seal_bytes};
use crate::pointer;
use crate::result::{guard, shuffle_seal_result};

/// A server's fence around one shuffle.
pub struct shuffle_seal_gate(Gate);

/// Makes a gate with a random incarnation id, closed until its first advance. Release it with
/// `shuffle_seal_gate_free`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shuffle_seal_gate_new(
    layout: shuffle_seal_block_layout,
    out: *mut *mut shuffle_seal_gate,
) -> shuffle_seal_result {
    // SAFETY: the header's pointer contract.
    unsafe { produce(out, || Ok(handle(shuffle_seal_gate(Gate::new(layout.checked()?)?)))) }
}

/// Moves to `epoch`: shuts out older epochs, forgets their results, calls `purge` to remove their data, and only then
/// admits the new epoch. Stores the incarnation id, which goes into the assignment, in `out`.
///
/// A late or repeated call does nothing; the first call on a gate always purges. `purge` runs on this thread, returns
/// 0 for success, and must not throw or advance the same gate. If it fails, the gate stays closed until a repeat
/// succeeds.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shuffle_seal_gate_advance(
    gate: *const shuffle_seal_gate,
    epoch: u32,
    purge: Option<unsafe extern "C" fn(user_data: *mut c_void) -> c_int>,
    user_data: *mut c_void,
    out: *mut u64,
) -> shuffle_seal_result {
    // SAFETY: the header's pointer contract, and the callback is called as documented.
    unsafe {
        produce(out, || {
            let purge = required("purge", purge)?;
            Ok(pointer::borrow("gate", gate)?.0.advance(epoch, || succeeded(purge(user_data)))?)
        })
    }
}

/// Says whether a write of `epoch` may go ahead, without a lock: `SHUFFLE_SEAL_OK`, `SHUFFLE_SEAL_STALE_EPOCH` or
/// `SHUFFLE_SEAL_FUTURE_EPOCH`. A write admitted just before an advance can land after the purge; readers drop it with
/// a `shuffle_seal_filter`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shuffle_seal_gate_admit_write(
    gate: *const shuffle_seal_gate,
    epoch: u32,
) -> shuffle_seal_result {
    // SAFETY: the header's pointer contract.
    guard(|| Ok(unsafe { pointer::borrow("gate", gate) }?.0.admit_write(epoch)?))
}

/// Records the blocks that a map has finished writing: all of them, or none. Fails as `shuffle_seal_gate_get_result`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shuffle_seal_gate_add_result(
    gate: *const shuffle_seal_gate,
    epoch: u32,
    incarnation: u64,
    block_ids: *const i64,
    count: usize,
) -> shuffle_seal_result {
    guard(|| {
        // SAFETY: the header's pointer contract.
        let (gate, ids) = unsafe { (pointer::borrow("gate", gate)?, pointer::slice("block_ids", block_ids, count)?) };
        Ok(gate.0.add_result(epoch, incarnation, ids)?)
    })
}

/// The recorded blocks of partitions `start` up to but not including `end`, as a bitmap in Uniffle's serialized form.
///
/// An `incarnation` that is not this gate's is `SHUFFLE_SEAL_RESTARTED`, and another epoch is
/// `SHUFFLE_SEAL_STALE_EPOCH` or `SHUFFLE_SEAL_FUTURE_EPOCH`: never an empty bitmap.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shuffle_seal_gate_get_result(
    gate: *const shuffle_seal_gate,
    epoch: u32,
    incarnation: u64,
    start: u32,
    end: u32,
    out: *mut shuffle_seal_bytes,
) -> shuffle_seal_result {
    // SAFETY: the header's pointer contract.
    unsafe { produce(out, || Ok(pointer::borrow("gate", gate)?.0.get_result(epoch, incarnation, start..end)?.into())) }
}

/// Releases a gate. With null it does nothing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shuffle_seal_gate_free(gate: *mut shuffle_seal_gate) {
    // SAFETY: the caller hands back, once, what `shuffle_seal_gate_new` made.
    unsafe { free(gate) }
}
