//! The native methods of `NativeStatus.java`.

use std::array;

use shuffle_seal::stamp::{self, Status};
use shuffle_seal::{Backend, Source, tally};

use crate::edge::{Array, Env, Native, Throw, natives};

pub(crate) const NATIVES: &[Native] = natives![
    tallySizes => tally_sizes(sizes: Array<u8>, tag: i32, columns: Array<i32>) -> (),
    tallyBitmap => tally_bitmap(roaring: Array<u8>, tag: i32, columns: Array<i32>) -> (),
    verifyBatch => verify_batch(records: Array<u8>, count: i32, shuffle_id: i32, partitions: i32) -> i64,
];

/// Sets bit `i` if the seal of record `i` holds. `CompressedBatch.java` lays the records out, and keeps them few and short.
fn verify_batch(env: &mut Env, records: Array<u8>, count: i32, shuffle_id: i32, partitions: i32) -> Result<i64, Throw> {
    const IDS: usize = 4 + 8;
    const EXTRA: usize = 8;
    const STAMP: usize = 9;

    let partitions = partitions as usize;
    let records = env.critical().pin(records)?;
    let mut intact = 0;
    for (bit, record) in records.chunks_exact(IDS + EXTRA + partitions + STAMP).take(count as usize).enumerate() {
        let map_index = i32::from_be_bytes(array::from_fn(|at| record[at]));
        let map_id = i64::from_be_bytes(array::from_fn(|at| record[4 + at]));
        let (extra, stored) = record[IDS..].split_at(EXTRA);
        let (sizes, stamp) = stored.split_at(partitions);
        let status = Status::new(shuffle_id, map_index, map_id, Source::CompressedSizes(sizes)).with_extra(extra);
        intact |= i64::from(stamp::is_sealed(stamp, &status)) << bit;
    }
    Ok(intact)
}

fn tally_sizes(env: &mut Env, sizes: Array<u8>, tag: i32, columns: Array<i32>) -> Result<(), Throw> {
    in_one_pin(env, sizes, tag, columns, |sizes| Source::CompressedSizes(sizes))
}

fn tally_bitmap(env: &mut Env, roaring: Array<u8>, tag: i32, columns: Array<i32>) -> Result<(), Throw> {
    let partitions = columns.length();
    in_one_pin(env, roaring, tag, columns, |roaring| Source::EmptyBlocks { roaring, partitions })
}

/// Java keeps the pin short, by tallying the largest shuffles itself.
fn in_one_pin(
    env: &mut Env,
    bytes: Array<u8>,
    tag: i32,
    columns: Array<i32>,
    source: impl Fn(&[u8]) -> Source,
) -> Result<(), Throw> {
    let backend = Backend::selected()?;
    let critical = env.critical();
    let bytes = critical.pin(bytes)?;
    // SAFETY: The only other pin is of an array of another type, and the tally is not shared until it is complete.
    let mut columns = unsafe { critical.pin_mut(columns) }?;
    Ok(tally::add_empty_blocks(backend, source(&bytes), tag, &mut columns)?)
}
