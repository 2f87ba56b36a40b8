//! What passes between a source and whatever consumes it: bit `i` of a mask says that partition `i` has data.

use std::ops::Range;

/// The partitions in a group: four masks.
pub(crate) const GROUP: usize = 256;

/// The masks in a whole block.
pub(crate) const BLOCK_MASKS: usize = 32;

/// The partitions in a whole block.
pub(crate) const BLOCK: usize = 64 * BLOCK_MASKS;

/// Masks that may be made only as they are asked for, so that a sink works while the CPU waits for the input.
pub(crate) trait Masks {
    /// The next mask, or 0 after the last.
    fn take(&mut self) -> u64;
}

impl Masks for &[u64] {
    #[inline(always)]
    fn take(&mut self) -> u64 {
        self.split_off_first().copied().unwrap_or(0)
    }
}

/// A consumer of the non-empty partitions. Calls come in ascending order, and a partition that none covers is empty.
///
/// Mark the methods `#[inline(always)]`, so that they are compiled for the back end's instruction set.
pub(crate) trait Sink {
    /// Takes `count` masks, at least one. They start at partition `first`, a multiple of [`GROUP`], and do not cross a
    /// multiple of [`BLOCK`]. Their bits past the last partition are 0.
    fn block(&mut self, first: usize, count: usize, masks: &mut impl Masks);

    /// Takes partitions that all have data. The range is not empty, and starts at a multiple of [`BLOCK`].
    fn full(&mut self, partitions: Range<usize>);
}
