use roaring::RoaringBitmap;
use shuffle_seal::{Algorithm, Backend, Error, IndexError, MAX_PARTITIONS, Source, reference, verify};

use crate::inputs::serialize;

/// The error that the reference and every back end agree on.
fn refusal(source: Source<'_>) -> Error {
    let error = reference::compute(source, Algorithm::Crc32).unwrap_err();
    for backend in Backend::variants() {
        for algorithm in [Algorithm::Crc32, Algorithm::Adler32] {
            assert_eq!(backend.compute(source, algorithm).as_ref(), Err(&error), "{backend:?}");
        }
    }
    error
}

fn index(offsets: &[i64]) -> Vec<u8> {
    offsets.iter().flat_map(|offset| offset.to_be_bytes()).collect()
}

#[test]
fn algorithm_names_parse_in_any_case_and_others_list_the_three() {
    assert_eq!(
        ["crc32", "Adler32", "CRC32c"].map(str::parse).as_slice(),
        Algorithm::ALL.iter().copied().map(Ok).collect::<Vec<_>>()
    );
    let error = "md5\n".parse::<Algorithm>().unwrap_err();
    assert_eq!(error.to_string(), r#"unknown algorithm "md5\n": expected CRC32, ADLER32 or CRC32C"#);
    assert_eq!(Algorithm::from_id(3), Err(Error::UnknownAlgorithm("3".into())));
}

#[test]
fn an_absent_checksum_means_all_empty() {
    let verdict =
        |lengths, expected| verify(Source::Lengths(lengths), Algorithm::Crc32, expected).map_err(|e| e.to_string());
    assert_eq!(verdict(&[0, 0], None), Ok(()));
    assert_eq!(verdict(&[9, 0], None), Err("checksum mismatch: expected none, found 2144df1c".into()));
    assert_eq!(verdict(&[0, 0], Some(0)), Err("checksum mismatch: expected 00000000, found none".into()));
}

#[test]
fn one_partition_past_the_limit_is_refused() {
    let partitions = MAX_PARTITIONS + 1;
    let zeros = vec![0i64; partitions + 1];
    let bytes: &[u8] = bytemuck::cast_slice(&zeros);
    let [roaring, _] = &serialize(RoaringBitmap::new());
    for source in [
        Source::Lengths(&zeros[..partitions]),
        Source::CompressedSizes(&bytes[..partitions]),
        Source::Index(bytes),
        Source::EmptyBlocks { roaring, partitions },
    ] {
        assert_eq!(refusal(source), Error::TooManyPartitions(partitions));
    }
    assert_eq!(refusal(Source::EmptyBlocks { roaring, partitions: usize::MAX }), Error::TooManyPartitions(usize::MAX));
}

#[test]
fn an_index_must_hold_whole_offsets_from_zero() {
    assert_eq!(refusal(Source::Index(&[])), IndexError::Empty.into());
    assert_eq!(refusal(Source::Index(&[0; 17])), IndexError::Ragged(17).into());
    assert_eq!(refusal(Source::Index(&index(&[5, 9]))), IndexError::NonZeroStart(5).into());
}

#[test]
fn a_decrease_is_named_wherever_it_is() {
    for (entries, step) in [(20, 1), (200, 1), (4200, 61)] {
        for entry in (1..entries).rev().step_by(step) {
            // From a large offset, the difference to a very negative one overflows and looks like growth.
            for (scale, wrong) in [(10, None), (1 << 50, Some(i64::MIN)), (1 << 32, Some(-1))] {
                let mut offsets: Vec<_> = (0..entries as i64).map(|i| i * scale).collect();
                let previous = offsets[entry - 1];
                let offset = wrong.unwrap_or(previous - 1);
                offsets[entry..].iter_mut().zip(0..).for_each(|(later, i)| *later = offset + i);
                let expected = IndexError::Decreasing { entry, offset, previous };
                assert_eq!(refusal(Source::Index(&index(&offsets))), expected.into());
            }
        }
    }
}

/// An array, a run, a bitmap and another array container, the last one past the partition count.
fn bitmaps() -> [Vec<u8>; 2] {
    let mut empty: RoaringBitmap = [3, 9, 0xFFFF_0001].into_iter().collect();
    empty.insert_range(70_000..70_100);
    empty.insert_range(71_000..71_100);
    empty.extend((0..4100).map(|i| (2 << 16) + 3 * i));
    serialize(empty)
}

#[test]
fn a_bitmap_cut_short_or_too_long_is_refused() {
    for whole in bitmaps() {
        let reason = |roaring| refusal(Source::EmptyBlocks { roaring, partitions: 100 }).to_string();
        for length in (0..80).chain([1000, whole.len() - 3, whole.len() - 1]) {
            assert!(reason(&whole[..length]).ends_with("it is truncated"), "{length}");
        }
        let longer = [&whole[..], &[0]].concat();
        assert!(reason(&longer).ends_with(&format!("byte {}: bytes follow the last container", whole.len())));
    }
}

#[test]
fn each_fault_of_a_bitmap_is_named() {
    let [plain, with_runs] = bitmaps();
    // With runs: cookie at 0, run flags at 4, descriptions at 5, offsets at 21, containers at 37, 41 and 51.
    let faults: [(&[u8], usize, &[u8], &str); 10] = [
        (&plain, 0, &[0], "byte 0: it does not start with a Roaring cookie"),
        (&plain, 4, &[255; 4], "byte 4: it claims more than 65536 containers"),
        (&plain, 4, &[0, 0, 1, 0], "byte 8: it is truncated"),
        (&with_runs, 9, &[0], "byte 9: the container keys do not ascend"),
        (&with_runs, 25, &[40], "byte 41: a container is not where the header says"),
        (&with_runs, 39, &[3], "byte 37: the values of an array container do not ascend"),
        (&with_runs, 45, &[0, 8], "byte 41: the runs of a container overlap or pass its end"),
        (&with_runs, 47, &[255, 255], "byte 41: the runs of a container overlap or pass its end"),
        (&with_runs, 45, &[98], "byte 41: a container does not hold as many values as the header says"),
        (&with_runs, 51, &[0], "byte 51: a container does not hold as many values as the header says"),
    ];
    for (whole, at, bytes, expected) in faults {
        let mut roaring = whole.to_vec();
        roaring[at..at + bytes.len()].copy_from_slice(bytes);
        let error = refusal(Source::EmptyBlocks { roaring: &roaring, partitions: 200_000 });
        assert_eq!(error.to_string(), format!("malformed Roaring bitmap at {expected}"));
    }
}
