//! A shuffle whose every block is known, and the ways in which Spark reads one.

use std::ops::Range;

use fastrand::Rng;
use shuffle_seal_ledger::{Attempt, Blocks, Ledger, Output, Read, Sum};

pub const FIRST: Attempt = Attempt { stage: 7, number: 0 };
pub const SECOND: Attempt = Attempt { stage: 7, number: 1 };

pub struct Shuffle {
    /// By map, then partition: the rows' hashes.
    pub blocks: Vec<Vec<Vec<u64>>>,
    pub partitions: u32,
    pub ledger: Ledger,
}

impl Shuffle {
    pub fn of(blocks: Vec<Vec<Vec<u64>>>, partitions: u32) -> Self {
        let mut shuffle = Self { ledger: Ledger::new(blocks.len() as u32, partitions), blocks, partitions };
        (0..shuffle.maps()).for_each(|map| shuffle.register(map, false));
        shuffle
    }

    /// Some partitions are empty in every map, and equal rows are common.
    pub fn random(rng: &mut Rng) -> Self {
        let (maps, partitions) = (rng.u32(0..7), rng.u32(1..10));
        let has_rows: Vec<_> = (0..partitions).map(|_| rng.u8(..4) > 0).collect();
        let hashes = [rng.u64(..), rng.u64(..), rng.u64(..)];
        let mut block =
            |has_rows: &bool| (0..rng.u8(..3) * u8::from(*has_rows)).map(|_| hashes[rng.usize(..3)]).collect();
        Self::of((0..maps).map(|_| has_rows.iter().map(&mut block).collect()).collect(), partitions)
    }

    pub fn maps(&self) -> u32 {
        self.blocks.len() as u32
    }

    pub fn register(&mut self, map: u32, is_ours: bool) {
        let (mut counts, mut placement) = (0_u64, 0_u64);
        for (partition, block) in self.blocks[map as usize].iter().enumerate() {
            for row in block {
                counts += 1 << (6 * partition);
                placement = placement.wrapping_add(row.wrapping_mul(2 * partition as u64 + 1));
            }
        }
        let sum = self.sum(&Blocks { maps: map..map + 1, partitions: 0..self.partitions });
        self.ledger.wrote(map, Some(Output { sum, counts: Some(counts), placement }), is_ours);
    }

    pub fn sum(&self, blocks: &Blocks) -> Sum {
        let maps = self.blocks.iter().enumerate().filter(|(map, _)| blocks.maps.contains(&(*map as u32)));
        let rows: Vec<_> = maps.flat_map(|(_, map)| blocks.partitions.clone().flat_map(|p| &map[p as usize])).collect();
        Sum { rows: rows.len() as u64, digest: rows.iter().fold(0, |digest: u64, row| digest.wrapping_add(**row)) }
    }

    pub fn read(&self, attempt: Attempt, task: u32, blocks: Blocks) -> Read {
        Read { attempt, task, sum: self.sum(&blocks), blocks, generation: self.ledger.generation() }
    }

    pub fn empty_partitions(&self) -> Vec<u32> {
        (0..self.partitions).filter(|partition| self.sum(&column(*partition..partition + 1)).rows == 0).collect()
    }

    /// The readers of one plan, who between them take each block that has rows once.
    pub fn plan(&self, rng: &mut Rng, skips_empty_partitions: bool) -> Vec<Blocks> {
        let mut readers = Vec::new();
        for partitions in cut(self.partitions, rng) {
            if skips_empty_partitions && self.sum(&column(partitions.clone())).rows == 0 {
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
