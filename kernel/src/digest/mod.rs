//! Digests turn masks into a checksum. They know no source. `docs/checksum.md` derives the algebra.

mod adler32;
mod gather;
mod polynomial;

use std::ops::Range;

pub(crate) use adler32::Adler32;
pub(crate) use gather::{CrcOfBytes, Gather};
pub(crate) use polynomial::{CASTAGNOLI, IEEE, Polynomial};

use crate::masks::Sink;

pub(crate) trait Digest: Sink {
    /// The checksum of all that was taken. Another digest can resume from it.
    fn finish(self) -> Option<u32>;
}

/// Cuts a range into spans of `2^level` partitions that start at a multiple of their size, as `(first, level)`.
///
/// The indices of such a span agree in their high bits and run through all values of the low ones, which gives every
/// algorithm a closed form.
#[inline(always)]
fn spans(mut partitions: Range<usize>) -> impl Iterator<Item = (usize, usize)> {
    std::iter::from_fn(move || {
        let first = partitions.start;
        let level = partitions.len().checked_ilog2()?.min(first.trailing_zeros());
        partitions.start += 1 << level;
        Some((first, level as usize))
    })
}
