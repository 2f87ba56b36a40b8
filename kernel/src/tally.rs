//! The column tally, with which the Spark plugin checks a reader's blocks without hashing every status again.
//!
//! Each map has a tag, and each partition's column is the sum of the tags of the maps whose block is empty there.

use std::array;
use std::ops::Range;

use crate::backend::{Isa, Job};
use crate::masks::{Masks, Sink};
use crate::source::Cursor;
use crate::{Backend, Error, Source};

/// Adds `tag`, wrapping, to the column of each empty partition. There must be one column for each partition.
///
/// # Errors
///
/// Those of [`crate::compute`]. Some of the columns may have changed by then.
#[inline(never)]
pub fn add_empty_blocks(backend: Backend, source: Source<'_>, tag: i32, columns: &mut [i32]) -> Result<(), Error> {
    backend.run(Tallying { source, tally: Tally { tag, columns, done: 0 } })
}

struct Tallying<'a> {
    source: Source<'a>,
    tally: Tally<'a>,
}

impl Job for Tallying<'_> {
    type Output = Result<(), Error>;

    #[inline(always)]
    fn run(mut self, isa: impl Isa) -> Self::Output {
        let mut cursor = Cursor::default();
        while !self.source.step(isa, &mut cursor, &mut self.tally)? {}
        self.tally.advance(usize::MAX..usize::MAX);
        Ok(())
    }
}

struct Tally<'a> {
    tag: i32,
    columns: &'a mut [i32],
    /// The first column that has not been dealt with.
    done: usize,
}

impl Tally<'_> {
    /// Tallies the partitions that the source skipped before `partitions`, and returns the columns of those.
    #[inline(always)]
    fn advance(&mut self, partitions: Range<usize>) -> &mut [i32] {
        let [start, end] = [partitions.start, partitions.end].map(|partition| partition.min(self.columns.len()));
        for column in &mut self.columns[self.done..start] {
            *column = column.wrapping_add(self.tag);
        }
        self.done = end;
        &mut self.columns[start..end]
    }
}

impl Sink for Tally<'_> {
    #[inline(always)]
    fn block(&mut self, first: usize, count: usize, masks: &mut impl Masks) {
        let tag = self.tag;
        let (whole, rest) = self.advance(first..first + 64 * count).as_chunks_mut::<64>();
        for columns in whole {
            add_where_clear(masks.take(), tag, columns);
        }
        if !rest.is_empty() {
            add_where_clear(masks.take(), tag, rest);
        }
    }

    #[inline(always)]
    fn full(&mut self, partitions: Range<usize>) {
        self.advance(partitions);
    }
}

/// Testing against a table of bits, as wide as the columns, is what lets every instruction set vectorize this.
#[inline(always)]
fn add_where_clear(mask: u64, tag: i32, columns: &mut [i32]) {
    let bits: [u32; 32] = array::from_fn(|bit| 1 << bit);
    for (columns, half) in columns.chunks_mut(32).zip([mask as u32, (mask >> 32) as u32]) {
        for (column, bit) in columns.iter_mut().zip(bits) {
            *column = column.wrapping_add(if half & bit == 0 { tag } else { 0 });
        }
    }
}
