//! The specification: the checksum, written as plainly as it can be. Every back end is tested against it.
//!
//! It shares no code with what it checks. It is public for the project's own tests, and is no part of the stable API.

pub mod block;
mod roaring;

use crate::{Algorithm, Error, IndexError, MAX_PARTITIONS, Source};

/// Hashes the indices of the non-empty partitions, each as a big-endian `u32`.
pub fn compute(source: Source<'_>, algorithm: Algorithm) -> Result<Option<u32>, Error> {
    let indices = (0u32..).zip(non_empty(source)?).filter(|&(_, has_data)| has_data);
    let bytes: Vec<u8> = indices.flat_map(|(index, _)| index.to_be_bytes()).collect();
    Ok((!bytes.is_empty()).then(|| match algorithm {
        Algorithm::Crc32 => crc(0xEDB8_8320, &bytes),
        Algorithm::Crc32c => crc(0x82F6_3B78, &bytes),
        Algorithm::Adler32 => adler32(&bytes),
    }))
}

fn non_empty(source: Source<'_>) -> Result<Vec<bool>, Error> {
    let partitions = match source {
        Source::Lengths(lengths) => lengths.len(),
        Source::CompressedSizes(sizes) => sizes.len(),
        Source::EmptyBlocks { partitions, .. } => partitions,
        Source::Index(file) => offsets(file)?.len() - 1,
    };
    if partitions > MAX_PARTITIONS {
        return Err(Error::TooManyPartitions(partitions));
    }
    match source {
        Source::Lengths(lengths) => Ok(lengths.iter().map(|&length| length != 0).collect()),
        Source::CompressedSizes(sizes) => Ok(sizes.iter().map(|&size| size != 0).collect()),
        Source::EmptyBlocks { roaring, .. } => {
            let mut has_data = vec![true; partitions];
            roaring::for_each_value(roaring, |value| {
                if let Some(has_data) = has_data.get_mut(value) {
                    *has_data = false;
                }
            })?;
            Ok(has_data)
        }
        Source::Index(file) => (offsets(file)?.windows(2).zip(1..))
            .map(|(pair, entry)| match (pair[0], pair[1]) {
                (previous, offset) if offset < previous => {
                    Err(IndexError::Decreasing { entry, offset, previous }.into())
                }
                (previous, offset) => Ok(offset != previous),
            })
            .collect(),
    }
}

fn offsets(file: &[u8]) -> Result<Vec<i64>, IndexError> {
    let (entries, rest) = file.as_chunks();
    let offsets: Vec<i64> = entries.iter().copied().map(i64::from_be_bytes).collect();
    match offsets.first() {
        _ if !rest.is_empty() => Err(IndexError::Ragged(file.len())),
        None => Err(IndexError::Empty),
        Some(0) => Ok(offsets),
        Some(&start) => Err(IndexError::NonZeroStart(start)),
    }
}

fn crc(reflected_polynomial: u32, bytes: &[u8]) -> u32 {
    let shift = |crc: u32, _| (crc >> 1) ^ ((crc & 1) * reflected_polynomial);
    !bytes.iter().fold(!0, |crc, &byte| (0..8).fold(crc ^ u32::from(byte), shift))
}

fn adler32(bytes: &[u8]) -> u32 {
    let (a, b) = bytes.iter().fold((1, 0), |(a, b), &byte| {
        let a = (a + u32::from(byte)) % 65_521;
        (a, (b + a) % 65_521)
    });
    b << 16 | a
}
