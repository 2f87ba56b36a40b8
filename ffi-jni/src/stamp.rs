//! The native methods of `NativeStatus.java`. Java keeps their pins short, by tallying the largest shuffles itself.

use shuffle_seal::{Backend, Source, tally};

use crate::edge::{Array, Env, Native, Throw, natives};

pub(crate) const NATIVES: &[Native] = natives![
    markSizes => mark_sizes(sizes: Array<u8>, rows: Array<i64>, row: i32) -> (),
    markBitmap => mark_bitmap(roaring: Array<u8>, partitions: i32, rows: Array<i64>, row: i32) -> (),
    addRows => add_rows(rows: Array<i64>, tags: Vec<i32>, count: i32, columns: Array<i32>) -> (),
];

fn mark_sizes(env: &mut Env, sizes: Array<u8>, rows: Array<i64>, row: i32) -> Result<(), Throw> {
    mark(env, sizes, sizes.length(), rows, row, |sizes| Source::CompressedSizes(sizes))
}

fn mark_bitmap(env: &mut Env, roaring: Array<u8>, partitions: i32, rows: Array<i64>, row: i32) -> Result<(), Throw> {
    let partitions = partitions as usize;
    mark(env, roaring, partitions, rows, row, |roaring| Source::EmptyBlocks { roaring, partitions })
}

fn mark(
    env: &mut Env,
    bytes: Array<u8>,
    partitions: usize,
    rows: Array<i64>,
    row: i32,
    source: impl Fn(&[u8]) -> Source,
) -> Result<(), Throw> {
    let (backend, width) = (Backend::selected()?, partitions.div_ceil(64));
    let critical = env.critical();
    let bytes = critical.pin(bytes)?;
    // SAFETY: The only other pin is of an array of another type, and a tally's rows belong to one thread.
    let mut rows = unsafe { critical.pin_mut(rows) }?;
    Ok(tally::mark(backend, source(&bytes), bytemuck::cast_slice_mut(&mut rows[row as usize * width..][..width]))?)
}

fn add_rows(env: &mut Env, rows: Array<i64>, tags: Vec<i32>, count: i32, columns: Array<i32>) -> Result<(), Throw> {
    let backend = Backend::selected()?;
    let critical = env.critical();
    let rows = critical.pin(rows)?;
    // SAFETY: The only other pin is of an array of another type, and the tally is not shared until it is complete.
    let mut columns = unsafe { critical.pin_mut(columns) }?;
    tally::add_rows(backend, bytemuck::cast_slice(&rows), &tags[..count as usize], &mut columns);
    Ok(())
}
