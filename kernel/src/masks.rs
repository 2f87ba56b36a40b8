//! What passes between a source and whatever consumes it: bit `i` of a mask says that partition `i` has data.

use std::ops::Range;

/// The masks in a whole block.
pub(crate) const BLOCK_MASKS: usize = 32;

/// The partitions in a whole block.
pub(crate) const BLOCK: usize = 64 * BLOCK_MASKS;

/// A consumer of the non-empty partitions. Calls come in ascending order, and a partition that none covers is empty.
///
/// Mark the methods `#[inline(always)]`, so that they are compiled for the back end's instruction set.
pub(crate) trait Sink {
    /// Takes at most [`BLOCK_MASKS`] masks. They start at partition `first`, a multiple of [`BLOCK`], and their bits
    /// past the last partition are 0.
    fn block(&mut self, first: usize, masks: &[u64]);

    /// As [`block`](Self::block), with masks that are made as they are asked for. All must be taken.
    ///
    /// A sink that works on each mask as it comes does that work while the CPU waits for the input.
    #[inline(always)]
    fn stream(&mut self, first: usize, masks: impl Iterator<Item = u64>) {
        let (mut block, mut count) = ([0; BLOCK_MASKS], 0);
        for mask in masks {
            block[count] = mask;
            count += 1;
        }
        self.block(first, &block[..count]);
    }

    /// Takes partitions that all have data. The range is not empty, and starts at a multiple of [`BLOCK`].
    fn full(&mut self, partitions: Range<usize>);
}
