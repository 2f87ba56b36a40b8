//! What a reader uses to tell current data from stale.

use shuffle_seal_retry::{StatusVerdict, TaskFilter};

use super::block::shuffle_seal_block_layout;
use super::{free, handle, produce};
use crate::pointer;
use crate::result::{guard, shuffle_seal_result};

/// Says whether an undamaged map status is a late success of an older epoch. That is routine: rerun only that map.
/// A status newer than `current_epoch` is `SHUFFLE_SEAL_FUTURE_EPOCH`: fetch the assignment again.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shuffle_seal_status_is_stale(
    status_epoch: u32,
    current_epoch: u32,
    out: *mut bool,
) -> shuffle_seal_result {
    // SAFETY: the header's pointer contract.
    unsafe { produce(out, || Ok(StatusVerdict::of(status_epoch, current_epoch)? == StatusVerdict::Stale)) }
}

/// The task attempts whose blocks a reader wants: those named by the current, non-empty map statuses.
pub struct shuffle_seal_filter(TaskFilter);

/// Makes a filter that keeps the blocks of these task attempts. Release it with `shuffle_seal_filter_free`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shuffle_seal_filter_new(
    layout: shuffle_seal_block_layout,
    task_attempt_ids: *const u64,
    count: usize,
    out: *mut *mut shuffle_seal_filter,
) -> shuffle_seal_result {
    // SAFETY: the header's pointer contract.
    unsafe {
        produce(out, || {
            let tasks = pointer::slice("task_attempt_ids", task_attempt_ids, count)?;
            Ok(handle(shuffle_seal_filter(TaskFilter::new(layout.checked()?, tasks)?)))
        })
    }
}

/// Moves the wanted block ids to the front, in order, and stores their number in `out`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shuffle_seal_filter_retain_ids(
    filter: *const shuffle_seal_filter,
    block_ids: *mut i64,
    count: usize,
    out: *mut usize,
) -> shuffle_seal_result {
    // SAFETY: the header's pointer contract.
    unsafe {
        produce(out, || {
            Ok(pointer::borrow("filter", filter)?.0.retain_ids(pointer::slice_mut("block_ids", block_ids, count)?))
        })
    }
}

/// Moves the wanted records of a Uniffle index file to the front, in order, and stores their length in bytes in `out`.
/// Part of a record at the end is dropped.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shuffle_seal_filter_retain_index(
    filter: *const shuffle_seal_filter,
    index: *mut u8,
    len: usize,
    out: *mut usize,
) -> shuffle_seal_result {
    // SAFETY: the header's pointer contract.
    unsafe {
        produce(out, || Ok(pointer::borrow("filter", filter)?.0.retain_index(pointer::slice_mut("index", index, len)?)))
    }
}

/// Gives `SHUFFLE_SEAL_MISSING_BLOCKS` unless each wanted task has at least one of these blocks, and its sequence
/// numbers for each partition run from 0 with no gap. Order and repeats don't matter. Pass the ids from all servers of
/// a partition together. The loss of a task's last blocks leaves no gap: `shuffle_seal_filter_require_block_count`
/// finds that.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shuffle_seal_filter_require_blocks(
    filter: *const shuffle_seal_filter,
    block_ids: *const i64,
    count: usize,
) -> shuffle_seal_result {
    // SAFETY: the header's pointer contract.
    guard(|| unsafe {
        Ok(pointer::borrow("filter", filter)?.0.require_blocks(pointer::slice("block_ids", block_ids, count)?)?)
    })
}

/// As `shuffle_seal_filter_require_blocks`, and the wanted tasks must have exactly `expected` distinct blocks in all:
/// the sum of what they wrote to the partitions being read.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shuffle_seal_filter_require_block_count(
    filter: *const shuffle_seal_filter,
    block_ids: *const i64,
    count: usize,
    expected: u64,
) -> shuffle_seal_result {
    // SAFETY: the header's pointer contract.
    guard(|| unsafe {
        let block_ids = pointer::slice("block_ids", block_ids, count)?;
        Ok(pointer::borrow("filter", filter)?.0.require_block_count(block_ids, expected)?)
    })
}

/// Releases a filter. With null it does nothing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shuffle_seal_filter_free(filter: *mut shuffle_seal_filter) {
    // SAFETY: the caller hands back, once, what `shuffle_seal_filter_new` made.
    unsafe { free(filter) }
}
