//! The time that the rules take for 200,000 maps and 100,000 readers, in random order.

use std::time::Instant;

use shuffle_seal_ledger::{Attempt, Blocks, Ledger, Output, Read, Standing, Sum};

const MAPS: u32 = 200_000;
const READERS: u32 = 100_000;

fn main() {
    settle("a reader for each partition", |task| Blocks { maps: 0..MAPS, partitions: task..task + 1 });
    settle("local readers of two maps", |task| Blocks { maps: 2 * task..2 * task + 2, partitions: 0..READERS });
    settle("100 skew splits of each 100 partitions", |task| {
        let (map, partition) = (task % 100 * (MAPS / 100), task / 100 * 100);
        Blocks { maps: map..map + MAPS / 100, partitions: partition..partition + 100 }
    });
}

/// Each block has one row.
fn settle(name: &str, blocks_of: impl Fn(u32) -> Blocks) {
    let rows = |rows: usize| Sum { rows: rows as u64, digest: 0 };
    let mut tasks: Vec<_> = (0..READERS).collect();
    fastrand::Rng::with_seed(1).shuffle(&mut tasks);
    let attempt = Attempt { stage: 1, number: 0 };

    let start = Instant::now();
    let mut ledger = Ledger::new(MAPS, READERS);
    for map in 0..MAPS {
        ledger.wrote(map, Some(Output { sum: rows(READERS as usize), counts: Some(0), placement: 0 }), false);
    }
    ledger.begin(attempt, &tasks, true, None);
    for task in tasks {
        let blocks = blocks_of(task);
        let sum = rows(blocks.maps.len() * blocks.partitions.len());
        assert_eq!(ledger.read(Read { attempt, task, blocks, generation: 0, sum }), None);
    }
    assert_eq!(ledger.close(attempt), Some(Standing::Balanced));
    println!("{name}: {} ms", start.elapsed().as_millis());
}
