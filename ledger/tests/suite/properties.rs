//! Random shuffles, read by random plans.

use fastrand::Rng;
use shuffle_seal_ledger::{Blocks, Finding, Read, Standing, Sum};

use crate::model::{FIRST, Shuffle};

const SEEDS: u64 = 5_000;

/// A stage that reads the shuffle by so many plans, as a self-join does, and that repeats some readers.
fn stage(seed: u64, plans: u8) -> (Rng, Shuffle, Vec<Read>) {
    let mut rng = Rng::with_seed(seed);
    let mut shuffle = Shuffle::random(&mut rng);
    let is_adaptive = rng.bool();
    if is_adaptive {
        shuffle.ledger.planned(shuffle.empty_partitions());
    }
    shuffle.ledger.begin(FIRST, &[], true, None);
    let readers: Vec<_> = (0..plans).flat_map(|_| shuffle.plan(&mut rng, is_adaptive)).collect();
    let mut reads: Vec<_> = (0..).zip(readers).map(|(task, blocks)| shuffle.read(FIRST, task, blocks)).collect();
    reads.extend(reads.clone().into_iter().filter(|_| plans > 1 && rng.bool()));
    rng.shuffle(&mut reads);
    (rng, shuffle, reads)
}

fn findings(shuffle: &mut Shuffle, reads: Vec<Read>) -> Vec<Finding> {
    reads.into_iter().filter_map(|read| shuffle.ledger.read(read)).collect()
}

#[test]
fn healthy_stage_balances_however_its_readers_overlap() {
    for seed in 0..SEEDS {
        let (_, mut shuffle, reads) = stage(seed, 1 + (seed % 3) as u8);
        assert_eq!(findings(&mut shuffle, reads), [], "seed {seed}");
        assert_eq!(shuffle.ledger.close(FIRST), Some(Standing::Balanced), "seed {seed}");
    }
}

#[test]
fn any_one_wrong_read_is_found_once_by_the_last_reader_at_the_latest() {
    for seed in 0..SEEDS {
        let (mut rng, mut shuffle, mut reads) = stage(seed, 1 + (seed % 3) as u8);
        let Some(victim) = rng.choice(&mut reads) else { continue };
        let hash = rng.u64(1..);
        victim.sum = match rng.u8(..3) {
            0 => victim.sum + Sum { rows: 1, digest: hash },
            1 => victim.sum - Sum { rows: 1, digest: hash },
            _ => victim.sum + Sum { rows: 0, digest: hash },
        };
        assert!(matches!(findings(&mut shuffle, reads)[..], [Finding::Unbalanced(_)]), "seed {seed}");
        assert_eq!(shuffle.ledger.close(FIRST), Some(Standing::Unbalanced), "seed {seed}");
    }
}

#[test]
fn stage_that_leaves_rows_unread_is_undecided() {
    for seed in 0..SEEDS {
        let (_, mut shuffle, mut reads) = stage(seed, 1);
        let Some(unread) = reads.iter().position(|read| read.sum.rows > 0) else { continue };
        reads.remove(unread);
        assert_eq!(findings(&mut shuffle, reads), [], "seed {seed}");
        assert_eq!(shuffle.ledger.close(FIRST), Some(Standing::Incomplete), "seed {seed}");
    }
}

#[test]
fn true_reads_of_any_rectangles_raise_no_alarm_and_balance_only_if_they_touch_every_row() {
    for seed in 0..SEEDS {
        let (mut rng, mut shuffle, _) = stage(seed, 0);
        let mut unread = shuffle.blocks.clone();
        for task in 0..rng.u32(..30) {
            let (map, partition) = (rng.u32(..=shuffle.maps()), rng.u32(..=shuffle.partitions));
            let blocks =
                Blocks { maps: map..rng.u32(map..9), partitions: partition..rng.u32(partition..=shuffle.partitions) };
            for map in unread.iter_mut().take(blocks.maps.end as usize).skip(map as usize) {
                blocks.partitions.clone().for_each(|partition| map[partition as usize].clear());
            }
            assert_eq!(shuffle.ledger.read(shuffle.read(FIRST, task, blocks)), None, "seed {seed}");
        }
        if shuffle.ledger.close(FIRST) == Some(Standing::Balanced) {
            assert!(unread.iter().flatten().all(Vec::is_empty), "seed {seed}");
        }
    }
}

#[test]
fn results_of_two_attempts_are_a_mix_just_if_both_include_a_map_that_differs() {
    for seed in 0..SEEDS {
        let (mut rng, mut shuffle, mut reads) = stage(seed, 1);
        let late = reads.split_off(rng.usize(..=reads.len()));
        let Some(map) = rng.choice(0..shuffle.maps()) else { continue };
        let has_map = |reads: &[Read]| reads.iter().any(|read| read.blocks.maps.contains(&map));
        let is_in_both = has_map(&reads) && has_map(&late);
        assert_eq!(findings(&mut shuffle, reads), [], "seed {seed}");

        let before = shuffle.blocks.clone();
        let rows = &mut shuffle.blocks[map as usize];
        match rng.u8(..3) {
            0 => rows.iter_mut().flatten().for_each(|row| *row = rng.u64(..)),
            1 => rows.rotate_left(1),
            _ => {}
        }
        let differs = shuffle.blocks != before;
        shuffle.register(map, rng.bool());
        let late = late.into_iter().map(|read| shuffle.read(FIRST, read.task, read.blocks)).collect();
        let found = findings(&mut shuffle, late);
        assert!(found.iter().all(|finding| matches!(finding, Finding::Mixed(_))), "seed {seed}: {found:?}");
        assert_eq!(found.len(), usize::from(differs && is_in_both), "seed {seed}");
    }
}
