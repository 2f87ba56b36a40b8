//! How much of an iterator its consumer is sure to take.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Demand {
    /// Every task starts on it.
    pub starts: bool,
    /// A task that has started on it goes on to its end.
    pub finishes: bool,
}

impl Demand {
    pub const ALL: Self = Self { starts: true, finishes: true };
    pub const SOME: Self = Self { starts: true, finishes: false };
    pub const NONE: Self = Self { starts: false, finishes: false };

    /// What is sure under both.
    pub fn and(self, other: Self) -> Self {
        Self { starts: self.starts && other.starts, finishes: self.finishes && other.finishes }
    }
}

/// How an operator passes the demand for its output on to one of its inputs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flow {
    /// Row by row, as a filter does.
    Streams,
    /// It takes all before it gives anything, as a sort does.
    Blocks,
    /// It may stop at any row, as a limit does.
    Stops,
    /// It streams, unless it finds that it needs nothing, as a hash join with an empty table does.
    Skips,
    /// It streams several iterators, one after the other.
    Chains,
    /// Nothing is sure.
    Opaque,
}

impl Flow {
    pub fn pass(self, demand: Demand) -> Demand {
        match self {
            Self::Streams => demand,
            Self::Blocks => Demand { finishes: true, ..demand },
            Self::Stops => Demand { finishes: false, ..demand },
            Self::Skips => Demand { starts: false, ..demand },
            Self::Chains => Demand { starts: demand == Demand::ALL, ..demand },
            Self::Opaque => Demand::NONE,
        }
    }
}
