//! The column tally, with which the Spark plugin checks a reader's blocks without hashing every status again.
//!
//! Each map has a tag, and each partition's column is the sum of the tags of the maps whose block is empty there.
//!
//! A column takes 32 times the memory of its bit in a status, so adding one map at a time would mostly wait for the
//! cache. Instead each map is first [marked](mark) in a row of bits, and [one pass](add_rows) adds several rows.

use std::array;
use std::hint::black_box;
use std::ops::Range;

use crate::backend::{Isa, Job};
use crate::masks::{Masks, Sink};
use crate::source::Cursor;
use crate::{Backend, Error, Source};

/// Sets the bit of each non-empty partition, and clears the others. The row must have a word for each 64 partitions.
///
/// # Errors
///
/// Those of [`crate::compute`]. The row is then of no use.
#[inline(never)]
pub fn mark(backend: Backend, source: Source<'_>, row: &mut [u64]) -> Result<(), Error> {
    row.fill(0);
    backend.run(Mark(source, Row(row)))
}

/// Adds each row's tag, wrapping, to the columns whose bit is clear in it. There is a tag for each of the first rows.
#[inline(never)]
pub fn add_rows(backend: Backend, rows: &[u64], tags: &[i32], columns: &mut [i32]) {
    backend.run(AddRows { rows, tags, columns });
}

struct Mark<'a>(Source<'a>, Row<'a>);

impl Job for Mark<'_> {
    type Output = Result<(), Error>;

    #[inline(always)]
    fn run(mut self, isa: impl Isa) -> Self::Output {
        let mut cursor = Cursor::default();
        while !self.0.step(isa, &mut cursor, &mut self.1)? {}
        Ok(())
    }
}

struct Row<'a>(&'a mut [u64]);

impl Sink for Row<'_> {
    #[inline(always)]
    fn window(&mut self, first: usize, count: usize, masks: &mut impl Masks) {
        for word in &mut self.0[first / 64..][..count] {
            *word = masks.take();
        }
    }

    #[inline(always)]
    fn full(&mut self, partitions: Range<usize>) {
        // Only the last range can end within a word, and the bits past it have no column.
        self.0[partitions.start / 64..partitions.end.div_ceil(64)].fill(u64::MAX);
    }
}

struct AddRows<'a> {
    rows: &'a [u64],
    tags: &'a [i32],
    columns: &'a mut [i32],
}

impl Job for AddRows<'_> {
    type Output = ();

    #[inline(always)]
    fn run(self, _: impl Isa) {
        let Self { rows, tags, columns } = self;
        let width = columns.len().div_ceil(64);
        // Testing against a table of bits lets every instruction set vectorize the loop. If the compiler can see the
        // table, it treats the top and bottom bits apart, and the loop takes several times as long.
        let bits = black_box(array::from_fn(|bit| 1 << bit));
        let (whole, rest) = columns.as_chunks_mut::<64>();
        for (word, columns) in whole.iter_mut().enumerate() {
            *columns = with_tags(*columns, &rows[word..], width, tags, &bits);
        }
        if !rest.is_empty() {
            let mut padded = [0; 64];
            padded[..rest.len()].copy_from_slice(rest);
            rest.copy_from_slice(&with_tags(padded, &rows[width - 1..], width, tags, &bits)[..rest.len()]);
        }
    }
}

/// Adds the first word of each row to 64 columns, which stay in registers meanwhile.
#[inline(always)]
fn with_tags(mut columns: [i32; 64], rows: &[u64], width: usize, tags: &[i32], bits: &[u32; 32]) -> [i32; 64] {
    for (row, &tag) in tags.iter().enumerate() {
        let mask = rows[row * width];
        for (columns, half) in columns.as_chunks_mut::<32>().0.iter_mut().zip([mask as u32, (mask >> 32) as u32]) {
            for (column, bit) in columns.iter_mut().zip(bits) {
                *column = column.wrapping_add(if half & bit == 0 { tag } else { 0 });
            }
        }
    }
    columns
}
