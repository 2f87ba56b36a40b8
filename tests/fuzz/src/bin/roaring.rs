//! Any bytes as a bitmap of empty blocks, with the `roaring` crate as a second opinion on what they mean.
#![no_main]

use roaring::RoaringBitmap;
use shuffle_seal::Source;
use shuffle_seal_fuzz::{agreed_checksum, algorithm};

// The last three bytes give the algorithm and the partition count, so that a plain bitmap is nearly a seed.
libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some((roaring, &[selector, low, high])) = input.split_last_chunk() else { return };
    let partitions = usize::from(u16::from_le_bytes([low, high])) + (usize::from(selector.saturating_sub(252)) << 16);
    let algorithm = algorithm(selector);
    let ours = agreed_checksum(Source::EmptyBlocks { roaring, partitions }, algorithm);

    if let (Ok(ours), Ok(empty)) = (ours, RoaringBitmap::deserialize_from(roaring)) {
        let mut sizes = vec![1; partitions];
        empty.range(..partitions as u32).for_each(|partition| sizes[partition as usize] = 0);
        assert_eq!(shuffle_seal::compute(Source::CompressedSizes(&sizes), algorithm), Ok(ours));
    }
});
