//! The check that a back end passes before its first use, in case a CPU or a hypervisor claims more than it does.

use crate::{Algorithm, Backend, Source};

const PARTITIONS: usize = 600;
const SHORT: usize = 200;

/// Partitions 5,000, 5,001 and 40,000.
const EMPTY_BLOCKS: &[u8] = b"\x3a\x30\0\0\x01\0\0\0\0\0\x02\0\x10\0\0\0\x88\x13\x89\x13\x40\x9c";

/// The checksums of the arrays, of their short start, and of a million partitions with those empty blocks.
const ANSWERS: [(Algorithm, u32, u32, u32); 3] = [
    (Algorithm::Crc32, 0x0c68_1f3b, 0xff1b_81ec, 0x0365_d4d9),
    (Algorithm::Adler32, 0xc8a5_adc4, 0xf214_31e5, 0xce87_2106),
    (Algorithm::Crc32c, 0x65ec_4aa2, 0xb955_83cf, 0x6cc2_d261),
];

pub(super) fn hold_on(backend: Backend) -> bool {
    let (mut lengths, mut sizes, mut index) = ([0; PARTITIONS], [0; PARTITIONS], [[0; 8]; PARTITIONS + 1]);
    // The same partitions as a bitmap with one crowded array container, whose header takes eight numbers.
    let (mut crowded, mut empty) = ([0; 8 + PARTITIONS], 0);
    let mut offset = 0i64;
    for partition in 0..PARTITIONS {
        if partition * partition % 11 < 5 {
            lengths[partition] = 1 << (partition % 64);
            sizes[partition] = 1 << (partition % 8);
            offset += 1 << (partition % 48);
        } else {
            crowded[8 + empty] = partition as u16;
            empty += 1;
        }
        index[partition + 1] = offset.to_be_bytes();
    }
    crowded[..8].copy_from_slice(&[12_346, 0, 1, 0, 0, empty as u16 - 1, 16, 0]);
    let crowded = crowded.map(u16::to_le_bytes);
    let crowded = Source::EmptyBlocks { roaring: crowded[..8 + empty].as_flattened(), partitions: PARTITIONS };
    let alike =
        [Source::Lengths(&lengths), Source::CompressedSizes(&sizes), Source::Index(index.as_flattened()), crowded];
    let bitmap = Source::EmptyBlocks { roaring: EMPTY_BLOCKS, partitions: 1_000_000 };

    ANSWERS.into_iter().all(|(algorithm, of_arrays, of_short, of_bitmap)| {
        let gives = |source, answer| backend.compute(source, algorithm) == Ok(Some(answer));
        alike.into_iter().all(|source| gives(source, of_arrays))
            && gives(Source::Lengths(&lengths[..SHORT]), of_short)
            && gives(bitmap, of_bitmap)
    })
}
