//! One set of partitions, as each of the four sources, on every back end.
#![no_main]

use std::iter::repeat_n;

use roaring::RoaringBitmap;
use shuffle_seal::{Backend, Source, tally};
use shuffle_seal_fuzz::{agreed_checksum, algorithm};

const MOST_PARTITIONS: usize = 70_000;

/// Each pair of bytes adds eight partitions by a bit pattern, or a run, so that a short input crosses every boundary.
fn lengths(recipe: &[[u8; 2]]) -> Vec<i64> {
    let mut lengths = Vec::new();
    for &[kind, argument] in recipe {
        let length = 1i64 << (kind % 64);
        let run = repeat_n(if kind % 2 == 0 { 0 } else { length }, usize::from(argument));
        match kind / 64 {
            0 | 1 => lengths.extend((0..8).map(|bit| length * i64::from(argument >> bit & 1))),
            2 => lengths.extend(run),
            _ => lengths.extend(repeat_n(run, 64).flatten()),
        }
        if lengths.len() > MOST_PARTITIONS {
            break;
        }
    }
    lengths
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some((&[selector, skipped], recipe)) = input.split_first_chunk() else { return };
    let algorithm = algorithm(selector);
    // An exact allocation ends against ASan's red zone, and skipping some elements moves the start off alignment.
    let all = lengths(recipe.as_chunks().0).into_boxed_slice();
    let skipped = usize::from(skipped % 64).min(all.len());
    let lengths = &all[skipped..];

    let sizes: Box<[u8]> = all.iter().map(|&length| u8::from(length != 0) << (length.trailing_zeros() % 8)).collect();
    let mut offset = 0i64;
    let mut index = vec![[0; 8]; lengths.len() + 1];
    for (entry, length) in index[1..].iter_mut().zip(lengths) {
        offset += if *length == 0 { 0 } else { 1 << (length.trailing_zeros() % 44) };
        *entry = offset.to_be_bytes();
    }
    let empty = (0..).zip(lengths).filter(|&(_, &length)| length == 0).map(|(partition, _)| partition);
    let mut empty = RoaringBitmap::from_sorted_iter(empty).unwrap();
    if selector >= 128 {
        empty.optimize();
    }
    let mut roaring = Vec::with_capacity(empty.serialized_size());
    empty.serialize_into(&mut roaring).unwrap();

    let non_empty: Vec<_> = lengths.iter().map(|&length| i32::from(length != 0)).collect();
    let checksum = agreed_checksum(Source::Lengths(lengths), algorithm).unwrap();
    for source in [
        Source::CompressedSizes(&sizes[skipped..]),
        Source::Index(index.as_flattened()),
        Source::EmptyBlocks { roaring: &roaring, partitions: lengths.len() },
    ] {
        assert_eq!(agreed_checksum(source, algorithm), Ok(checksum));
        // The column tally is the other consumer of a back end's masks.
        for backend in Backend::variants() {
            let mut columns = vec![1; lengths.len()];
            tally::add_empty_blocks(backend, source, -1, &mut columns).unwrap();
            assert!(columns == non_empty, "the tally on {backend:?}");
        }
    }
});
