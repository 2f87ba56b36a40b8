//! What passes between a source and whatever consumes it: bit `i` of a mask says that partition `i` has data.

use std::ops::Range;

/// The partitions in a group: four masks.
pub(crate) const GROUP: usize = 256;

/// The masks in a whole window.
pub(crate) const WINDOW_MASKS: usize = 32;

/// The partitions in a whole window: what a sink takes in one call. Tables by rank grow with it.
pub(crate) const WINDOW: usize = 64 * WINDOW_MASKS;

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
    /// multiple of [`WINDOW`]. Their bits past the last partition are 0.
    fn window(&mut self, first: usize, count: usize, masks: &mut impl Masks);

    /// Takes partitions that all have data. The range is not empty, and starts at a multiple of [`WINDOW`].
    fn full(&mut self, partitions: Range<usize>);
}

/// A sink that hashes what it takes.
pub(crate) trait Digest: Sink {
    /// The checksum of all that was taken. Another digest can resume from it.
    fn finish(self) -> Option<u32>;
}

/// A whole input of at most one group.
pub(crate) struct Short {
    /// Their bits past the last partition are 0.
    pub(crate) masks: [u64; GROUP / 64],
    pub(crate) partitions: usize,
}
