//! Memory, at the size of a large job.

use allocation_counter::measure;
use shuffle_seal_ledger::{Read, Shuffle, Standing, settle};

use crate::model::column;

const MAPS: u32 = 20_000;
const READERS: u32 = 10_000;

#[test]
fn settling_takes_memory_by_maps_and_readers_and_keeps_none() {
    let rows_by_map = vec![u64::from(READERS); MAPS as usize];
    let shuffle = Shuffle { rows_by_map: &rows_by_map, partitions: READERS, empty_when_planned: &[], was_rerun: false };
    let reads: Vec<_> = (0..READERS).map(|task| Read { blocks: column(task..task + 1), rows: MAPS.into() }).collect();
    let memory = measure(|| assert_eq!(settle(&shuffle, &reads), Ok(Standing::Balanced)));
    assert!(memory.bytes_max < 150 * u64::from(READERS), "{memory:?}");
    assert_eq!(memory.bytes_current, 0);
}
