//! Sources turn their input into masks. They know no algorithm.

mod array;
mod container;
mod crowded_runs;
mod empty_blocks;
mod roaring;

use crate::backend::Isa;
use crate::masks::{GROUP, Short, Sink};
use crate::{Error, MAX_PARTITIONS};

/// The four shapes in which a map output says which of its partitions hold data.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Source<'a> {
    /// The mapper's partition lengths. A partition is empty if its length is 0.
    Lengths(&'a [i64]),
    /// The size bytes of a `CompressedMapStatus`. A partition is empty if its byte is 0.
    CompressedSizes(&'a [u8]),
    /// The empty blocks of a `HighlyCompressedMapStatus`.
    EmptyBlocks {
        /// Exactly one 32-bit Roaring bitmap in the portable format, holding the empty partitions.
        roaring: &'a [u8],
        /// The number of partitions. Values of the bitmap at or past it are ignored.
        partitions: usize,
    },
    /// The bytes of an `.index` file: big-endian `i64` offsets that start at 0 and never decrease, one more than there
    /// are partitions. A partition is empty if it ends where it starts.
    Index(&'a [u8]),
}

/// How far a source has been read. It holds no pointer, so the input may move between steps.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Cursor {
    /// The first partition that the sink has not heard of.
    partition: usize,
    container: roaring::Position,
}

impl Source<'_> {
    /// Whether it is an array of at most one group.
    #[inline(always)]
    pub(crate) fn is_short(&self) -> bool {
        match *self {
            Self::Lengths(lengths) => lengths.len() <= GROUP,
            Self::CompressedSizes(sizes) => sizes.len() <= GROUP,
            Self::Index(file) => file.len() <= 8 * (GROUP + 1),
            Self::EmptyBlocks { .. } => false,
        }
    }

    /// All its masks, if it [is short](Self::is_short) and well-formed.
    #[inline(always)]
    pub(crate) fn short(&self, isa: impl Isa) -> Option<Short> {
        match *self {
            Self::Lengths(lengths) => array::short(isa, lengths),
            Self::CompressedSizes(sizes) => array::short(isa, sizes),
            Self::Index(file) => array::short(isa, array::offsets(file).ok()?),
            Self::EmptyBlocks { .. } => None,
        }
    }

    /// Passes a bounded part of the source to the sink, and returns whether that was the last part.
    #[inline(always)]
    pub(crate) fn step(&self, isa: impl Isa, cursor: &mut Cursor, sink: &mut impl Sink) -> Result<bool, Error> {
        match *self {
            Self::Lengths(lengths) => array::step(isa, lengths, cursor, sink),
            Self::CompressedSizes(sizes) => array::step(isa, sizes, cursor, sink),
            Self::Index(file) => array::step(isa, array::offsets(file)?, cursor, sink),
            Self::EmptyBlocks { roaring, partitions } => empty_blocks::step(isa, roaring, partitions, cursor, sink),
        }
    }
}

#[inline(always)]
fn within_limit(partitions: usize) -> Result<usize, Error> {
    if partitions <= MAX_PARTITIONS { Ok(partitions) } else { Err(Error::TooManyPartitions(partitions)) }
}
