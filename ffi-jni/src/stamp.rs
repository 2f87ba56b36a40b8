//! The native methods of `NativeStatus.java`.

use shuffle_seal::{Backend, Source, tally};

use crate::edge::{Array, Env, Native, Throw, natives};

pub(crate) const NATIVES: &[Native] = natives![
    tallySizes => tally_sizes(sizes: Array<u8>, tag: i32, columns: Array<i32>) -> (),
    tallyBitmap => tally_bitmap(roaring: Array<u8>, tag: i32, columns: Array<i32>) -> (),
];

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
