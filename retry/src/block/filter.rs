use std::cell::Cell;
use std::collections::HashSet;

use super::completeness::{count_without_gaps, missing};
use crate::{BlockLayout, Error, IndexRecord};

/// A table may always have this many entries, and this many more for each task.
const TABLE_FLOOR: usize = 1 << 16;
const TABLE_PER_TASK: usize = 64;

/// The task attempts whose blocks a reader wants: those named by the current, non-empty map statuses.
///
/// Every other block is stale: written by a failed or speculative attempt, or by a straggler of an old epoch.
#[derive(Clone, Debug)]
pub struct TaskFilter {
    layout: BlockLayout,
    tasks: Vec<u32>,
    lookup: Lookup,
}

#[derive(Clone, Debug)]
enum Lookup {
    /// The tasks of a stage have ids close together, so one load tells whether `first + i` is wanted.
    Table { first: u64, wanted: Box<[bool]> },
    /// Ids so far apart that a table would be out of proportion to their number.
    Scattered(HashSet<u64>),
}

impl TaskFilter {
    /// A filter that keeps the blocks of these task attempts.
    ///
    /// # Errors
    /// [`IdOverflow`](crate::ErrorKind::IdOverflow) if an id does not fit the layout.
    pub fn new(layout: BlockLayout, task_attempt_ids: &[u64]) -> Result<Self, Error> {
        let mut tasks = task_attempt_ids.iter().map(|&id| layout.task_id(id)).collect::<Result<Vec<_>, _>>()?;
        tasks.sort_unstable();
        tasks.dedup();
        let first = tasks.first().copied().unwrap_or(0);
        let span = tasks.last().map_or(0, |last| (last - first) as usize + 1);
        let lookup = if span <= TABLE_FLOOR + TABLE_PER_TASK * tasks.len() {
            let mut wanted = vec![false; span].into_boxed_slice();
            for task in &tasks {
                wanted[(task - first) as usize] = true;
            }
            Lookup::Table { first: first.into(), wanted }
        } else {
            Lookup::Scattered(tasks.iter().map(|&task| task.into()).collect())
        };
        Ok(Self { layout, tasks, lookup })
    }

    /// Moves the wanted block ids to the front, in order, and returns their number.
    #[must_use = "the ids past the returned count are left over"]
    pub fn retain_ids(&self, block_ids: &mut [i64]) -> usize {
        let mask = u64::from(self.layout.task_mask());
        self.retain(block_ids, move |id| id.cast_unsigned() & mask)
    }

    /// Moves the wanted records of a Uniffle index file to the front, in order, and returns their length in bytes.
    /// Like Uniffle's reader, it goes by a record's task attempt id, so it drops one that has -1. Part of a record at
    /// the end is dropped.
    #[must_use = "the bytes past the returned length are left over"]
    pub fn retain_index(&self, index: &mut [u8]) -> usize {
        let task_of = |record: &_| IndexRecord::decode(record).task_attempt_id.cast_unsigned();
        self.retain(index.as_chunks_mut().0, task_of) * IndexRecord::SIZE
    }

    /// Checks that each wanted task has at least one of these blocks, and that its sequence numbers for each partition
    /// run from 0 with no gap. Order and repeats don't matter. Pass the ids from all servers of a partition together.
    ///
    /// The loss of a task's last blocks leaves no gap: [`require_block_count`](Self::require_block_count) finds that.
    ///
    /// # Errors
    /// [`MissingBlocks`](crate::ErrorKind::MissingBlocks), naming the task.
    pub fn require_blocks(&self, block_ids: &[i64]) -> Result<(), Error> {
        count_without_gaps(self.layout, &self.tasks, block_ids).map(drop)
    }

    /// As [`require_blocks`](Self::require_blocks), and the wanted tasks must have `expected` distinct blocks in all:
    /// the sum of what they wrote to the partitions being read.
    ///
    /// # Errors
    /// [`MissingBlocks`](crate::ErrorKind::MissingBlocks), also for too many, since the count then proves nothing.
    pub fn require_block_count(&self, block_ids: &[i64], expected: u64) -> Result<(), Error> {
        let found = count_without_gaps(self.layout, &self.tasks, block_ids)?;
        if found == expected {
            return Ok(());
        }
        Err(missing(format!("found {found} blocks of the {} wanted tasks, which wrote {expected}", self.tasks.len())))
    }

    fn retain<T: Copy>(&self, items: &mut [T], task_of: impl Fn(&T) -> u64) -> usize {
        match &self.lookup {
            &Lookup::Table { first, ref wanted } => {
                let wanted = &wanted[..];
                let position = move |item: &T| usize::try_from(task_of(item).wrapping_sub(first)).ok();
                compact(items, move |item| position(item).and_then(|at| wanted.get(at)).is_some_and(|&keep| keep))
            }
            Lookup::Scattered(tasks) => compact(items, |item| tasks.contains(&task_of(item))),
        }
    }
}

/// Stores every item and advances only past those kept: stale blocks come at random, and a branch would mispredict.
fn compact<T: Copy>(items: &mut [T], keep: impl Fn(&T) -> bool) -> usize {
    // A group of fixed size is unrolled, and needs one bounds check in all.
    const GROUP: usize = 8;
    let items = Cell::from_mut(items).as_slice_of_cells();
    let copy_kept = |from: &[Cell<T>], to: &[Cell<T>]| {
        from.iter().map(Cell::get).fold(0, |kept, item| {
            to[kept].set(item);
            kept + usize::from(keep(&item))
        })
    };
    let (groups, rest) = items.as_chunks::<GROUP>();
    let kept = groups.iter().fold(0, |kept, group| kept + copy_kept(group, &items[kept..][..GROUP]));
    kept + copy_kept(rest, &items[kept..])
}
