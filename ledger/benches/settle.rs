//! The time that the rules take for 200,000 maps and 100,000 readers, in random order.

use std::time::Instant;

use shuffle_seal_ledger::{Blocks, Read, Shuffle, Standing};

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
    let read = |blocks: Blocks| Read { rows: (blocks.maps.len() * blocks.partitions.len()) as u64, blocks };
    let mut reads: Vec<_> = (0..READERS).map(blocks_of).map(read).collect();
    fastrand::Rng::with_seed(1).shuffle(&mut reads);
    let rows_by_map = vec![u64::from(READERS); MAPS as usize];
    let shuffle = Shuffle { rows_by_map: &rows_by_map, partitions: READERS, empty_when_planned: &[], was_rerun: false };
    let start = Instant::now();
    assert_eq!(shuffle_seal_ledger::settle(&shuffle, &reads), Ok(Standing::Balanced));
    println!("{name}: {} ms", start.elapsed().as_millis());
}
