//! Stamps on map statuses.

use std::ffi::c_void;

use shuffle_seal::stamp::{self, Status, Verdict};
use shuffle_seal::{Algorithm, Source};

use crate::pointer::{borrow, out, slice};
use crate::result::{Failure, guard, shuffle_seal_result};

/// The status is intact, but not of the expected epoch. That is routine: rerun this map alone.
pub const SHUFFLE_SEAL_STALE_STAMP: shuffle_seal_result = 16;
/// There is no stamp: the mapper made none, or it was wiped.
pub const SHUFFLE_SEAL_NO_STAMP: shuffle_seal_result = 17;
/// The stamp is unreadable, or contradicts a status that its own seal vouches for.
pub const SHUFFLE_SEAL_DAMAGED_STAMP: shuffle_seal_result = 18;
/// The status's set of non-empty blocks has changed, or can no longer be read.
pub const SHUFFLE_SEAL_DAMAGED_BLOCKS: shuffle_seal_result = 19;
/// The same blocks are marked non-empty, but something else under the seal has changed.
pub const SHUFFLE_SEAL_DAMAGED_FIELDS: shuffle_seal_result = 20;

/// A status's `sizes` are one `int64_t` length for each partition.
pub const SHUFFLE_SEAL_SHAPE_LENGTHS: u32 = 0;
/// A status's `sizes` are one byte for each partition.
pub const SHUFFLE_SEAL_SHAPE_COMPRESSED_SIZES: u32 = 1;
/// A status's `sizes` are a serialized Roaring bitmap of the empty partitions.
pub const SHUFFLE_SEAL_SHAPE_EMPTY_BLOCKS: u32 = 2;
/// A status's `sizes` are the bytes of an .index file.
pub const SHUFFLE_SEAL_SHAPE_INDEX: u32 = 3;

/// Everything about one map's status that a stamp seals.
#[repr(C)]
pub struct shuffle_seal_status {
    /// The shuffle that the map belongs to.
    pub shuffle_id: i32,
    /// The map task's partition id.
    pub map_index: i32,
    /// The id that the map's blocks are fetched by.
    pub map_id: i64,
    /// One of `SHUFFLE_SEAL_SHAPE_*`. Verify a status in the shape that was stamped.
    pub shape: u32,
    /// The sizes, as the status stores them.
    pub sizes: *const c_void,
    /// The number of lengths at `sizes`, or for the other shapes of bytes.
    pub sizes_count: usize,
    /// The number of partitions. Only `SHUFFLE_SEAL_SHAPE_EMPTY_BLOCKS` needs it.
    pub partitions: usize,
    /// Whatever else decides what a reader fetches.
    pub extra: *const u8,
    /// The number of bytes at `extra`.
    pub extra_len: usize,
}

/// A new stamp. Send its first `len` bytes with the status.
#[repr(C)]
pub struct shuffle_seal_stamp {
    /// The stamp, and then zeros.
    pub bytes: [u8; 32],
    /// 9, or 13 with an epoch.
    pub len: usize,
}

/// Stamps a status, on the mapper. `lengths` are the true lengths of what the map wrote, and `epoch` may be null for a
/// stamp without one. Gives `SHUFFLE_SEAL_MISMATCH` if the status already disagrees with the lengths.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shuffle_seal_stamp_make(
    algorithm: u32,
    lengths: *const i64,
    count: usize,
    status: *const shuffle_seal_status,
    epoch: *const u32,
    stamp: *mut shuffle_seal_stamp,
) -> shuffle_seal_result {
    guard(|| {
        // SAFETY: the header's pointer contract.
        let (lengths, status, epoch, stamp) =
            unsafe { (slice("lengths", lengths, count)?, view(status)?, optional(epoch)?, out("stamp", stamp)?) };
        let made = stamp::make(lengths, &status, Algorithm::from_id(algorithm)?, epoch)?;
        stamp.write(shuffle_seal_stamp { bytes: [0; 32], len: made.len() }).bytes[..made.len()].copy_from_slice(&made);
        Ok(())
    })
}

/// Checks a status against its stamp. The stamp must carry `*epoch`, unless that is null. Gives `SHUFFLE_SEAL_OK`, or
/// what was found: `SHUFFLE_SEAL_STALE_STAMP`, `SHUFFLE_SEAL_NO_STAMP` or one of `SHUFFLE_SEAL_DAMAGED_*`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shuffle_seal_stamp_verify(
    stamp: *const u8,
    len: usize,
    status: *const shuffle_seal_status,
    epoch: *const u32,
) -> shuffle_seal_result {
    guard(|| {
        // SAFETY: the header's pointer contract.
        let (stamp, status, epoch) = unsafe { (slice("stamp", stamp, len)?, view(status)?, optional(epoch)?) };
        let verdict = stamp::verify(stamp, &status, epoch)?;
        let code = match verdict {
            Verdict::Intact => return Ok(()),
            Verdict::Stale => SHUFFLE_SEAL_STALE_STAMP,
            Verdict::NoStamp => SHUFFLE_SEAL_NO_STAMP,
            Verdict::DamagedStamp => SHUFFLE_SEAL_DAMAGED_STAMP,
            Verdict::DamagedBlocks => SHUFFLE_SEAL_DAMAGED_BLOCKS,
            _ => SHUFFLE_SEAL_DAMAGED_FIELDS,
        };
        Err(Failure::new(code, verdict))
    })
}

/// Reads whether a stamp has a readable epoch, and which, or else 0. Only `shuffle_seal_stamp_verify` proves it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shuffle_seal_stamp_epoch(
    stamp: *const u8,
    len: usize,
    present: *mut bool,
    epoch: *mut u32,
) -> shuffle_seal_result {
    guard(|| {
        // SAFETY: the header's pointer contract.
        let (stamp, present, epoch) =
            unsafe { (slice("stamp", stamp, len)?, out("present", present)?, out("epoch", epoch)?) };
        let found = stamp::epoch_of(stamp);
        present.write(found.is_some());
        epoch.write(found.unwrap_or(0));
        Ok(())
    })
}

/// # Safety
/// `status`, and the pointers in it, keep the header's pointer contract throughout `'a`.
unsafe fn view<'a>(status: *const shuffle_seal_status) -> Result<Status<'a>, Failure> {
    // SAFETY: this function's contract, by which `shape` also tells what `sizes` points to.
    unsafe {
        let status = borrow("status", status)?;
        let bytes = || slice("status->sizes", status.sizes.cast(), status.sizes_count);
        let sizes = match status.shape {
            SHUFFLE_SEAL_SHAPE_LENGTHS => {
                Source::Lengths(slice("status->sizes", status.sizes.cast(), status.sizes_count)?)
            }
            SHUFFLE_SEAL_SHAPE_COMPRESSED_SIZES => Source::CompressedSizes(bytes()?),
            SHUFFLE_SEAL_SHAPE_EMPTY_BLOCKS => Source::EmptyBlocks { roaring: bytes()?, partitions: status.partitions },
            SHUFFLE_SEAL_SHAPE_INDEX => Source::Index(bytes()?),
            other => {
                return Err(Failure::invalid_argument(format_args!(
                    "unknown shape {other}: expected one of SHUFFLE_SEAL_SHAPE_*"
                )));
            }
        };
        let extra = slice("status->extra", status.extra, status.extra_len)?;
        Ok(Status::new(status.shuffle_id, status.map_index, status.map_id, sizes).with_extra(extra))
    }
}

/// # Safety
/// `epoch` is null, or keeps the header's pointer contract.
unsafe fn optional(epoch: *const u32) -> Result<Option<u32>, Failure> {
    // SAFETY: this function's contract.
    (!epoch.is_null()).then(|| unsafe { borrow("epoch", epoch) }.copied()).transpose()
}
