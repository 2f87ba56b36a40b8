//! Any bytes as a stamp, against a status whose own stamp is known.
#![no_main]

use shuffle_seal::stamp::{self, Status, Verdict};
use shuffle_seal::{Algorithm, Source};
use shuffle_seal_fuzz::algorithm;

libfuzzer_sys::fuzz_target!(|input: (u8, Option<u32>, &[u8], &[u8], &[u8])| {
    let (selector, epoch, sizes, extra, bytes) = input;
    let lengths: Vec<_> = sizes.iter().map(|&size| i64::from(size)).collect();
    let status = Status::new(1, 2, 3, Source::CompressedSizes(sizes)).with_extra(extra);
    let make = |algorithm, epoch| stamp::make(&lengths, &status, algorithm, epoch).unwrap();

    let genuine = make(algorithm(selector), epoch);
    assert_eq!(stamp::epoch_of(&genuine), epoch);
    // Laid over the genuine stamp, a few bytes give near misses, which random stamps never are.
    let mut altered = genuine.clone();
    altered.iter_mut().zip(bytes).for_each(|(byte, change)| *byte ^= change);

    for candidate in [bytes, &genuine, &altered] {
        let its_epoch = stamp::epoch_of(candidate);
        let is_genuine = Algorithm::ALL.iter().any(|&algorithm| make(algorithm, its_epoch) == candidate);
        let verdict = stamp::verify(candidate, &status, epoch).unwrap();
        assert_eq!(verdict == Verdict::Intact, is_genuine && (epoch.is_none() || epoch == its_epoch));
        assert_eq!(matches!(verdict, Verdict::Intact | Verdict::Stale), is_genuine);
    }

    // A damaged status may hold anything, and that is a verdict, not an error.
    for source in [Source::Index(sizes), Source::EmptyBlocks { roaring: sizes, partitions: selector.into() }] {
        stamp::verify(&genuine, &Status::new(1, 2, 3, source), epoch).map(drop).unwrap();
    }
});
