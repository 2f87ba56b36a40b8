//! What follows from the sums of some ranges on a line.

use std::collections::HashMap;
use std::ops::Range;

use crate::Sum;

/// Think of the running total at each point of the line. A range's sum is the difference of the totals at its ends, so
/// it joins the two. A range whose ends are joined, by any chain of others, has a known sum: that makes overlaps and
/// repeats no special case. This is a union-find in which each point knows its total relative to its parent's.
#[derive(Debug, Default)]
pub(crate) struct Spans {
    points: HashMap<u32, Point>,
}

#[derive(Clone, Copy, Debug)]
enum Point {
    Root { size: u32 },
    Child { parent: u32, above_parent: Sum },
}

/// A point's tree, and its total relative to the root's.
struct Place {
    root: u32,
    size: u32,
    total: Sum,
}

impl Spans {
    /// The sum of a range, if it follows from those added so far.
    pub(crate) fn sum(&self, range: &Range<u32>) -> Option<Sum> {
        let (start, end) = (self.place(range.start), self.place(range.end));
        (start.root == end.root).then(|| end.total - start.total)
    }

    /// Fails with the sum that follows from earlier ranges, if that is another.
    pub(crate) fn add(&mut self, range: &Range<u32>, sum: Sum) -> Result<(), Sum> {
        let (start, end) = (self.place(range.start), self.place(range.end));
        let known = end.total - start.total;
        if start.root == end.root {
            return if known == sum { Ok(()) } else { Err(known) };
        }
        // The smaller tree goes below the larger, so none gets deeper than 32.
        let size = start.size + end.size;
        let (child, parent, above_parent) = if end.size <= start.size {
            (end.root, start.root, sum - known)
        } else {
            (start.root, end.root, known - sum)
        };
        self.points.insert(child, Point::Child { parent, above_parent });
        self.points.insert(parent, Point::Root { size });
        Ok(())
    }

    fn place(&self, mut point: u32) -> Place {
        let mut total = Sum::default();
        loop {
            match self.points.get(&point).copied().unwrap_or(Point::Root { size: 1 }) {
                Point::Root { size } => return Place { root: point, size, total },
                Point::Child { parent, above_parent } => (point, total) = (parent, total + above_parent),
            }
        }
    }
}
