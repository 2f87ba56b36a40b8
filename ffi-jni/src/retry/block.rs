//! Block ids, Uniffle's formats and the filter.

use shuffle_seal_retry::{BlockLayout, IndexRecord, StatusVerdict, TaskFilter, bitmap};

use crate::edge::{Array, Element, Env, Handle, Natural, Owned, Throw, natural};

/// How many ids or records are filtered under one pin.
const ITEMS_PER_PIN: usize = 1 << 16;

pub(super) fn layout(_: &mut Env, sequence: Natural, partition: Natural, task: Natural) -> Result<BlockLayout, Throw> {
    Ok(BlockLayout::new(sequence.0, partition.0, task.0)?)
}

pub(super) fn layout_for_spark(
    _: &mut Env,
    max_partitions: Natural,
    max_failures: Natural,
    speculation: bool,
) -> Result<BlockLayout, Throw> {
    Ok(BlockLayout::for_spark(max_partitions.0, max_failures.0, speculation)?)
}

pub(super) fn block_id(
    _: &mut Env,
    layout: BlockLayout,
    sequence: i64,
    partition: i64,
    task: i64,
) -> Result<i64, Throw> {
    Ok(layout.block_id(natural(sequence)?, natural(partition)?, natural(task)?)?)
}

pub(super) fn split(_: &mut Env, layout: BlockLayout, block_id: i64) -> Result<Vec<i32>, Throw> {
    let parts = layout.split(block_id)?;
    Ok([parts.sequence, parts.partition, parts.task].map(u32::cast_signed).to_vec())
}

pub(super) fn map_attempt_task_id(
    _: &mut Env,
    layout: BlockLayout,
    map_index: Natural,
    attempt: Natural,
    max_failures: Natural,
    speculation: bool,
) -> Result<i64, Throw> {
    Ok(layout.map_attempt_task_id(map_index.0, attempt.0, max_failures.0, speculation)?.into())
}

pub(super) fn write_bitmap(_: &mut Env, block_ids: Vec<i64>) -> Result<Vec<u8>, Throw> {
    Ok(bitmap::write(&block_ids)?)
}

pub(super) fn read_bitmap(_: &mut Env, bytes: Vec<u8>, max_ids: Natural) -> Result<Vec<i64>, Throw> {
    Ok(bitmap::read(&bytes, max_ids.0 as usize)?)
}

/// The six fields of each record, in their stored order.
pub(super) fn read_index(_: &mut Env, index: Vec<u8>) -> Result<Vec<i64>, Throw> {
    let mut fields = Vec::new();
    for record in IndexRecord::read_all(&index) {
        let IndexRecord { offset, length, uncompressed_length, crc, block_id, task_attempt_id } = record?;
        fields.extend([offset, length.into(), uncompressed_length.into(), crc, block_id, task_attempt_id]);
    }
    Ok(fields)
}

pub(super) fn write_index_record(
    _: &mut Env,
    offset: i64,
    length: i32,
    uncompressed_length: i32,
    crc: i64,
    block_id: i64,
    task_attempt_id: i64,
) -> Result<Vec<u8>, Throw> {
    Ok(IndexRecord { offset, length, uncompressed_length, crc, block_id, task_attempt_id }.to_bytes()?.to_vec())
}

pub(super) fn is_stale(_: &mut Env, status: Natural, current: Natural) -> Result<bool, Throw> {
    Ok(StatusVerdict::of(status.0, current.0)? == StatusVerdict::Stale)
}

pub(super) fn new_filter(_: &mut Env, layout: BlockLayout, tasks: Vec<i64>) -> Result<Owned<TaskFilter>, Throw> {
    let tasks = tasks.into_iter().map(natural).collect::<Result<Vec<_>, _>>()?;
    Ok(Owned(TaskFilter::new(layout, &tasks)?))
}

pub(super) fn retain_ids(env: &mut Env, filter: Handle<TaskFilter>, block_ids: Array<i64>) -> Result<i32, Throw> {
    retain(env, block_ids, ITEMS_PER_PIN, |ids| filter.0.retain_ids(ids))
}

pub(super) fn retain_index(env: &mut Env, filter: Handle<TaskFilter>, index: Array<u8>) -> Result<i32, Throw> {
    retain(env, index, ITEMS_PER_PIN * IndexRecord::SIZE, |records| filter.0.retain_index(records))
}

pub(super) fn require_blocks(_: &mut Env, filter: Handle<TaskFilter>, block_ids: Vec<i64>) -> Result<(), Throw> {
    Ok(filter.0.require_blocks(&block_ids)?)
}

pub(super) fn require_block_count(
    _: &mut Env,
    filter: Handle<TaskFilter>,
    block_ids: Vec<i64>,
    expected: i64,
) -> Result<(), Throw> {
    Ok(filter.0.require_block_count(&block_ids, natural(expected)?)?)
}

/// Filters an array in place, `stretch` elements under each pin, and returns how many are kept.
fn retain<T: Element>(
    env: &mut Env,
    array: Array<T>,
    stretch: usize,
    filter: impl Fn(&mut [T]) -> usize,
) -> Result<i32, Throw> {
    let mut kept = 0;
    for start in (0..array.length()).step_by(stretch) {
        // SAFETY: This call has no other pin, and the Java API forbids using the array meanwhile.
        let mut elements = unsafe { env.critical().pin_mut(array) }?;
        let count = filter(&mut elements[start..array.length().min(start + stretch)]);
        elements.copy_within(start..start + count, kept);
        kept += count;
    }
    Ok(kept as i32)
}
