//! Random shuffles, read by random plans.

use fastrand::Rng;
use shuffle_seal_ledger::{Blocks, Read, Standing};

use crate::model::Model;

const SEEDS: u64 = 5_000;

/// A stage that reads the shuffle by so many plans, as a self-join does, and that repeats some readers.
fn stage(seed: u64, plans: u8) -> (Rng, Model, Vec<Read>) {
    let mut rng = Rng::with_seed(seed);
    let mut shuffle = Model::random(&mut rng);
    let is_adaptive = rng.bool();
    if is_adaptive {
        shuffle.empty_when_planned = shuffle.empty_partitions();
    }
    let readers: Vec<_> = (0..plans).flat_map(|_| shuffle.plan(&mut rng, is_adaptive)).collect();
    let mut reads: Vec<_> = readers.into_iter().map(|blocks| shuffle.read(blocks)).collect();
    reads.extend(reads.clone().into_iter().filter(|_| plans > 1 && rng.bool()));
    rng.shuffle(&mut reads);
    (rng, shuffle, reads)
}

#[test]
fn healthy_stage_balances_however_its_readers_overlap() {
    for seed in 0..SEEDS {
        let (_, shuffle, reads) = stage(seed, 1 + (seed % 3) as u8);
        assert_eq!(shuffle.settle(&reads), Ok(Standing::Balanced), "seed {seed}");
    }
}

#[test]
fn any_one_wrong_read_is_found() {
    for seed in 0..SEEDS {
        let (mut rng, shuffle, mut reads) = stage(seed, 1 + (seed % 3) as u8);
        let Some(victim) = rng.choice(&mut reads) else { continue };
        victim.rows = if victim.rows > 0 && rng.bool() { victim.rows - 1 } else { victim.rows + 1 };
        assert!(shuffle.settle(&reads).is_err(), "seed {seed}");
    }
}

#[test]
fn stage_that_leaves_rows_unread_is_undecided() {
    for seed in 0..SEEDS {
        let (_, shuffle, mut reads) = stage(seed, 1);
        let Some(unread) = reads.iter().position(|read| read.rows > 0) else { continue };
        reads.remove(unread);
        assert_eq!(shuffle.settle(&reads), Ok(Standing::Incomplete), "seed {seed}");
    }
}

#[test]
fn true_reads_of_any_rectangles_raise_no_alarm_and_balance_only_if_they_touch_every_row() {
    for seed in 0..SEEDS {
        let (mut rng, shuffle, mut reads) = stage(seed, 0);
        let mut unread = shuffle.blocks.clone();
        for _ in 0..rng.u32(..30) {
            let (map, partition) = (rng.u32(..=shuffle.maps()), rng.u32(..=shuffle.partitions));
            let blocks =
                Blocks { maps: map..rng.u32(map..9), partitions: partition..rng.u32(partition..=shuffle.partitions) };
            for map in unread.iter_mut().take(blocks.maps.end as usize).skip(map as usize) {
                blocks.partitions.clone().for_each(|partition| map[partition as usize] = 0);
            }
            reads.push(shuffle.read(blocks));
        }
        if shuffle.settle(&reads).unwrap_or_else(|alarm| panic!("seed {seed}: {alarm:?}")) == Standing::Balanced {
            assert!(unread.iter().flatten().all(|rows| *rows == 0), "seed {seed}");
        }
    }
}

#[test]
fn rerun_that_fills_a_partition_which_was_planned_as_empty_is_an_alarm_just_if_nobody_reads_it() {
    for seed in 0..SEEDS {
        let (mut rng, mut shuffle, reads) = stage(seed, 1);
        let Some(&filled) = rng.choice(&shuffle.empty_when_planned) else { continue };
        let Some(map) = rng.choice(&mut shuffle.blocks) else { continue };
        map[filled as usize] += 1;
        shuffle.was_rerun = true;
        let has_reader = reads.iter().any(|read| read.blocks.partitions.contains(&filled));
        let again: Vec<_> = reads.into_iter().map(|read| shuffle.read(read.blocks)).collect();
        assert_eq!(shuffle.settle(&again).is_ok(), has_reader, "seed {seed}");
    }
}
