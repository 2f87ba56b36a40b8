//! What goes into the ledger, and what comes out.

use std::iter;
use std::ops::{Add, Range, Sub};

/// Some rows, in a form that does not depend on their order or on how they are grouped. Both fields wrap around.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Sum {
    /// How many.
    pub rows: u64,
    /// The sum of their hashes, or 0 where rows are only counted. An XOR would miss the loss of two equal rows.
    pub digest: u64,
}

impl Add for Sum {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { rows: self.rows.wrapping_add(other.rows), digest: self.digest.wrapping_add(other.digest) }
    }
}

impl Sub for Sum {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self { rows: self.rows.wrapping_sub(other.rows), digest: self.digest.wrapping_sub(other.digest) }
    }
}

impl iter::Sum for Sum {
    fn sum<I: Iterator<Item = Self>>(sums: I) -> Self {
        sums.fold(Self::default(), Add::add)
    }
}

/// What one attempt of a map wrote. Readers cannot check the last two fields, which only tell attempts apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Output {
    /// Of all its blocks.
    pub sum: Sum,
    /// Changes with the number of rows that any key has. None if each row is a batch of the user's, as in PySpark's
    /// RDDs: how many there are depends on the order in which those came.
    pub counts: Option<u64>,
    /// Changes with the key that any row has.
    pub placement: u64,
}

/// A rectangle of a shuffle's blocks.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Blocks {
    /// It may reach past the last map.
    pub maps: Range<u32>,
    /// It may reach past the last partition.
    pub partitions: Range<u32>,
}

/// One attempt of a stage that reads the shuffle.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Attempt {
    /// The stage's id.
    pub stage: u32,
    /// It grows with each retry of the stage.
    pub number: u32,
}

/// What one reader got.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Read {
    /// That its task belongs to.
    pub attempt: Attempt,
    /// The task's partition of the reading stage.
    pub task: u32,
    /// That it read to their end.
    pub blocks: Blocks,
    /// The [generation](crate::Ledger::generation) of the statuses that it read by.
    pub generation: u32,
    /// Of the rows that it got.
    pub sum: Sum,
}

/// Two sums of the same blocks that differ.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)] // The fields' names say it all.
pub enum Mismatch {
    /// Of the whole shuffle, or of the whole maps that one reader took.
    Written { written: Sum, read: Sum },
    /// Of blocks that the stage has read twice.
    ReadTwice { first: Sum, second: Sum },
}

/// How the reruns of some maps differ from the attempts before them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Rerun {
    /// The plugin caused one of them.
    pub is_ours: bool,
    /// Rows have come, gone or changed keys. If not, only their bytes may differ, as a sum of doubles does.
    pub moves_rows: bool,
    /// The rows are batches, so their counts say nothing across attempts.
    pub rebatches: bool,
}

impl Rerun {
    pub(crate) fn and(self, other: Self) -> Self {
        Self {
            is_ours: self.is_ours || other.is_ours,
            moves_rows: self.moves_rows || other.moves_rows,
            rebatches: self.rebatches || other.rebatches,
        }
    }
}

/// Why a reader's result cannot simply count.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Finding {
    /// Rows were lost, doubled or changed. An account has this once, until it is discarded.
    Unbalanced(Mismatch),
    /// The stage's results would hold rows of two attempts of a map that differ. An account has this once for each kind.
    Mixed(Rerun),
    /// The reader belongs to a discarded attempt, or to an earlier one and has read outdated output.
    Superseded,
}

/// How an account ends. All but the first two are undecided.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standing {
    /// Every block was read, and the sums agree.
    Balanced,
    /// Its [`Finding`] has said so.
    Unbalanced,
    /// Some blocks were not read, or not to their end.
    Incomplete,
    /// A map was rerun after its output had been read, and wrote something else.
    Rerun,
    /// It is not known what some map wrote.
    Unknown,
}
