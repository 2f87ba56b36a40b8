//! A shuffle whose every block is known, and the ways in which Spark reads one.

use std::ops::Range;

use fastrand::Rng;
use shuffle_seal_ledger::{Blocks, Mismatch, Read, Shuffle, Standing, settle};

pub struct Model {
    /// The rows by map, then partition.
    pub blocks: Vec<Vec<u64>>,
    pub partitions: u32,
    pub empty_when_planned: Vec<u32>,
    pub was_rerun: bool,
}

impl Model {
    /// Some partitions are empty in every map.
    pub fn random(rng: &mut Rng) -> Self {
        let (maps, partitions) = (rng.u32(0..7), rng.u32(1..10));
        let has_rows: Vec<_> = (0..partitions).map(|_| rng.u8(..4) > 0).collect();
        let mut block = |has_rows: &bool| rng.u64(..3) * u64::from(*has_rows);
        let blocks = (0..maps).map(|_| has_rows.iter().map(&mut block).collect()).collect();
        Self { blocks, partitions, empty_when_planned: Vec::new(), was_rerun: false }
    }

    pub fn maps(&self) -> u32 {
        self.blocks.len() as u32
    }

    pub fn read(&self, blocks: Blocks) -> Read {
        let maps = self.blocks.iter().enumerate().filter(|(map, _)| blocks.maps.contains(&(*map as u32)));
        let rows = maps.flat_map(|(_, map)| blocks.partitions.clone().map(|partition| map[partition as usize])).sum();
        Read { blocks, rows }
    }

    pub fn settle(&self, reads: &[Read]) -> Result<Standing, Mismatch> {
        let rows_by_map: Vec<_> = self.blocks.iter().map(|map| map.iter().sum()).collect();
        let empty_when_planned = &self.empty_when_planned;
        settle(
            &Shuffle {
                rows_by_map: &rows_by_map,
                partitions: self.partitions,
                empty_when_planned,
                was_rerun: self.was_rerun,
            },
            reads,
        )
    }

    pub fn empty_partitions(&self) -> Vec<u32> {
        (0..self.partitions).filter(|partition| self.read(column(*partition..partition + 1)).rows == 0).collect()
    }

    /// The readers of one plan, who between them take each block that has rows once.
    pub fn plan(&self, rng: &mut Rng, skips_empty_partitions: bool) -> Vec<Blocks> {
        let mut readers = Vec::new();
        for partitions in cut(self.partitions, rng) {
            if skips_empty_partitions && self.read(column(partitions.clone())).rows == 0 {
                continue;
            }
            if rng.bool() || self.maps() == 0 {
                readers.push(column(partitions));
            } else {
                readers.extend(
                    cut(self.maps(), rng).into_iter().map(|maps| Blocks { maps, partitions: partitions.clone() }),
                );
            }
        }
        readers
    }
}

/// As Spark asks for all maps.
pub fn column(partitions: Range<u32>) -> Blocks {
    Blocks { maps: 0..i32::MAX as u32, partitions }
}

fn cut(length: u32, rng: &mut Rng) -> Vec<Range<u32>> {
    let odds = rng.u8(..4);
    let mut ends: Vec<_> = (1..length).filter(|_| rng.u8(..3) < odds).collect();
    ends.push(length);
    ends.iter().scan(0, |start, end| Some(std::mem::replace(start, *end)..*end)).collect()
}
