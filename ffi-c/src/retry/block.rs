//! Block ids, index records and bitmaps.

use std::mem::MaybeUninit;

use shuffle_seal_retry::{BlockLayout, BlockParts, IndexRecord, bitmap};

use super::{SHUFFLE_SEAL_TOO_LARGE, produce, shuffle_seal_bytes};
use crate::pointer;
use crate::result::{Failure, guard, shuffle_seal_result};

/// The widths of a block id's fields, from high to low: 1 to 31 bits each, and 63 in all. Uniffle's default is
/// `{18, 24, 21}`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct shuffle_seal_block_layout {
    /// For the sequence number.
    pub sequence_bits: u8,
    /// For the partition.
    pub partition_bits: u8,
    /// For the task attempt id.
    pub task_bits: u8,
}

impl shuffle_seal_block_layout {
    pub(super) fn checked(self) -> Result<BlockLayout, Failure> {
        Ok(BlockLayout::new(self.sequence_bits.into(), self.partition_bits.into(), self.task_bits.into())?)
    }
}

impl From<BlockLayout> for shuffle_seal_block_layout {
    fn from(layout: BlockLayout) -> Self {
        Self {
            sequence_bits: layout.sequence_bits(),
            partition_bits: layout.partition_bits(),
            task_bits: layout.task_bits(),
        }
    }
}

/// The fields of a block id.
#[repr(C)]
pub struct shuffle_seal_block_parts {
    /// Counts the blocks that one task wrote to one partition.
    pub sequence: u32,
    /// The reduce partition.
    pub partition: u32,
    /// The task attempt id.
    pub task: u32,
}

/// The layout that Uniffle derives from spark.rss.blockId.maxPartitions, spark.task.maxFailures and spark.speculation.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shuffle_seal_block_layout_for(
    max_partitions: u32,
    max_failures: u32,
    speculation: bool,
    out: *mut shuffle_seal_block_layout,
) -> shuffle_seal_result {
    // SAFETY: the header's pointer contract.
    unsafe { produce(out, || Ok(BlockLayout::for_spark(max_partitions, max_failures, speculation)?.into())) }
}

/// Packs a block id. A value that does not fit its field is `SHUFFLE_SEAL_ID_OVERFLOW`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shuffle_seal_block_id(
    layout: shuffle_seal_block_layout,
    sequence: u64,
    partition: u64,
    task: u64,
    out: *mut i64,
) -> shuffle_seal_result {
    // SAFETY: the header's pointer contract.
    unsafe { produce(out, || Ok(layout.checked()?.block_id(sequence, partition, task)?)) }
}

/// Unpacks a block id, which is never negative.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shuffle_seal_block_split(
    layout: shuffle_seal_block_layout,
    block_id: i64,
    out: *mut shuffle_seal_block_parts,
) -> shuffle_seal_result {
    let body = || {
        let BlockParts { sequence, partition, task } = layout.checked()?.split(block_id)?;
        Ok(shuffle_seal_block_parts { sequence, partition, task })
    };
    // SAFETY: the header's pointer contract.
    unsafe { produce(out, body) }
}

/// Uniffle's own task attempt id: the map index, followed by the attempt number. It repeats across stage attempts, so
/// it cannot be used with stage retry.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shuffle_seal_map_attempt_task_id(
    layout: shuffle_seal_block_layout,
    map_index: u32,
    attempt_number: u32,
    max_failures: u32,
    speculation: bool,
    out: *mut u64,
) -> shuffle_seal_result {
    let body =
        || Ok(layout.checked()?.map_attempt_task_id(map_index, attempt_number, max_failures, speculation)?.into());
    // SAFETY: the header's pointer contract.
    unsafe { produce(out, body) }
}

/// The size of a record in a Uniffle index file, in bytes.
pub const SHUFFLE_SEAL_INDEX_RECORD_SIZE: usize = 40;
const _: () = assert!(SHUFFLE_SEAL_INDEX_RECORD_SIZE == IndexRecord::SIZE);

/// One record of a Uniffle index file, which says where a block lies in the data file beside it.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct shuffle_seal_index_record {
    /// Where the block starts in the data file.
    pub offset: i64,
    /// The block's stored length.
    pub length: i32,
    /// The block's length before compression.
    pub uncompressed_length: i32,
    /// The checksum of the stored bytes.
    pub crc: i64,
    /// The block id.
    pub block_id: i64,
    /// The id of the task attempt that wrote the block.
    pub task_attempt_id: i64,
}

/// Reads a Uniffle index file into `records`, which has room for `len / SHUFFLE_SEAL_INDEX_RECORD_SIZE` of them. Part
/// of a record at the end is left out. A negative offset, length or id is `SHUFFLE_SEAL_MALFORMED`, except task
/// attempt id -1, which marks a block that a server made by merging others.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shuffle_seal_index_records_read(
    index: *const u8,
    len: usize,
    records: *mut shuffle_seal_index_record,
) -> shuffle_seal_result {
    guard(|| {
        // SAFETY: the header's pointer contract.
        let index = unsafe { pointer::slice("index", index, len) }?;
        // SAFETY: the same, with the length given above.
        let slots =
            unsafe { pointer::slice_mut("records", records.cast::<MaybeUninit<_>>(), len / IndexRecord::SIZE) }?;
        IndexRecord::read_all(index).try_for_each(|record| record.map(drop))?;
        for (slot, record) in slots.iter_mut().zip(IndexRecord::read_all(index)) {
            let IndexRecord { offset, length, uncompressed_length, crc, block_id, task_attempt_id } = record?;
            slot.write(shuffle_seal_index_record {
                offset,
                length,
                uncompressed_length,
                crc,
                block_id,
                task_attempt_id,
            });
        }
        Ok(())
    })
}

/// Writes a record's stored form to `out`, which has room for `SHUFFLE_SEAL_INDEX_RECORD_SIZE` bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shuffle_seal_index_record_write(
    record: *const shuffle_seal_index_record,
    out: *mut u8,
) -> shuffle_seal_result {
    // SAFETY: the header's pointer contract, with the length given above.
    unsafe {
        produce(out.cast(), || {
            let shuffle_seal_index_record { offset, length, uncompressed_length, crc, block_id, task_attempt_id } =
                *pointer::borrow("record", record)?;
            Ok(IndexRecord { offset, length, uncompressed_length, crc, block_id, task_attempt_id }.to_bytes()?)
        })
    }
}

/// Serializes block ids, given in any order, as Uniffle does: in the legacy form of Java's Roaring64NavigableMap.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shuffle_seal_bitmap_write(
    block_ids: *const i64,
    count: usize,
    out: *mut shuffle_seal_bytes,
) -> shuffle_seal_result {
    // SAFETY: the header's pointer contract.
    unsafe { produce(out, || Ok(bitmap::write(pointer::slice("block_ids", block_ids, count)?)?.into())) }
}

/// Counts the block ids of a serialized bitmap. A few bytes can stand for billions: look before allocating.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shuffle_seal_bitmap_count(
    bitmap: *const u8,
    len: usize,
    out: *mut usize,
) -> shuffle_seal_result {
    // SAFETY: the header's pointer contract.
    unsafe {
        produce(out, || {
            let count = bitmap::count(pointer::slice("bitmap", bitmap, len)?)?;
            let too_large =
                |_| Failure::new(SHUFFLE_SEAL_TOO_LARGE, format_args!("the bitmap holds {count} block ids"));
            count.try_into().map_err(too_large)
        })
    }
}

/// Reads a serialized bitmap into `block_ids`, ascending, and stores their number in `out`. More than `capacity` of
/// them is `SHUFFLE_SEAL_TOO_LARGE`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shuffle_seal_bitmap_read(
    bitmap: *const u8,
    len: usize,
    block_ids: *mut i64,
    capacity: usize,
    out: *mut usize,
) -> shuffle_seal_result {
    // SAFETY: the header's pointer contract.
    unsafe {
        produce(out, || {
            let slots = pointer::slice_mut("block_ids", block_ids.cast::<MaybeUninit<i64>>(), capacity)?;
            let ids = bitmap::read(pointer::slice("bitmap", bitmap, len)?, capacity)?;
            for (slot, &id) in slots.iter_mut().zip(&ids) {
                slot.write(id);
            }
            Ok(ids.len())
        })
    }
}
