//! Adds up rectangles of blocks until they make the whole shuffle.

use std::collections::HashMap;
use std::ops::Range;

use crate::spans::Spans;
use crate::{Blocks, Mismatch, Sum};

/// Spark's readers that take only some of the maps come in columns: a skewed partition's splits, and the local readers
/// of a range of partitions. So the maps of each column are added up first, and then the columns.
#[derive(Debug)]
pub(crate) struct Cover {
    maps: u32,
    partitions: u32,
    columns: HashMap<Range<u32>, Spans>,
    whole: Spans,
}

impl Cover {
    pub(crate) fn new(maps: u32, partitions: u32) -> Self {
        Self { maps, partitions, columns: HashMap::new(), whole: Spans::default() }
    }

    /// The blocks must lie within the shuffle.
    pub(crate) fn add(&mut self, blocks: &Blocks, sum: Sum) -> Result<(), Mismatch> {
        let all_maps = 0..self.maps;
        let column_sum = if blocks.maps == all_maps {
            Some(sum)
        } else {
            let column = self.columns.entry(blocks.partitions.clone()).or_default();
            column.add(&blocks.maps, sum).map_err(|first| read_twice(first, sum))?;
            column.sum(&all_maps)
        };
        column_sum.map_or(Ok(()), |second| {
            self.whole.add(&blocks.partitions, second).map_err(|first| read_twice(first, second))
        })
    }

    /// The sum of the whole shuffle, once it is known.
    pub(crate) fn total(&self) -> Option<Sum> {
        self.whole.sum(&(0..self.partitions))
    }
}

fn read_twice(first: Sum, second: Sum) -> Mismatch {
    Mismatch::ReadTwice { first: first.0, second: second.0 }
}
