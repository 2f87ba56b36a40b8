//! Stamps, through the public API.

use shuffle_seal::stamp::{self, Status, Verdict};
use shuffle_seal::{Algorithm, Error, Source};

const LENGTHS: [i64; 3] = [0, 4096, 17];
const SIZES: Source = Source::CompressedSizes(&[0, 88, 30]);

fn status(sizes: Source<'_>) -> Status<'_> {
    Status::new(3, 14, 159, sizes)
}

fn stamp() -> Vec<u8> {
    stamp::make(&LENGTHS, &status(SIZES), Algorithm::Crc32, Some(6)).unwrap()
}

fn bytes(hex: &str) -> Vec<u8> {
    (0..hex.len() / 2).map(|at| u8::from_str_radix(&hex[2 * at..][..2], 16).unwrap()).collect()
}

/// The rows were computed with zlib from docs/stamp.md. Every release must accept them.
#[test]
fn stored_stamps_are_made_and_accepted() {
    let table = std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/data/stamps.tsv")).unwrap();
    for row in table.lines().skip(1) {
        let [algorithm, epoch, shuffle_id, map_index, map_id, lengths, shape, sizes, extra, stored] =
            row.split('\t').collect::<Vec<_>>().try_into().unwrap();
        let lengths: Vec<i64> = lengths.split(',').map(|length| length.parse().unwrap()).collect();
        let (epoch, sizes, extra, stored) = (epoch.parse().ok(), bytes(sizes), bytes(extra), bytes(stored));
        let sizes = match shape {
            "lengths" => Source::Lengths(&lengths),
            "sizes" => Source::CompressedSizes(&sizes),
            "roaring" => Source::EmptyBlocks { roaring: &sizes, partitions: lengths.len() },
            _ => Source::Index(&sizes),
        };
        let status =
            Status::new(shuffle_id.parse().unwrap(), map_index.parse().unwrap(), map_id.parse().unwrap(), sizes)
                .with_extra(&extra);

        assert_eq!(stamp::make(&lengths, &status, algorithm.parse().unwrap(), epoch).unwrap(), stored, "{row}");
        assert_eq!(stamp::verify(&stored, &status, epoch), Ok(Verdict::Intact));
        assert_eq!(stamp::epoch_of(&stored), epoch);
    }
}

#[test]
fn the_verdict_says_what_changed() {
    for (status, expected) in [
        (status(SIZES), Verdict::Intact),
        (status(Source::CompressedSizes(&[0, 88, 0])), Verdict::DamagedBlocks),
        (status(Source::EmptyBlocks { roaring: &[0; 5], partitions: 3 }), Verdict::DamagedBlocks),
        (status(Source::Index(&[])), Verdict::DamagedBlocks),
        (status(Source::CompressedSizes(&[0, 88, 31])), Verdict::DamagedFields),
        (status(Source::CompressedSizes(&[0, 88, 30, 0])), Verdict::DamagedFields),
        (status(SIZES).with_extra(&[0]), Verdict::DamagedFields),
        (Status::new(4, 14, 159, SIZES), Verdict::DamagedFields),
        (Status::new(3, 15, 159, SIZES), Verdict::DamagedFields),
        (Status::new(3, 14, 160, SIZES), Verdict::DamagedFields),
    ] {
        assert_eq!(stamp::verify(&stamp(), &status, Some(6)), Ok(expected), "{status:?}");
        let in_another_epoch = if expected == Verdict::Intact { Verdict::Stale } else { expected };
        assert_eq!(stamp::verify(&stamp(), &status, Some(7)), Ok(in_another_epoch), "{status:?}");
    }
}

#[test]
fn no_flipped_bit_of_the_stamp_is_intact_or_stale() {
    for bit in 0..8 * stamp().len() {
        let mut damaged = stamp();
        damaged[bit / 8] ^= 1 << (bit % 8);
        // The two low bits choose the algorithm. The epoch and the seal start at the sixth byte.
        let expected = match bit {
            0..2 => Verdict::DamagedBlocks,
            2..40 => Verdict::DamagedStamp,
            _ => Verdict::DamagedFields,
        };
        assert_eq!(stamp::verify(&damaged, &status(SIZES), Some(6)), Ok(expected), "bit {bit}");
    }
}

#[test]
fn a_stamp_of_another_length_is_missing_or_damaged() {
    for len in (0..20).filter(|&len| len != stamp().len()) {
        let mut damaged = stamp();
        damaged.resize(len, 0);
        let expected = if len == 0 { Verdict::NoStamp } else { Verdict::DamagedStamp };
        assert_eq!(stamp::verify(&damaged, &status(SIZES), None), Ok(expected));
        assert_eq!(stamp::epoch_of(&damaged), None);
    }
}

#[test]
fn a_status_that_disagrees_with_the_lengths_gets_no_stamp() {
    let result = stamp::make(&[1, 4096, 17], &status(SIZES), Algorithm::Crc32, None);
    assert!(matches!(result, Err(Error::Mismatch { .. })));
}
