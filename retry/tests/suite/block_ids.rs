use shuffle_seal_retry::*;

use crate::assert_fails;

fn widths(layout: BlockLayout) -> [u8; 3] {
    [layout.sequence_bits(), layout.partition_bits(), layout.task_bits()]
}

#[test]
fn layouts_for_spark_follow_uniffles_formula() {
    assert_eq!(widths(BlockLayout::default()), [18, 24, 21]);
    for (partitions, failures, speculation, expected) in [
        (1 << 20, 4, false, [21, 20, 22]),
        (1 << 20, 4, true, [20, 20, 23]),
        ((1 << 20) + 1, 4, false, [19, 21, 23]),
        (1 << 20, 0, false, [23, 20, 20]),
        (1 << 20, 1, true, [22, 20, 21]),
        // An even and an odd excess over 31 sequence bits.
        (1024, 4, false, [31, 15, 17]),
        (1024, 5, false, [30, 15, 18]),
        (2, 1, false, [31, 16, 16]),
        (1 << 29, 4, false, [3, 29, 31]),
        (1 << 31, 1, false, [1, 31, 31]),
    ] {
        assert_eq!(widths(BlockLayout::for_spark(partitions, failures, speculation).unwrap()), expected);
    }
}

#[test]
fn impossible_layouts_are_refused() {
    for [sequence, partition, task] in [[0, 31, 32], [32, 16, 15], [20, 20, 20], [22, 21, 21], [u32::MAX, 33, 31]] {
        assert_fails(BlockLayout::new(sequence, partition, task), ErrorKind::InvalidArgument, "1 to 31 bits");
    }
    assert_fails(BlockLayout::for_spark(1, 4, false), ErrorKind::InvalidArgument, "at least 2");
    assert_fails(BlockLayout::for_spark((1 << 29) + 1, 4, false), ErrorKind::InvalidArgument, "need 32 bits");
    assert_fails(BlockLayout::for_spark(u32::MAX, u32::MAX, true), ErrorKind::InvalidArgument, "need 64 bits");
}

#[test]
fn every_layout_packs_its_fields_from_high_to_low() {
    let mut random = fastrand::Rng::with_seed(1);
    for (s, p) in (1..=31).flat_map(|s| (32 - s..=31).map(move |p| (s, p))) {
        let t = 63 - s - p;
        let layout = BlockLayout::new(s, p, t).unwrap();
        let [sequence, partition, task] = [s, p, t].map(|bits| random.u32(..1 << bits));
        let id = layout.block_id(sequence.into(), partition.into(), task.into()).unwrap();
        let [s, p, t] = [s, p, t].map(|bits| bits as usize);
        assert_eq!(format!("{id:063b}"), format!("{sequence:0s$b}{partition:0p$b}{task:0t$b}"));
        assert_eq!(layout.split(id).unwrap(), BlockParts { sequence, partition, task });

        assert_eq!(layout.block_id((1 << s) - 1, (1 << p) - 1, (1 << t) - 1).unwrap(), i64::MAX);
        assert_fails(layout.block_id(1 << s, 0, 0), ErrorKind::IdOverflow, "sequence number");
        assert_fails(layout.block_id(0, 1 << p, 0), ErrorKind::IdOverflow, "partition");
        assert_fails(layout.block_id(0, 0, 1 << 32), ErrorKind::IdOverflow, "task attempt id");
    }
}

#[test]
fn uniffles_task_id_is_the_map_index_and_the_attempt() {
    let id = |map, attempt, failures, speculation| {
        BlockLayout::default().map_attempt_task_id(map, attempt, failures, speculation)
    };
    assert_eq!(id(0b101, 0, 1, false).unwrap(), 0b101);
    assert_eq!(id(0b101, 3, 4, false).unwrap(), 0b10111);
    assert_eq!(id(0b101, 4, 4, true).unwrap(), 0b101100);
    assert_eq!(id((1 << 19) - 1, 3, 4, false).unwrap(), (1 << 21) - 1);
    assert_fails(id(1 << 19, 0, 4, false), ErrorKind::IdOverflow, "map 524288");
    assert_fails(id(0, 3, 3, false), ErrorKind::IdOverflow, "attempts 0 to 2");
    assert_fails(id(0, 0, u32::MAX, true), ErrorKind::IdOverflow, "21 bits");
}

#[test]
fn a_filter_keeps_exactly_the_wanted_blocks_in_order() {
    let layout = BlockLayout::new(16, 16, 31).unwrap();
    let mut random = fastrand::Rng::with_seed(2);
    for round in 0..400 {
        // Close together or scattered, and from either end of the field.
        let span = [1, 70, 70_000, 1 << 31][round % 4];
        let base = if random.bool() { 0 } else { (1 << 31) - span };
        let wanted: Vec<u64> = (0..random.usize(..20)).map(|_| base + random.u64(..span)).collect();
        let near = wanted.iter().flat_map(|&task| [task.saturating_sub(1), task, (task + 1).min((1 << 31) - 1)]);
        let mut tasks: Vec<u64> = near.chain([0, (1 << 31) - 1]).collect();
        random.shuffle(&mut tasks);
        let blocks: Vec<_> =
            tasks.iter().map(|&task| (layout.block_id(random.u64(..9), 65_535, task).unwrap(), task)).collect();
        let expected: Vec<_> = blocks.iter().filter(|(_, task)| wanted.contains(task)).copied().collect();
        let ids = |blocks: &[(i64, u64)]| blocks.iter().map(|block| block.0).collect::<Vec<_>>();
        let index = |blocks: &[(i64, u64)]| -> Vec<u8> {
            blocks.iter().flat_map(|&(id, task)| [1, 2, 3, id, task as i64]).flat_map(i64::to_be_bytes).collect()
        };
        let filter = TaskFilter::new(layout, &wanted).unwrap();

        let mut actual = ids(&blocks);
        let kept = filter.retain_ids(&mut actual);
        assert_eq!(actual[..kept], ids(&expected));

        let mut actual = index(&blocks);
        actual.extend_from_within(..round % IndexRecord::SIZE);
        let kept = filter.retain_index(&mut actual);
        assert_eq!(actual[..kept], index(&expected));
    }
}

#[test]
fn a_records_task_id_is_not_cut_down_to_a_wanted_one() {
    for wanted in [&[5][..], &[5, 1 << 20]] {
        let filter = TaskFilter::new(BlockLayout::default(), wanted).unwrap();
        for task in [5 + (1 << 21), 5 + (1 << 32), 5 + i64::MIN] {
            assert_eq!(filter.retain_index([0, 0, 0, 5, task].map(i64::to_be_bytes).as_flattened_mut()), 0);
        }
    }
}

#[test]
fn a_task_without_blocks_is_named() {
    let filter = TaskFilter::new(BlockLayout::default(), &[9, 3, 3, 4]).unwrap();
    assert_fails(filter.require_blocks(&[3, 3, 8]), ErrorKind::MissingBlocks, "task attempt 4");
    assert_fails(filter.require_blocks(&[3, 3, 8]), ErrorKind::MissingBlocks, "2 of 3 tasks");
    assert_fails(TaskFilter::new(BlockLayout::default(), &[1 << 21]), ErrorKind::IdOverflow, "2097152");
}

/// Block ids in the default layout, from sequence number, partition and task.
fn ids(blocks: &[(i64, i64, i64)]) -> Vec<i64> {
    blocks.iter().map(|(sequence, partition, task)| sequence << 45 | partition << 21 | task).collect()
}

#[test]
fn a_gap_is_named_whatever_might_fill_it() {
    let filter = TaskFilter::new(BlockLayout::default(), &[3, 4]).unwrap();
    let with_gap = [(3, 6, 3), (0, 6, 4), (0, 6, 3), (1, 6, 3)];
    // A repeat, another wanted task's block and a stale one.
    for filler in [(1, 6, 3), (1, 6, 4), (2, 6, 9)] {
        let blocks = ids(&[&with_gap[..], &[filler]].concat());
        let words = "task attempt 3 has block 3 of partition 6, but block 2 is missing";
        assert_fails(filter.require_blocks(&blocks), ErrorKind::MissingBlocks, words);
        assert_fails(filter.require_block_count(&blocks, 5), ErrorKind::MissingBlocks, words);
    }
    let first_lost = ids(&[(0, 5, 3), (1, 6, 3), (0, 6, 4)]);
    assert_fails(filter.require_blocks(&first_lost), ErrorKind::MissingBlocks, "block 0 is missing");
}

#[test]
fn a_count_finds_the_loss_of_any_one_block() {
    let filter = TaskFilter::new(BlockLayout::default(), &[0, 1, 2]).unwrap();
    let mut random = fastrand::Rng::with_seed(3);
    for _ in 0..100 {
        // As Uniffle's writer numbers them: from 0 for each partition, of which a task may skip some.
        let mut written = Vec::new();
        for (task, partition) in (0..3).flat_map(|task| (0..3).map(move |partition| (task, partition))) {
            let count = random.i64(i64::from(task == partition)..4);
            written.extend((0..count).map(|sequence| (sequence, partition, task)));
        }
        let count = written.len() as u64;
        // Each twice, beside a stale task's block with a gap before it.
        let mut stored = ids(&[&written[..], &written, &[(5, 0, 3)]].concat());
        random.shuffle(&mut stored);
        filter.require_blocks(&stored).unwrap();
        filter.require_block_count(&stored, count).unwrap();
        assert_fails(filter.require_block_count(&stored, count - 1), ErrorKind::MissingBlocks, "which wrote");
        for lost in ids(&written) {
            let rest: Vec<_> = stored.iter().copied().filter(|&id| id != lost).collect();
            assert_fails(filter.require_block_count(&rest, count), ErrorKind::MissingBlocks, "fetch failure");
        }
    }
}

#[test]
fn two_distant_tasks_make_a_small_filter() {
    let layout = BlockLayout::new(16, 16, 31).unwrap();
    let memory = allocation_counter::measure(|| drop(TaskFilter::new(layout, &[0, (1 << 31) - 1]).unwrap()));
    assert!(memory.bytes_max < 1024, "{memory:?}");
}
