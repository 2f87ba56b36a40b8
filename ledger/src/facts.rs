//! What goes into the ledger, and what comes out.

use std::ops::Range;

/// What a shuffle's maps have written.
#[derive(Clone, Copy, Debug)]
pub struct Shuffle<'a> {
    /// The rows of each map's registered attempt.
    pub rows_by_map: &'a [u64],
    /// The number of partitions.
    pub partitions: u32,
    /// The partitions that had no data when AQE planned the readers, so that it may have given them none.
    pub empty_when_planned: &'a [u32],
    /// Whether a rerun of some map may have put rows into those partitions since.
    pub was_rerun: bool,
}

/// A rectangle of a shuffle's blocks.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Blocks {
    /// It may reach past the last map.
    pub maps: Range<u32>,
    /// It may reach past the last partition.
    pub partitions: Range<u32>,
}

/// What one reader got.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Read {
    /// The blocks that it read to their end.
    pub blocks: Blocks,
    /// The rows that it got from them.
    pub rows: u64,
}

/// Two counts of the same blocks that differ.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)] // The fields' names say it all.
pub enum Mismatch {
    /// Of the whole shuffle, or of the whole maps that one reader took.
    Written { written: u64, read: u64 },
    /// Of blocks that the stage has read twice.
    ReadTwice { first: u64, second: u64 },
}

/// How reads without a mismatch stand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standing {
    /// Every block was read, and the counts agree.
    Balanced,
    /// Some blocks were not read, or not to their end.
    Incomplete,
}
