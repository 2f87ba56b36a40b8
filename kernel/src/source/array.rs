//! The three sources that have one entry per partition.

use super::{Cursor, within_limit};
use crate::backend::Isa;
use crate::masks::{BLOCK, Sink};
use crate::{Error, IndexError};

/// The partitions in one step.
const STEP: usize = 1 << 20;

pub(super) trait Array: Copy {
    fn partitions(self) -> usize;

    /// The mask of the 64 partitions from `first`, or `None` if their entries are malformed.
    fn mask(self, isa: impl Isa, first: usize) -> Option<u64>;

    /// Whether one partition has data.
    fn has_data(self, partition: usize) -> Result<bool, IndexError>;
}

#[inline(always)]
pub(super) fn step(isa: impl Isa, array: impl Array, cursor: &mut Cursor, sink: &mut impl Sink) -> Result<bool, Error> {
    let partitions = within_limit(array.partitions())?;
    let (mut at, end) = (cursor.partition, partitions.min(cursor.partition + STEP));
    // Most map outputs have no empty partition at all, and a full range costs a sink next to nothing. Looking for one
    // costs mispredicted branches, so it is only done at the start and after a full block.
    let mut expect_full = true;
    while at < end {
        let full_end = if expect_full { full_until(isa, array, at, end) } else { at };
        let block_start = if full_end == end { end } else { full_end / BLOCK * BLOCK };
        if at < block_start {
            sink.full(at..block_start);
            at = block_start;
        }
        if at < end {
            let block_end = end.min(at + BLOCK);
            let mut masks = Masks { isa, array, at, full_end, end: block_end, all: u64::MAX, fault: None };
            sink.stream(at, &mut masks);
            if let Some(fault) = masks.fault {
                return Err(fault.into());
            }
            (at, expect_full) = (block_end, masks.all == u64::MAX);
        }
    }
    cursor.partition = at;
    Ok(end == partitions)
}

/// Where the full masks from `at` end.
#[inline(always)]
fn full_until(isa: impl Isa, array: impl Array, mut at: usize, end: usize) -> usize {
    while at + 64 <= end {
        if array.mask(isa, at) != Some(u64::MAX) {
            return at;
        }
        at += 64;
    }
    if at == end || last_mask(isa, array) == Some((1 << (end - at)) - 1) { end } else { at }
}

/// The masks of one block. They stop short at malformed entries.
struct Masks<I, A> {
    isa: I,
    array: A,
    at: usize,
    /// The partitions below this are known to have data, and are not read again.
    full_end: usize,
    end: usize,
    /// The bits that every mask so far had.
    all: u64,
    fault: Option<IndexError>,
}

impl<I: Isa, A: Array> Iterator for &mut Masks<I, A> {
    type Item = u64;

    #[inline(always)]
    fn next(&mut self) -> Option<u64> {
        let mask = if self.at < self.full_end {
            Some(u64::MAX)
        } else if self.at + 64 <= self.end {
            self.array.mask(self.isa, self.at)
        } else if self.at < self.end {
            last_mask(self.isa, self.array)
        } else {
            return None;
        };
        let mask = match mask {
            Some(mask) => mask,
            None => entry_by_entry(self.array, self.at).map_err(|fault| self.fault = Some(fault)).ok()?,
        };
        self.at += 64;
        self.all &= mask;
        Some(mask)
    }
}

/// The partial mask at the end of the array. It is cut from the last 64 entries, so that nothing is read past them.
#[inline(always)]
fn last_mask(isa: impl Isa, array: impl Array) -> Option<u64> {
    let first = array.partitions().checked_sub(64)?;
    Some(array.mask(isa, first)? >> (first.wrapping_neg() % 64))
}

/// Serves an array that is shorter than a mask, and names the entry in a malformed one.
#[cold]
fn entry_by_entry(array: impl Array, first: usize) -> Result<u64, IndexError> {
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

    fn has_data(self, partition: usize) -> Result<bool, IndexError> {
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

    fn has_data(self, partition: usize) -> Result<bool, IndexError> {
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

    fn has_data(self, partition: usize) -> Result<bool, IndexError> {
        let entry = partition + 1;
        let (previous, offset) = (i64::from_be_bytes(self.0[partition]), i64::from_be_bytes(self.0[entry]));
        if offset < previous {
            return Err(IndexError::Decreasing { entry, offset, previous });
        }
        Ok(offset != previous)
    }
}
