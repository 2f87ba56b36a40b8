//! The check that a back end passes before its first use, in case a CPU or a hypervisor claims more than it does.

use crate::{Algorithm, Backend, Source};

const PARTITIONS: usize = 600;

/// Partitions 5,000, 5,001 and 40,000.
const EMPTY_BLOCKS: &[u8] = b"\x3a\x30\0\0\x01\0\0\0\0\0\x02\0\x10\0\0\0\x88\x13\x89\x13\x40\x9c";

/// The checksums of the arrays, and of a million partitions with those empty blocks.
const ANSWERS: [(Algorithm, u32, u32); 3] = [
    (Algorithm::Crc32, 0x0c68_1f3b, 0x0365_d4d9),
    (Algorithm::Adler32, 0xc8a5_adc4, 0xce87_2106),
    (Algorithm::Crc32c, 0x65ec_4aa2, 0x6cc2_d261),
];

pub(super) fn hold_on(backend: Backend) -> bool {
    let (mut lengths, mut sizes, mut index) = ([0; PARTITIONS], [0; PARTITIONS], [[0; 8]; PARTITIONS + 1]);
    let mut offset = 0i64;
    for partition in 0..PARTITIONS {
        if partition * partition % 11 < 5 {
            lengths[partition] = 1 << (partition % 64);
            sizes[partition] = 1 << (partition % 8);
            offset += 1 << (partition % 48);
        }
        index[partition + 1] = offset.to_be_bytes();
    }
    let arrays = [Source::Lengths(&lengths), Source::CompressedSizes(&sizes), Source::Index(index.as_flattened())];
    let bitmap = Source::EmptyBlocks { roaring: EMPTY_BLOCKS, partitions: 1_000_000 };

    ANSWERS.into_iter().all(|(algorithm, of_arrays, of_bitmap)| {
        let gives = |source, answer| backend.compute(source, algorithm) == Ok(Some(answer));
        arrays.into_iter().all(|array| gives(array, of_arrays)) && gives(bitmap, of_bitmap)
    })
}
