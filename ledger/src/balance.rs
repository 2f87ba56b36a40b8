//! Holds reads against what was written.

use std::collections::HashSet;
use std::ops::Range;

use crate::cover::Cover;
use crate::outputs::Outputs;
use crate::{Mismatch, Read, Rerun, Sum};

/// What follows from an account's reads, as of one revision of the outputs.
#[derive(Debug)]
pub(crate) struct Balance {
    pub(crate) revision: u64,
    cover: Cover,
    /// Each range of maps that was read, with the generation in which it was.
    views: HashSet<(Range<u32>, u32)>,
    /// Those in which a map has changed since.
    outdated_views: Vec<(Range<u32>, u32)>,
    /// How the output that the reads got differs from today's.
    pub(crate) outdated: Option<Rerun>,
    /// How the attempts of a map differ, where the reads got more than one.
    pub(crate) mix: Option<Rerun>,
    pub(crate) mismatch: Option<Mismatch>,
}

impl Balance {
    pub(crate) fn new(outputs: &Outputs) -> Self {
        Self {
            revision: outputs.revision(),
            cover: Cover::new(outputs.maps(), outputs.width()),
            views: HashSet::new(),
            outdated_views: Vec::new(),
            outdated: None,
            mix: None,
            mismatch: None,
        }
    }

    pub(crate) fn note_view(&mut self, maps: Range<u32>, generation: u32, outputs: &Outputs) {
        let view = (maps, generation);
        if self.views.contains(&view) {
            return;
        }
        let since = outputs.rerun_since(generation, &view.0);
        // Two views that are both up to date cannot differ.
        let others: Vec<_> =
            if since.is_some() { self.views.iter().collect() } else { self.outdated_views.iter().collect() };
        let mixes = others.into_iter().filter(|other| other.1 != generation).filter_map(|other| {
            let shared_maps = view.0.start.max(other.0.start)..view.0.end.min(other.0.end);
            outputs.rerun_since(generation.min(other.1), &shared_maps)
        });
        self.mix = mixes.chain(self.mix).reduce(Rerun::and);
        if since.is_some() {
            self.outdated = since.into_iter().chain(self.outdated).reduce(Rerun::and);
            self.outdated_views.push(view.clone());
        }
        self.views.insert(view);
    }

    pub(crate) fn add(&mut self, read: &Read, outputs: &Outputs) {
        let have_counts_changed = self.outdated.is_some_and(|rerun| rerun.moves_rows || rerun.rebatches);
        if outputs.are_known() && !have_counts_changed && self.mismatch.is_none() {
            self.mismatch = self.compare(read, outputs).err();
        }
    }

    pub(crate) fn is_complete(&self) -> bool {
        self.cover.total().is_some() && self.mismatch.is_none()
    }

    fn compare(&mut self, read: &Read, outputs: &Outputs) -> Result<(), Mismatch> {
        // After a rerun that changed only bytes, the counts must still agree.
        let has_digests = self.outdated.is_none();
        let comparable = |sum: Sum| Sum { digest: if has_digests { sum.digest } else { 0 }, ..sum };
        let require = |written, read| if written == read { Ok(()) } else { Err(Mismatch::Written { written, read }) };

        let (blocks, sum) = (outputs.normalize(&read.blocks), comparable(read.sum));
        if blocks.maps.is_empty() || blocks.partitions.is_empty() {
            require(Sum::default(), sum)?;
        } else if blocks.partitions == (0..outputs.width()) {
            require(comparable(outputs.sum(&blocks.maps)), sum)?;
        }
        self.cover.add(&blocks, sum)?;
        self.cover.total().map_or(Ok(()), |total| require(comparable(outputs.sum(&(0..outputs.maps()))), total))
    }
}
