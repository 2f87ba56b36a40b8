//! Finds lost blocks from their ids. A writer numbers its blocks for each partition 0, 1, 2 and so on, so each loss
//! shows as a gap, except that of the last ones.

use crate::{BlockLayout, Error, ErrorKind};

/// Counts the distinct blocks of the sorted `tasks`, unless a task has none or a gap.
pub(super) fn count_without_gaps(layout: BlockLayout, tasks: &[u32], block_ids: &[i64]) -> Result<u64, Error> {
    let wanted = |&id: &i64| {
        let parts = layout.parts(id.cast_unsigned());
        tasks.binary_search(&parts.task).is_ok().then_some((parts.task, parts.partition, parts.sequence))
    };
    let mut blocks: Vec<_> = block_ids.iter().filter_map(wanted).collect();
    blocks.sort_unstable();
    blocks.dedup();

    let mut absent = tasks.iter().filter(|task| blocks.binary_search_by_key(*task, |block| block.0).is_err());
    if let Some(task) = absent.next() {
        return Err(missing(format!(
            "no block from task attempt {task}, whose status says non-empty ({} of {} tasks have none)",
            absent.count() + 1,
            tasks.len()
        )));
    }
    for run in blocks.chunk_by(|a, b| (a.0, a.1) == (b.0, b.1)) {
        if let Some((&(task, partition, found), lost)) = run.iter().zip(0..).find(|&(block, due)| block.2 != due) {
            return Err(missing(format!(
                "task attempt {task} has block {found} of partition {partition}, but block {lost} is missing"
            )));
        }
    }
    Ok(blocks.len() as u64)
}

pub(super) fn missing(problem: String) -> Error {
    Error::new(ErrorKind::MissingBlocks, format!("{problem}; report a fetch failure"))
}
