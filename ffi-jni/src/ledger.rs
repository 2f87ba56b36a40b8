//! The native method of `Balance.java`.

use shuffle_seal_ledger::{Blocks, Mismatch, Read, Shuffle, Standing};

use crate::edge::{Env, Native, Natural, Throw, natives, natural};

pub(crate) const NATIVES: &[Native] = natives![
    settle => settle(
        rows_by_map: Vec<i64>, partitions: Natural, empty_when_planned: Vec<i32>, was_rerun: bool, reads: Vec<i64>
    ) -> Vec<i64>,
];

/// A read is five numbers: the ends of its maps and of its partitions, and its rows. The result is three: the kind of
/// outcome, as `Balance.java` numbers them, and two counts that differ.
fn settle(
    _: &mut Env,
    rows_by_map: Vec<i64>,
    partitions: Natural,
    empty_when_planned: Vec<i32>,
    was_rerun: bool,
    reads: Vec<i64>,
) -> Result<Vec<i64>, Throw> {
    let (reads, []) = reads.as_chunks() else {
        return Err(Throw::illegal_argument("a read has five numbers"));
    };
    let range = |start: i64, end: i64| start.max(0) as u32..end.max(0) as u32;
    let read = |&[start_map, end_map, start, end, rows]: &[i64; 5]| Read {
        blocks: Blocks { maps: range(start_map, end_map), partitions: range(start, end) },
        rows: rows.cast_unsigned(),
    };
    let empty_when_planned: Vec<_> = empty_when_planned.into_iter().map(natural).collect::<Result<_, _>>()?;
    let shuffle = Shuffle {
        rows_by_map: bytemuck::cast_slice(&rows_by_map),
        partitions: partitions.0,
        empty_when_planned: &empty_when_planned,
        was_rerun,
    };
    let outcome = match shuffle_seal_ledger::settle(&shuffle, &reads.iter().map(read).collect::<Vec<_>>()) {
        Ok(Standing::Balanced) => [0, 0, 0],
        Ok(Standing::Incomplete) => [1, 0, 0],
        Err(Mismatch::Written { written, read }) => [2, written, read],
        Err(Mismatch::ReadTwice { first, second }) => [3, first, second],
    };
    Ok(outcome.map(u64::cast_signed).to_vec())
}
