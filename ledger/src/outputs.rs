//! What a shuffle's maps have written, and how that has changed.

use std::collections::BTreeMap;
use std::ops::Range;

use crate::{Blocks, Output, Rerun, Sum};

#[derive(Debug)]
pub(crate) struct Outputs {
    by_map: Vec<Option<Output>>,
    known: u32,
    /// A map has reported without saying what it wrote.
    has_gap: bool,
    total: Sum,
    partitions: u32,
    /// Sorted. No reader need come for these.
    empty_partitions: Vec<u32>,
    generation: u32,
    /// By map: the latest generation that its reruns started, and how they differ.
    changes: BTreeMap<u32, (u32, Rerun)>,
    /// Grows with anything that makes an account's sums out of date.
    revision: u64,
}

impl Outputs {
    pub(crate) fn new(maps: u32, partitions: u32) -> Self {
        Self {
            by_map: vec![None; maps as usize],
            known: 0,
            has_gap: false,
            total: Sum::default(),
            partitions,
            empty_partitions: Vec::new(),
            generation: 0,
            changes: BTreeMap::new(),
            revision: 0,
        }
    }

    pub(crate) fn maps(&self) -> u32 {
        self.by_map.len() as u32
    }

    pub(crate) fn generation(&self) -> u32 {
        self.generation
    }

    pub(crate) fn revision(&self) -> u64 {
        self.revision
    }

    pub(crate) fn set(&mut self, map: u32, output: Option<Output>, is_ours: bool) {
        let (Some(slot), Some(output)) = (self.by_map.get_mut(map as usize), output) else {
            self.has_gap = true;
            self.revision += 1;
            return;
        };
        let earlier = slot.replace(output);
        self.total = self.total + output.sum - earlier.map(|earlier| earlier.sum).unwrap_or_default();
        match earlier {
            None => self.known += 1,
            Some(earlier) if earlier == output => return,
            Some(earlier) => {
                let rebatches = output.counts.is_none();
                let moves_rows = !rebatches && (earlier.sum.rows, earlier.counts) != (output.sum.rows, output.counts);
                let so_far = self.changes.get(&map).map(|change| change.1).unwrap_or_default();
                self.generation += 1;
                self.changes.insert(map, (self.generation, so_far.and(Rerun { is_ours, moves_rows, rebatches })));
                // It may have filled a partition that was empty. Counts that are equal by key make that unlikely, but a
                // false alarm would be the price.
                self.empty_partitions.clear();
            }
        }
        self.revision += 1;
    }

    pub(crate) fn set_empty_partitions(&mut self, mut empty: Vec<u32>) {
        empty.retain(|partition| *partition < self.partitions);
        empty.sort_unstable();
        empty.dedup();
        if empty != self.empty_partitions {
            self.empty_partitions = empty;
            self.revision += 1;
        }
    }

    /// Whether it is known what every map wrote.
    pub(crate) fn are_known(&self) -> bool {
        !self.has_gap && self.known == self.maps()
    }

    pub(crate) fn sum(&self, maps: &Range<u32>) -> Sum {
        if *maps == (0..self.maps()) {
            return self.total;
        }
        self.by_map[maps.start as usize..maps.end as usize].iter().flatten().map(|output| output.sum).sum()
    }

    /// How many partitions may have rows.
    pub(crate) fn width(&self) -> u32 {
        self.partitions - self.empty_partitions.len() as u32
    }

    /// Cuts blocks to the shuffle's size, and numbers their partitions as if the empty ones were not there.
    pub(crate) fn normalize(&self, blocks: &Blocks) -> Blocks {
        let rank = |partition: u32| {
            let partition = partition.min(self.partitions);
            partition - self.empty_partitions.partition_point(|empty| *empty < partition) as u32
        };
        let (maps_end, partitions_end) = (blocks.maps.end.min(self.maps()), rank(blocks.partitions.end));
        Blocks {
            maps: blocks.maps.start.min(maps_end)..maps_end,
            partitions: rank(blocks.partitions.start).min(partitions_end)..partitions_end,
        }
    }

    /// How these maps have changed since a generation, if any has.
    pub(crate) fn rerun_since(&self, generation: u32, maps: &Range<u32>) -> Option<Rerun> {
        if generation >= self.generation || maps.is_empty() {
            return None;
        }
        let changes = self.changes.range(maps.clone()).map(|(_, change)| change);
        changes.filter(|(changed, _)| *changed > generation).map(|(_, rerun)| *rerun).reduce(Rerun::and)
    }
}
