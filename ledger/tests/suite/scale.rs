//! Memory, at the size of a large job.

use allocation_counter::measure;
use shuffle_seal_ledger::{Attempt, Ledger, Output, Read, Standing, Sum};

use crate::model::column;

const MAPS: u32 = 20_000;
const READERS: u32 = 10_000;

#[test]
fn open_account_takes_memory_by_readers_and_a_closed_one_none() {
    let mut ledger = Ledger::new(MAPS, READERS);
    let rows = |rows: u32| Sum { rows: rows.into(), digest: 0 };
    (0..MAPS)
        .for_each(|map| ledger.wrote(map, Some(Output { sum: rows(READERS), counts: Some(0), placement: 0 }), false));
    let mut settle = |stage| {
        let attempt = Attempt { stage, number: 0 };
        ledger.begin(attempt, &[], true, None);
        for task in 0..READERS {
            let read = Read { attempt, task, blocks: column(task..task + 1), generation: 0, sum: rows(MAPS) };
            assert_eq!(ledger.read(read), None);
        }
        assert_eq!(ledger.close(attempt), Some(Standing::Balanced));
    };
    settle(0);
    let memory = measure(|| (1..4).for_each(&mut settle));
    assert!(memory.bytes_max < 300 * u64::from(READERS), "{memory:?}");
    assert_eq!(memory.bytes_current, 0);
}
