//! The inputs: map outputs of several sizes and densities, each in every shape.

use roaring::RoaringBitmap;

/// The partition counts of the grid.
pub const PARTITIONS: [usize; 4] = [200, 2_000, 20_000, 200_000];

/// The densities of the grid: the percentage of partitions, picked at random, that have data, or runs.
pub const DENSITIES: [&str; 6] = ["1", "10", "50", "99", "100", "clustered"];

/// The mean length of a run of empty, or of non-empty, partitions in a clustered output.
const MEAN_RUN: usize = 100;

/// One map task's output.
pub struct MapOutput {
    /// The lengths of its partitions.
    pub lengths: Vec<i64>,
    /// A byte for each.
    pub sizes: Vec<u8>,
    /// Its index file.
    pub index: Vec<u8>,
    /// Its empty partitions.
    pub empty_blocks: Vec<u8>,
}

/// Different outputs to take in turns: too many for a branch predictor to learn, or for the first-level cache to hold.
pub fn rotation(partitions: usize, density: &str) -> Vec<MapOutput> {
    let mut random = fastrand::Rng::with_seed(partitions as u64);
    let percent = density.parse::<u8>().ok();
    let mut has_data = false;
    let mut length = || {
        has_data = match percent {
            Some(percent) => random.u8(..100) < percent,
            None => has_data ^ (random.usize(..MEAN_RUN) == 0),
        };
        i64::from(has_data) * random.i64(1..1 << 20)
    };
    let outputs = (32_000 / partitions).max(8);
    (0..outputs).map(|_| MapOutput::of((0..partitions).map(|_| length()).collect())).collect()
}

/// The compressed sizes of 400,000 maps of 200 partitions, half non-empty, in an order unlike that of their memory.
pub fn scattered_statuses() -> Vec<Vec<u8>> {
    let mut statuses: Vec<_> = rotation(200, "50").iter().cycle().take(400_000).map(|map| map.sizes.clone()).collect();
    fastrand::Rng::with_seed(1).shuffle(&mut statuses);
    statuses
}

/// Serializes as Spark does, with runs where they are smaller.
pub fn serialize(empty: impl IntoIterator<Item = u32>) -> Vec<u8> {
    let (mut bitmap, mut bytes) = (RoaringBitmap::from_iter(empty), Vec::new());
    bitmap.optimize();
    bitmap.serialize_into(&mut bytes).expect("a Vec takes every byte");
    bytes
}

impl MapOutput {
    fn of(lengths: Vec<i64>) -> Self {
        let ends = lengths.iter().scan(0, |end, length| {
            *end += length;
            Some(*end)
        });
        Self {
            sizes: lengths.iter().map(|&length| (i64::BITS - length.leading_zeros()) as u8).collect(),
            index: [0].into_iter().chain(ends).flat_map(i64::to_be_bytes).collect(),
            empty_blocks: serialize((0..).zip(&lengths).filter(|&(_, &length)| length == 0).map(|(index, _)| index)),
            lengths,
        }
    }
}
