//! Reruns of maps, and retries of the reading stage.

use shuffle_seal_ledger::{Attempt, Blocks, Finding, Mismatch, Output, Read, Rerun, Standing, Sum};

use crate::model::{FIRST, SECOND, Shuffle, column};

const HARMLESS: Rerun = Rerun { is_ours: false, moves_rows: false, rebatches: false };

/// Two maps and two partitions. Task 0 has read partition 0.
fn half_read(writes: Option<u32>) -> Shuffle {
    let mut shuffle = Shuffle::of(vec![vec![vec![1], vec![2]], vec![vec![3], vec![4]]], 2);
    shuffle.ledger.begin(FIRST, &[0, 1], true, writes);
    assert_eq!(read(&mut shuffle, FIRST, 0), None);
    shuffle
}

fn read(shuffle: &mut Shuffle, attempt: Attempt, task: u32) -> Option<Finding> {
    shuffle.ledger.read(shuffle.read(attempt, task, column(task..task + 1)))
}

fn rerun(shuffle: &mut Shuffle, blocks: [&[u64]; 2], is_ours: bool) {
    shuffle.blocks[1] = blocks.map(<[u64]>::to_vec).to_vec();
    shuffle.register(1, is_ours);
}

#[test]
fn equal_rerun_changes_nothing() {
    let mut shuffle = half_read(None);
    rerun(&mut shuffle, [&[3], &[4]], true);
    shuffle.ledger.begin(SECOND, &[1], false, None);
    assert_eq!(read(&mut shuffle, SECOND, 1), None);
    assert_eq!(shuffle.ledger.close(FIRST), None, "news of the first attempt's end comes late");
    assert_eq!(shuffle.ledger.close(SECOND), Some(Standing::Balanced));
}

#[test]
fn mix_says_who_caused_the_rerun_and_whether_rows_moved() {
    let cases: [([&[u64]; 2], bool, bool); 4] = [
        ([&[30], &[40]], false, false),
        ([&[4], &[3]], true, false),
        ([&[3, 4], &[]], false, true),
        ([&[3], &[]], true, true),
    ];
    for (blocks, is_ours, moves_rows) in cases {
        let mut shuffle = half_read(None);
        rerun(&mut shuffle, blocks, is_ours);
        shuffle.ledger.begin(SECOND, &[1], false, None);
        assert_eq!(read(&mut shuffle, SECOND, 1), Some(Finding::Mixed(Rerun { is_ours, moves_rows, ..HARMLESS })));
        assert_eq!(shuffle.ledger.close(SECOND), Some(Standing::Rerun));
    }
}

#[test]
fn counts_are_still_compared_after_a_harmless_rerun() {
    let mut shuffle = half_read(None);
    rerun(&mut shuffle, [&[30], &[40]], false);
    let short = Read { sum: Sum { rows: 1, digest: 2 }, ..shuffle.read(FIRST, 1, column(1..2)) };
    let rows = |rows| Sum { rows, digest: 0 };
    let lost = Mismatch::Written { written: rows(4), read: rows(3) };
    assert_eq!(shuffle.ledger.read(short), Some(Finding::Unbalanced(lost)));
}

#[test]
fn stage_that_spark_runs_again_whole_is_no_mix() {
    let mut shuffle = half_read(None);
    let straggler = shuffle.read(FIRST, 1, column(1..2));
    rerun(&mut shuffle, [&[3, 4], &[]], true);
    shuffle.ledger.begin(SECOND, &[0, 1], true, None);
    assert_eq!(read(&mut shuffle, SECOND, 1), None);
    assert_eq!(shuffle.ledger.read(straggler), Some(Finding::Superseded));
    assert_eq!(read(&mut shuffle, SECOND, 0), None);
    assert_eq!(shuffle.ledger.close(SECOND), Some(Standing::Balanced));
}

#[test]
fn finished_stage_that_lost_some_output_remembers_what_the_rest_was_made_from() {
    for (tasks, finding) in [(&[1][..], Some(Finding::Mixed(HARMLESS))), (&[0, 1], None)] {
        let mut shuffle = half_read(Some(9));
        read(&mut shuffle, FIRST, 1);
        assert_eq!(shuffle.ledger.close(FIRST), Some(Standing::Balanced));
        rerun(&mut shuffle, [&[30], &[40]], false);
        let later_job = Attempt { stage: 20, number: 0 };
        shuffle.ledger.begin(later_job, tasks, tasks.len() == 2, Some(9));
        assert_eq!(read(&mut shuffle, later_job, 1), finding);
    }
}

#[test]
fn discarded_attempt_supersedes_its_readers_and_the_next_starts_afresh() {
    let mut shuffle = half_read(Some(9));
    shuffle.ledger.discard(FIRST.stage);
    assert_eq!(read(&mut shuffle, FIRST, 1), Some(Finding::Superseded));
    shuffle.ledger.begin(SECOND, &[0, 1], true, Some(9));
    assert_eq!(read(&mut shuffle, SECOND, 1), None);
    assert_eq!(read(&mut shuffle, FIRST, 0), Some(Finding::Superseded));
    assert_eq!(shuffle.ledger.close(SECOND), Some(Standing::Incomplete));
}

#[test]
fn reader_of_whole_maps_is_settled_at_once() {
    let mut shuffle = half_read(None);
    let whole_map =
        Read { sum: Sum { rows: 2, digest: 8 }, ..shuffle.read(FIRST, 5, Blocks { maps: 1..2, partitions: 0..2 }) };
    let changed = Mismatch::Written { written: Sum { rows: 2, digest: 7 }, read: whole_map.sum };
    assert_eq!(shuffle.ledger.read(whole_map), Some(Finding::Unbalanced(changed)));
}

#[test]
fn map_that_does_not_say_what_it_wrote_leaves_the_account_undecided() {
    let mut shuffle = half_read(None);
    shuffle.blocks[1][1].clear();
    shuffle.ledger.wrote(1, None, false);
    assert_eq!(read(&mut shuffle, FIRST, 1), None);
    assert_eq!(shuffle.ledger.close(FIRST), Some(Standing::Unknown));
}

#[test]
fn rerun_that_makes_other_batches_has_no_counts_to_compare() {
    let mut shuffle = half_read(None);
    shuffle.blocks[1][0].push(5);
    let sum = Sum { rows: 3, digest: 12 };
    shuffle.ledger.wrote(1, Some(Output { sum, counts: None, placement: 0 }), false);
    assert_eq!(read(&mut shuffle, FIRST, 1), Some(Finding::Mixed(Rerun { rebatches: true, ..HARMLESS })));
    assert_eq!(shuffle.ledger.close(FIRST), Some(Standing::Rerun));
}
