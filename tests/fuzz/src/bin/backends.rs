//! One set of partitions, as one of the four sources, on every back end.
#![no_main]

use std::iter::repeat_n;

use roaring::RoaringBitmap;
use shuffle_seal::{Backend, Source, tally};
use shuffle_seal_fuzz::{agreed_checksum, algorithm};

/// Enough for three windows, and for more empty partitions than an array container holds.
const MOST_PARTITIONS: usize = 4_500;

/// Each pair of bytes adds a bit pattern or a run, so that a short input crosses every boundary.
fn lengths(recipe: &[[u8; 2]]) -> Vec<i64> {
    let mut lengths = Vec::new();
    for &[kind, argument] in recipe {
        let length = 1i64 << (kind % 64);
        let pattern: [i64; 8] = std::array::from_fn(|bit| length * i64::from(argument >> bit & 1));
        let same = if kind % 2 == 0 { 0 } else { length };
        match kind / 64 {
            0 => lengths.extend(pattern),
            1 => lengths.extend(pattern.repeat(usize::from(kind % 64))),
            2 => lengths.extend(repeat_n(same, argument.into())),
            _ => lengths.extend(repeat_n(same, 16 * usize::from(argument))),
        }
        if lengths.len() > MOST_PARTITIONS {
            break;
        }
    }
    lengths.truncate(MOST_PARTITIONS);
    lengths
}

fn index(lengths: &[i64]) -> Box<[[u8; 8]]> {
    let ends = lengths.iter().scan(0, |offset, &length| {
        *offset += i64::from(length != 0) << (length.trailing_zeros() % 44);
        Some(*offset)
    });
    [0].into_iter().chain(ends).map(i64::to_be_bytes).collect()
}

fn bitmap(lengths: &[i64], with_runs: bool) -> Box<[u8]> {
    let empty = (0..).zip(lengths).filter(|&(_, &length)| length == 0).map(|(partition, _)| partition);
    let (mut empty, mut roaring) = (RoaringBitmap::from_sorted_iter(empty).unwrap(), Vec::new());
    if with_runs {
        empty.optimize();
    }
    empty.serialize_into(&mut roaring).unwrap();
    roaring.into()
}

/// The column tally is the other consumer of a back end's masks.
fn check_tally(source: Source, lengths: &[i64], choice: u8) {
    let backend = Backend::variants().nth(usize::from(choice) % Backend::variants().count()).unwrap();
    let (mut row, mut columns) = (vec![0; lengths.len().div_ceil(64)], vec![1; lengths.len()]);
    tally::mark(backend, source, &mut row).unwrap();
    tally::add_rows(backend, &row, &[-1], &mut columns);
    assert!(columns.into_iter().eq(lengths.iter().map(|&length| i32::from(length != 0))), "{backend:?}");
}

// An input chooses one source and one consumer, since the fuzzer learns more from many inputs than from thorough ones.
libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some((&[shape, consumer, skipped], recipe)) = input.split_first_chunk() else { return };
    // An exact allocation ends against ASan's red zone, and skipping some elements moves the start off alignment.
    let all = lengths(recipe.as_chunks().0).into_boxed_slice();
    let skipped = usize::from(skipped % 64).min(all.len());
    let lengths = &all[skipped..];
    let check = |source: Source| match consumer {
        ..192 => assert!(agreed_checksum(source, algorithm(consumer)).is_ok()),
        _ => check_tally(source, lengths, consumer),
    };
    match shape % 5 {
        0 => check(Source::Lengths(lengths)),
        1 => {
            let sizes: Box<[u8]> = all.iter().map(|&it| u8::from(it != 0) << (it.trailing_zeros() % 8)).collect();
            check(Source::CompressedSizes(&sizes[skipped..]));
        }
        2 => check(Source::Index(index(lengths).as_flattened())),
        kind => check(Source::EmptyBlocks { roaring: &bitmap(lengths, kind == 4), partitions: lengths.len() }),
    }
});
