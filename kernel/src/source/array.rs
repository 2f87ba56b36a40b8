//! The three sources that have one entry per partition.

use super::{Cursor, within_limit};
use crate::backend::Isa;
use crate::masks::{BLOCK, BLOCK_MASKS, Sink};
use crate::{Error, IndexError};

/// The partitions in one step.
const STEP: usize = 1 << 20;

pub(super) trait Array: Copy {
    fn partitions(self) -> usize;

    /// The mask of the 64 partitions from `first`, or `None` if their entries are malformed.
    fn mask(self, isa: impl Isa, first: usize) -> Option<u64>;

    /// Whether one partition has data.
    fn has_data(self, partition: usize) -> Result<bool, Error>;
}

#[inline(always)]
pub(super) fn step(isa: impl Isa, array: impl Array, cursor: &mut Cursor, sink: &mut impl Sink) -> Result<bool, Error> {
    let partitions = within_limit(array.partitions())?;
    let end = partitions.min(cursor.partition + STEP);
    let mut masks = [0; BLOCK_MASKS];
    while cursor.partition < end {
        let first = cursor.partition;
        let count = BLOCK.min(end - first);
        for (i, mask) in masks[..count.div_ceil(64)].iter_mut().enumerate() {
            *mask = mask_at(isa, array, first + 64 * i)?;
        }
        sink.block(first, &masks[..count.div_ceil(64)]);
        cursor.partition += count;
    }
    Ok(end == partitions)
}

/// The mask from `first`, which may be the last and partial one.
#[inline(always)]
fn mask_at(isa: impl Isa, array: impl Array, first: usize) -> Result<u64, Error> {
    // A partial mask is cut from the last 64 entries, so that nothing is read past the end.
    if let Some(last) = array.partitions().checked_sub(64)
        && let Some(mask) = array.mask(isa, first.min(last))
    {
        return Ok(mask >> (first - first.min(last)));
    }
    entry_by_entry(array, first)
}

/// Serves arrays that are shorter than a mask, and names the entry in a malformed one.
#[cold]
fn entry_by_entry(array: impl Array, first: usize) -> Result<u64, Error> {
    let mut partitions = first..array.partitions().min(first + 64);
    partitions.try_fold(0, |mask, partition| Ok(mask | u64::from(array.has_data(partition)?) << (partition - first)))
}

#[derive(Clone, Copy)]
pub(super) struct Lengths<'a>(pub &'a [i64]);

impl Array for Lengths<'_> {
    fn partitions(self) -> usize {
        self.0.len()
    }

    #[inline(always)]
    fn mask(self, isa: impl Isa, first: usize) -> Option<u64> {
        Some(isa.lengths_mask(self.0[first..].first_chunk()?))
    }

    fn has_data(self, partition: usize) -> Result<bool, Error> {
        Ok(self.0[partition] != 0)
    }
}

#[derive(Clone, Copy)]
pub(super) struct Sizes<'a>(pub &'a [u8]);

impl Array for Sizes<'_> {
    fn partitions(self) -> usize {
        self.0.len()
    }

    #[inline(always)]
    fn mask(self, isa: impl Isa, first: usize) -> Option<u64> {
        Some(isa.sizes_mask(self.0[first..].first_chunk()?))
    }

    fn has_data(self, partition: usize) -> Result<bool, Error> {
        Ok(self.0[partition] != 0)
    }
}

/// The offsets of an index file: at least one, and the first is 0.
#[derive(Clone, Copy)]
pub(super) struct Offsets<'a>(&'a [[u8; 8]]);

impl<'a> Offsets<'a> {
    #[inline]
    pub(super) fn parse(file: &'a [u8]) -> Result<Self, IndexError> {
        match file.as_chunks() {
            (_, [_, ..]) => Err(IndexError::Ragged(file.len())),
            ([], _) => Err(IndexError::Empty),
            (&[start, ..], _) if start != [0; 8] => Err(IndexError::NonZeroStart(i64::from_be_bytes(start))),
            (offsets, _) => Ok(Self(offsets)),
        }
    }
}

impl Array for Offsets<'_> {
    fn partitions(self) -> usize {
        self.0.len() - 1
    }

    #[inline(always)]
    fn mask(self, isa: impl Isa, first: usize) -> Option<u64> {
        isa.offsets_mask(self.0[first..].first_chunk()?)
    }

    fn has_data(self, partition: usize) -> Result<bool, Error> {
        let entry = partition + 1;
        let (previous, offset) = (i64::from_be_bytes(self.0[partition]), i64::from_be_bytes(self.0[entry]));
        if offset < previous {
            return Err(IndexError::Decreasing { entry, offset, previous }.into());
        }
        Ok(offset != previous)
    }
}
