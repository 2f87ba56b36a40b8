//! One set of non-empty partitions, in every shape.

use roaring::RoaringBitmap;
use shuffle_seal::{Algorithm, Backend, Source, reference};

pub struct Shapes {
    pub lengths: Vec<i64>,
    pub sizes: Vec<u8>,
    pub index: Vec<u8>,
    /// The empty blocks as the `roaring` crate writes them, without runs and with them.
    pub bitmaps: [Vec<u8>; 2],
}

impl Shapes {
    /// Every value that is not 0 has a single set bit, and that bit wanders through the whole width.
    pub fn of(has_data: &[bool]) -> Self {
        let entries = || has_data.iter().map(|&has_data| i64::from(has_data)).zip(0usize..);
        let offsets = entries().scan(0, |offset, (one, i)| {
            *offset += one << (i % 38);
            Some(*offset)
        });
        Self {
            lengths: entries().map(|(one, i)| one << ((i + i / 64) % 64)).collect(),
            sizes: entries().map(|(one, i)| (one as u8) << ((i + i / 64) % 8)).collect(),
            index: [0].into_iter().chain(offsets).flat_map(i64::to_be_bytes).collect(),
            bitmaps: serialize(empty_blocks(has_data)),
        }
    }

    pub fn sources(&self) -> [(&'static str, Source<'_>); 5] {
        let partitions = self.sizes.len();
        [
            ("lengths", Source::Lengths(&self.lengths)),
            ("compressed sizes", Source::CompressedSizes(&self.sizes)),
            ("index", Source::Index(&self.index)),
            ("bitmap", Source::EmptyBlocks { roaring: &self.bitmaps[0], partitions }),
            ("bitmap with runs", Source::EmptyBlocks { roaring: &self.bitmaps[1], partitions }),
        ]
    }

    /// Holds every back end, on every shape, to the reference.
    pub fn assert_as_reference(&self, case: &str) {
        for &algorithm in Algorithm::ALL {
            let expected = reference::compute(Source::CompressedSizes(&self.sizes), algorithm).unwrap();
            for (shape, source) in self.sources() {
                assert_everywhere(source, algorithm, expected, &format!("{case}, {shape}"));
            }
        }
    }
}

pub fn empty_blocks(has_data: &[bool]) -> RoaringBitmap {
    let empty_bits = has_data.chunks(8).map(|eight| eight.iter().rfold(0, |byte, &one| byte << 1 | u8::from(!one)));
    RoaringBitmap::from_lsb0_bytes(0, &empty_bits.collect::<Vec<_>>())
}

pub fn serialize(mut bitmap: RoaringBitmap) -> [Vec<u8>; 2] {
    let mut serialized = [Vec::new(), Vec::new()];
    bitmap.remove_run_compression();
    bitmap.serialize_into(&mut serialized[0]).unwrap();
    bitmap.optimize();
    bitmap.serialize_into(&mut serialized[1]).unwrap();
    serialized
}

pub fn assert_everywhere(source: Source<'_>, algorithm: Algorithm, expected: Option<u32>, case: &str) {
    for backend in Backend::variants() {
        assert_eq!(backend.compute(source, algorithm), Ok(expected), "{case}, {algorithm}, {backend:?}");
    }
}

/// About half of the partitions, in no pattern.
pub fn mixed(partitions: usize) -> Vec<bool> {
    (0..partitions as u64).map(|i| (i + 1).pow(2).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 63 == 1).collect()
}
