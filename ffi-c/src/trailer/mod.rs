//! Sealed blocks: the types and result codes that calls on one buffer and on pieces share.

pub mod buffer;
pub mod pieces;

use shuffle_seal::block::{self, Fault, Place, ProofError};

use crate::result::{Failure, SHUFFLE_SEAL_INTERNAL_ERROR, shuffle_seal_result};

/// The number of bytes that sealing adds to the end of a block.
pub const SHUFFLE_SEAL_TRAILER_LEN: usize = 16;
// cbindgen needs the literal.
const _: () = assert!(SHUFFLE_SEAL_TRAILER_LEN == block::TRAILER_LEN);

/// Damage: the block has fewer than 16 bytes, or does not end in a trailer of a known version.
pub const SHUFFLE_SEAL_PROOF_NO_TRAILER: shuffle_seal_result = 64;
/// Damage: the block is not as long as it was when it was sealed.
pub const SHUFFLE_SEAL_PROOF_WRONG_LENGTH: shuffle_seal_result = 65;
/// Damage: the block does not match its trailer's CRC.
pub const SHUFFLE_SEAL_PROOF_DAMAGED: shuffle_seal_result = 66;
/// Misplacement: the block is intact, but another map, attempt or shuffle wrote it.
pub const SHUFFLE_SEAL_PROOF_OTHER_MAP: shuffle_seal_result = 67;
/// Misplacement: the block is intact and of the right map, but was written for another partition.
pub const SHUFFLE_SEAL_PROOF_OTHER_PARTITION: shuffle_seal_result = 68;
/// Misplacement: the batch holds a block twice, or goes on after every place has its block.
pub const SHUFFLE_SEAL_PROOF_EXTRA_BLOCK: shuffle_seal_result = 69;
/// Misplacement: the batch has no block for one of the places.
pub const SHUFFLE_SEAL_PROOF_MISSING_BLOCK: shuffle_seal_result = 70;

/// Where a block belongs.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct shuffle_seal_place {
    /// The shuffle that the block is part of.
    pub shuffle_id: i32,
    /// The map that wrote the block. In Spark, this is the id of the task attempt.
    pub map_id: i64,
    /// The partition that the block was written for.
    pub partition: i32,
}

impl From<shuffle_seal_place> for Place {
    fn from(place: shuffle_seal_place) -> Self {
        Self::new(place.shuffle_id, place.map_id, place.partition)
    }
}

impl From<ProofError> for Failure {
    fn from(error: ProofError) -> Self {
        let code = match error.fault {
            Fault::NoTrailer => SHUFFLE_SEAL_PROOF_NO_TRAILER,
            Fault::WrongLength => SHUFFLE_SEAL_PROOF_WRONG_LENGTH,
            Fault::Damaged => SHUFFLE_SEAL_PROOF_DAMAGED,
            Fault::OtherMap => SHUFFLE_SEAL_PROOF_OTHER_MAP,
            Fault::OtherPartition => SHUFFLE_SEAL_PROOF_OTHER_PARTITION,
            Fault::ExtraBlock => SHUFFLE_SEAL_PROOF_EXTRA_BLOCK,
            Fault::MissingBlock => SHUFFLE_SEAL_PROOF_MISSING_BLOCK,
            _ => SHUFFLE_SEAL_INTERNAL_ERROR,
        };
        Self::new(code, error)
    }
}
