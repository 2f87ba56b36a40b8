//! What a failed proof reports.

use std::fmt;

use super::{Place, Trailer};

/// What is wrong with a block or a batch. After the first three, the bytes are not what any map wrote. After the
/// others, the bytes that were checked are intact, but are not the blocks that were asked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Fault {
    /// The block has fewer than 16 bytes, or its last 16 do not start with the mark of version 1.
    NoTrailer,
    /// The block does not have the length that it should.
    WrongLength,
    /// The CRC does not match.
    Damaged,
    /// The block is intact, but another map, attempt or shuffle wrote it.
    OtherMap,
    /// The block is intact and of the right map, but was written for another partition.
    OtherPartition,
    /// The batch holds a block twice, or goes on after every place has its block.
    ExtraBlock,
    /// The batch has no block for one of the places.
    MissingBlock,
}

impl fmt::Display for Fault {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::NoTrailer => "the block does not end in a trailer",
            Self::WrongLength => "the block is not as long as it was when it was sealed",
            Self::Damaged => "the block does not match its trailer's CRC",
            Self::OtherMap => "the block is intact, but of another map",
            Self::OtherPartition => "the block is intact, but of another partition",
            Self::ExtraBlock => "the batch holds more than was asked for",
            Self::MissingBlock => "the batch lacks a block",
        })
    }
}

/// A failed proof: the fault, where it is, and what was found and expected there.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ProofError {
    /// What is wrong.
    pub fault: Fault,
    /// How far into the bytes the proof was. For a block that is at fault, this is where it ends.
    pub offset: u64,
    /// The trailer that ends there, if one was read. The CRC vouches for it only if the block is intact.
    pub found: Option<Trailer>,
    /// The place whose block was due, if the proof could tell.
    pub expected: Option<Place>,
}

impl ProofError {
    pub(super) fn new(fault: Fault, offset: u64, found: Option<Trailer>, expected: Option<Place>) -> Self {
        Self { fault, offset, found, expected }
    }
}

impl fmt::Display for ProofError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}, at byte {}", self.fault, self.offset)?;
        if let Some(Trailer { map_tag, partition, payload_len, .. }) = self.found {
            write!(formatter, "; found map tag {map_tag:07x}, partition {partition} and payload length {payload_len}")?;
        }
        if let Some(place) = self.expected {
            write!(formatter, "; expected {place}, whose map tag is {:07x}", place.map_tag())?;
        }
        Ok(())
    }
}

impl std::error::Error for ProofError {}
