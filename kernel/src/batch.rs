//! The checksums of many statuses.

use std::hint::black_box;

use crate::{Algorithm, Error, Source, compute};

/// About as many statuses as a core can wait for at once.
const TOUCHED_TOGETHER: usize = 16;

/// The cache lines that are touched in each. The CPU fetches those after them by itself.
const TOUCHED_LINES: usize = 4;

/// As [`compute`] for the [compressed sizes](Source::CompressedSizes) of each status, in order.
///
/// A driver's statuses lie all over its heap, and waiting for one takes longer than its checksum. This waits for
/// several at once.
///
/// ```
/// use shuffle_seal::{Algorithm, compute_each};
///
/// let statuses = [vec![0, 88, 0, 30, 0], vec![0; 5]];
/// let checksums: Result<Vec<_>, _> = compute_each(statuses.iter().map(Vec::as_slice), Algorithm::Crc32).collect();
/// assert_eq!(checksums, Ok(vec![Some(0xc14b_a763), None]));
/// ```
pub fn compute_each<'a>(
    statuses: impl Iterator<Item = &'a [u8]> + Clone,
    algorithm: Algorithm,
) -> impl Iterator<Item = Result<Option<u32>, Error>> {
    let mut ahead = statuses.clone();
    statuses.enumerate().map(move |(number, sizes)| {
        if number % TOUCHED_TOGETHER == 0 {
            let lines = |sizes: &'a [u8]| sizes.iter().step_by(64).take(TOUCHED_LINES);
            black_box(ahead.by_ref().take(TOUCHED_TOGETHER).flat_map(lines).fold(0, |all, size| all | size));
        }
        compute(Source::CompressedSizes(sizes), algorithm)
    })
}
