//! Sealing and proving bytes that are all in one buffer.

use std::mem::MaybeUninit;

use shuffle_seal::block::{self, Fault, Place, Trailer};

use super::{SHUFFLE_SEAL_PROOF_NO_TRAILER, SHUFFLE_SEAL_TRAILER_LEN, shuffle_seal_place};
use crate::output::produce;
use crate::pointer::{borrow, out, slice, slice_mut};
use crate::result::{Failure, guard, shuffle_seal_result};

/// A batch's blocks must be in the order of its places, as in Spark's batch fetch.
pub const SHUFFLE_SEAL_IN_ORDER: u32 = 0;
/// A batch's blocks may be in any order, as in a merged chunk of push-based shuffle.
pub const SHUFFLE_SEAL_IN_ANY_ORDER: u32 = 1;

/// Where a block's payload is in a batch.
#[repr(C)]
pub struct shuffle_seal_payload {
    /// The number of bytes in the batch before it.
    pub offset: usize,
    /// Its length, without the trailer.
    pub len: usize,
}

/// The fields of a trailer.
#[repr(C)]
pub struct shuffle_seal_trailer_fields {
    /// The 28 bits that stand for the shuffle and the map: see `shuffle_seal_trailer_map_tag`.
    pub map_tag: u32,
    /// The low 24 bits of the partition.
    pub partition: u32,
    /// The number of bytes that the block has before its trailer.
    pub payload_len: u64,
    /// The CRC-32C of the payload and of the trailer's first 12 bytes.
    pub crc: u32,
}

/// Seals one block: stores at `trailer` the `SHUFFLE_SEAL_TRAILER_LEN` bytes that must follow the payload. `trailer`
/// may be `payload + len`. A payload of 2^40 bytes or more is `SHUFFLE_SEAL_INVALID_ARGUMENT`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shuffle_seal_trailer_make(
    place: *const shuffle_seal_place,
    payload: *const u8,
    len: usize,
    trailer: *mut u8,
) -> shuffle_seal_result {
    guard(|| {
        let trailer = trailer.cast::<[u8; SHUFFLE_SEAL_TRAILER_LEN]>();
        // SAFETY: the header's pointer contract.
        let (&place, payload, trailer) =
            unsafe { (borrow("place", place)?, slice("payload", payload, len)?, out("trailer", trailer)?) };
        trailer.write(block::seal(place.into(), payload)?);
        Ok(())
    })
}

/// Seals `count` blocks in place. In `batch`, each payload is followed by a gap of `SHUFFLE_SEAL_TRAILER_LEN` bytes of
/// any value, which gets its trailer. The payloads and gaps must add up to `len`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shuffle_seal_trailer_make_batch(
    places: *const shuffle_seal_place,
    payload_lens: *const usize,
    count: usize,
    batch: *mut u8,
    len: usize,
) -> shuffle_seal_result {
    guard(|| {
        // SAFETY: the header's pointer contract. The gaps are written, and never read.
        let (places, lens, batch) = unsafe {
            (
                slice("places", places, count)?,
                slice("payload_lens", payload_lens, count)?,
                slice_mut("batch", batch, len)?,
            )
        };
        let blocks: Vec<_> = places.iter().zip(lens).map(|(&place, &len)| (place.into(), len)).collect();
        Ok(block::seal_batch(&blocks, batch)?)
    })
}

/// Proves that these bytes are the block that was sealed for `place`. Gives `SHUFFLE_SEAL_OK`, and then all but the
/// last `SHUFFLE_SEAL_TRAILER_LEN` bytes are the payload, or one of `SHUFFLE_SEAL_PROOF_*`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shuffle_seal_trailer_prove(
    place: *const shuffle_seal_place,
    block: *const u8,
    len: usize,
) -> shuffle_seal_result {
    guard(|| {
        // SAFETY: the header's pointer contract.
        let (&place, bytes) = unsafe { (borrow("place", place)?, slice("block", block, len)?) };
        block::prove(place.into(), bytes)?;
        Ok(())
    })
}

/// Proves that `batch` is the sealed blocks of `count` places, back to back. Leave out the places of empty blocks,
/// which have no trailer. `order` is `SHUFFLE_SEAL_IN_ORDER` or `SHUFFLE_SEAL_IN_ANY_ORDER`.
///
/// Gives `SHUFFLE_SEAL_OK`, or one of `SHUFFLE_SEAL_PROOF_*` for the first fault on the way back from the batch's end.
/// Unless `payloads` is null, it has room for `count` elements, and `payloads[i]` gets the payload of `places[i]`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shuffle_seal_trailer_prove_batch(
    order: u32,
    places: *const shuffle_seal_place,
    count: usize,
    batch: *const u8,
    len: usize,
    payloads: *mut shuffle_seal_payload,
) -> shuffle_seal_result {
    guard(|| {
        let (payloads, room) = (payloads.cast::<MaybeUninit<_>>(), if payloads.is_null() { 0 } else { count });
        // SAFETY: the header's pointer contract.
        let (places, batch, payloads) = unsafe {
            (slice("places", places, count)?, slice("batch", batch, len)?, slice_mut("payloads", payloads, room)?)
        };
        let places: Vec<_> = places.iter().copied().map(Place::from).collect();
        let ranges = match order {
            SHUFFLE_SEAL_IN_ORDER => block::prove_in_order(&places, batch)?,
            SHUFFLE_SEAL_IN_ANY_ORDER => block::prove_in_any_order(&places, batch)?,
            _ => {
                return Err(Failure::invalid_argument(format_args!(
                    "unknown order {order}: expected SHUFFLE_SEAL_IN_ORDER or SHUFFLE_SEAL_IN_ANY_ORDER"
                )));
            }
        };
        for (slot, range) in payloads.iter_mut().zip(ranges) {
            slot.write(shuffle_seal_payload { offset: range.start, len: range.len() });
        }
        Ok(())
    })
}

/// Reads the trailer that these bytes end in, and proves nothing. Without one, gives `SHUFFLE_SEAL_PROOF_NO_TRAILER`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shuffle_seal_trailer_read(
    bytes: *const u8,
    len: usize,
    out: *mut shuffle_seal_trailer_fields,
) -> shuffle_seal_result {
    // SAFETY: the header's pointer contract.
    unsafe {
        produce(out, || {
            let Trailer { map_tag, partition, payload_len, crc, .. } = Trailer::read(slice("bytes", bytes, len)?)
                .ok_or_else(|| Failure::new(SHUFFLE_SEAL_PROOF_NO_TRAILER, Fault::NoTrailer))?;
            Ok(shuffle_seal_trailer_fields { map_tag, partition, payload_len, crc })
        })
    }
}

/// Stores the tag that this map's trailers have in `out`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shuffle_seal_trailer_map_tag(
    shuffle_id: i32,
    map_id: i64,
    out: *mut u32,
) -> shuffle_seal_result {
    // SAFETY: the header's pointer contract.
    unsafe { produce(out, || Ok(Place::new(shuffle_id, map_id, 0).map_tag())) }
}
