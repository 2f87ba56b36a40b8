//! Holds a stage's reads against what was written.

use std::num::Wrapping;
use std::ops::Range;

use crate::cover::Cover;
use crate::{Blocks, Mismatch, Read, Shuffle, Standing, Sum};

/// Compares the reads of the tasks whose results a stage keeps with what the shuffle's maps wrote.
///
/// # Errors
///
/// The first [`Mismatch`], if rows were lost or doubled.
pub fn settle(shuffle: &Shuffle<'_>, reads: &[Read]) -> Result<Standing, Mismatch> {
    let maps = shuffle.rows_by_map.len() as u32;
    let skipped = skipped_partitions(shuffle, reads);
    // Partitions are numbered as if the skipped ones were not there, so that the ranges around them meet.
    let rank = |partition: u32| {
        let partition = partition.min(shuffle.partitions);
        partition - skipped.partition_point(|skipped| *skipped < partition) as u32
    };
    let width = rank(shuffle.partitions);
    let mut totals = vec![Sum::default()];
    for rows in shuffle.rows_by_map {
        totals.push(totals[totals.len() - 1] + Wrapping(*rows));
    }
    let written = |maps: &Range<u32>| totals[maps.end as usize] - totals[maps.start as usize];

    let mut cover = Cover::new(maps, width);
    for Read { blocks, rows } in reads {
        let (maps_end, partitions_end) = (blocks.maps.end.min(maps), rank(blocks.partitions.end));
        let blocks = Blocks {
            maps: blocks.maps.start.min(maps_end)..maps_end,
            partitions: rank(blocks.partitions.start).min(partitions_end)..partitions_end,
        };
        if blocks.maps.is_empty() || blocks.partitions.is_empty() {
            require(Sum::default(), Wrapping(*rows))?;
        } else if blocks.partitions == (0..width) {
            require(written(&blocks.maps), Wrapping(*rows))?;
        }
        cover.add(&blocks, Wrapping(*rows))?;
    }
    let Some(total) = cover.total() else { return Ok(Standing::Incomplete) };
    require(written(&(0..maps)), total).map(|()| Standing::Balanced)
}

/// The partitions that need no reader, in order. After a rerun they are only those that have had none, and if it has put
/// rows there, the totals show their loss.
fn skipped_partitions(shuffle: &Shuffle<'_>, reads: &[Read]) -> Vec<u32> {
    let mut ranges: Vec<_> = reads.iter().map(|read| read.blocks.partitions.clone()).collect();
    ranges.sort_unstable_by_key(|range| range.start);
    let mut skipped = shuffle.empty_when_planned.to_vec();
    skipped.sort_unstable();
    skipped.dedup();
    let (mut ranges, mut read_up_to) = (ranges.into_iter().peekable(), 0);
    skipped.retain(|&partition| {
        while let Some(range) = ranges.next_if(|range| range.start <= partition) {
            read_up_to = read_up_to.max(range.end);
        }
        (read_up_to <= partition || !shuffle.was_rerun) && partition < shuffle.partitions
    });
    skipped
}

fn require(written: Sum, read: Sum) -> Result<(), Mismatch> {
    if written == read { Ok(()) } else { Err(Mismatch::Written { written: written.0, read: read.0 }) }
}
