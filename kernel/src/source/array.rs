//! The three sources that have one entry per partition.

use super::{Cursor, within_limit};
use crate::backend::Isa;
use crate::masks::{BLOCK, GROUP, Masks, Sink};
use crate::{Error, IndexError};

/// The partitions in one step.
const STEP: usize = 1 << 20;

pub(super) trait Array: Copy {
    fn partitions(self) -> usize;

    /// The array without its first `count` partitions, of which it has at least as many.
    fn skip(self, count: usize) -> Self;

    /// The array's first `count` partitions.
    fn head(self, count: usize) -> Self;

    /// The mask of the first 64 partitions, or `None` if there are fewer, or their entries are malformed.
    fn mask(self, isa: impl Isa) -> Option<u64>;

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
        if expect_full {
            let full_end = full_until(isa, array.head(end), at);
            if at < full_end {
                sink.full(at..full_end);
                at = full_end;
            }
        }
        if at < end {
            let block_end = end.min(at / BLOCK * BLOCK + BLOCK);
            let mut reader = Reader::new(isa, array.head(block_end), at);
            sink.stream(at, (block_end - at).div_ceil(64), &mut reader);
            if reader.malformed {
                return Err(first_fault(array, at));
            }
            (at, expect_full) = (block_end, reader.all == u64::MAX);
        }
    }
    cursor.partition = at;
    Ok(end == partitions)
}

/// The start of the first group from `at` that is not full, or else the end of the array.
#[inline(always)]
fn full_until(isa: impl Isa, array: impl Array, at: usize) -> usize {
    let mut rest = array.skip(at);
    while rest.mask(isa) == Some(u64::MAX) {
        rest = rest.skip(64);
    }
    let (end, left) = (array.partitions(), rest.partitions());
    if left < 64 && partial_mask(isa, array) == Some((1 << left) - 1) { end } else { (end - left) / GROUP * GROUP }
}

/// Makes masks one ahead of their use. Making one takes long, but keeps the CPU far from busy.
struct Reader<I, A> {
    isa: I,
    rest: A,
    next: u64,
    /// The partial mask that follows the whole ones, or 0.
    last: u64,
    /// The bits that every mask so far had.
    all: u64,
    malformed: bool,
}

impl<I: Isa, A: Array> Reader<I, A> {
    #[inline(always)]
    fn new(isa: I, array: A, first: usize) -> Self {
        let last = partial_mask(isa, array);
        let mut reader =
            Self { isa, rest: array.skip(first), next: 0, last: last.unwrap_or(0), all: 0, malformed: last.is_none() };
        reader.take();
        reader.all = u64::MAX;
        reader
    }
}

impl<I: Isa, A: Array> Masks for Reader<I, A> {
    #[inline(always)]
    fn take(&mut self) -> u64 {
        let taken = self.next;
        self.all &= taken;
        if self.rest.partitions() >= 64 {
            let mask = self.rest.mask(self.isa);
            self.malformed |= mask.is_none();
            (self.next, self.rest) = (mask.unwrap_or(0), self.rest.skip(64));
        } else {
            self.next = std::mem::take(&mut self.last);
        }
        taken
    }
}

/// The mask of the partitions after the last whole mask. It is cut from the last 64, so that nothing is read past them.
#[inline(always)]
fn partial_mask(isa: impl Isa, array: impl Array) -> Option<u64> {
    match (array.partitions() / 64, array.partitions() % 64) {
        (_, 0) => Some(0),
        (0, _) => short_mask(array),
        (_, left) => Some(array.skip(array.partitions() - 64).mask(isa)? >> (64 - left)),
    }
}

#[inline(never)]
fn short_mask(array: impl Array) -> Option<u64> {
    (0..array.partitions()).try_rfold(0, |mask, partition| Some(mask << 1 | u64::from(array.has_data(partition).ok()?)))
}

/// Names the entry for which a back end refused a mask at or after `first`.
#[cold]
fn first_fault(array: impl Array, first: usize) -> Error {
    let fault = (first..array.partitions()).find_map(|partition| array.has_data(partition).err());
    fault.expect("the input changed while it was read").into()
}

#[derive(Clone, Copy)]
pub(super) struct Lengths<'a>(pub &'a [i64]);

impl Array for Lengths<'_> {
    #[inline(always)]
    fn partitions(self) -> usize {
        self.0.len()
    }

    #[inline(always)]
    fn skip(self, count: usize) -> Self {
        Self(&self.0[count..])
    }

    #[inline(always)]
    fn head(self, count: usize) -> Self {
        Self(&self.0[..count])
    }

    #[inline(always)]
    fn mask(self, isa: impl Isa) -> Option<u64> {
        Some(isa.lengths_mask(self.0.first_chunk()?))
    }

    fn has_data(self, partition: usize) -> Result<bool, IndexError> {
        Ok(self.0[partition] != 0)
    }
}

#[derive(Clone, Copy)]
pub(super) struct Sizes<'a>(pub &'a [u8]);

impl Array for Sizes<'_> {
    #[inline(always)]
    fn partitions(self) -> usize {
        self.0.len()
    }

    #[inline(always)]
    fn skip(self, count: usize) -> Self {
        Self(&self.0[count..])
    }

    #[inline(always)]
    fn head(self, count: usize) -> Self {
        Self(&self.0[..count])
    }

    #[inline(always)]
    fn mask(self, isa: impl Isa) -> Option<u64> {
        Some(isa.sizes_mask(self.0.first_chunk()?))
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
    #[inline(always)]
    fn partitions(self) -> usize {
        self.0.len() - 1
    }

    #[inline(always)]
    fn skip(self, count: usize) -> Self {
        Self(&self.0[count..])
    }

    #[inline(always)]
    fn head(self, count: usize) -> Self {
        Self(&self.0[..count + 1])
    }

    #[inline(always)]
    fn mask(self, isa: impl Isa) -> Option<u64> {
        isa.offsets_mask(self.0.first_chunk()?)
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
