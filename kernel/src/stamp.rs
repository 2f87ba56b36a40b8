//! Stamps: 9 bytes, or 13 with an epoch, that travel with a map's status and prove that it is the one the mapper made.
//!
//! A stamp holds the checksum of the true partition lengths, and a seal: a CRC32 of the rest of the stamp and of
//! everything in a [`Status`]. The checksum says which blocks have data. The seal also catches a status under the
//! wrong map, a changed id or size, and a bitmap whose storage has changed though its values have not.
//!
//! ```
//! use shuffle_seal::stamp::{self, Status, Verdict};
//! use shuffle_seal::{Algorithm, Source};
//!
//! let status = |sizes| Status::new(3, 14, 159, Source::CompressedSizes(sizes));
//! let stamp = stamp::make(&[0, 4096, 17], &status(&[0, 88, 30]), Algorithm::Crc32, Some(1))?;
//!
//! assert_eq!(stamp::verify(&stamp, &status(&[0, 88, 30]), Some(1))?, Verdict::Intact);
//! assert_eq!(stamp::verify(&stamp, &status(&[0, 88, 30]), Some(2))?, Verdict::Stale);
//! assert_eq!(stamp::verify(&stamp, &status(&[0, 88, 0]), Some(1))?, Verdict::DamagedBlocks);
//! # Ok::<(), shuffle_seal::Error>(())
//! ```

use std::fmt;

use crate::{Algorithm, Error, Source};

const VERSION_MASK: u8 = 0xF0;
const VERSION_1: u8 = 0x10;
const HAS_EPOCH: u8 = 0x08;
const HAS_CHECKSUM: u8 = 0x04;
const ALGORITHM_MASK: u8 = 0x03;

/// Everything about one map's status that a stamp seals.
#[derive(Clone, Copy, Debug)]
pub struct Status<'a> {
    shuffle_id: i32,
    map_index: i32,
    map_id: i64,
    sizes: Source<'a>,
    extra: &'a [u8],
}

/// What a check of a status against its stamp found. Only `Intact` allows reading by the status.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
#[non_exhaustive]
pub enum Verdict {
    /// The status is the one that was stamped.
    Intact,
    /// The status is intact, but not of the expected epoch. That is routine: rerun this map alone.
    Stale,
    /// There is no stamp: the mapper made none, or it was wiped.
    NoStamp,
    /// The stamp is unreadable, or contradicts a status that its own seal vouches for.
    DamagedStamp,
    /// The set of non-empty blocks has changed, or can no longer be read.
    DamagedBlocks,
    /// The same blocks are marked non-empty, but something else under the seal has changed.
    DamagedFields,
}

impl fmt::Display for Verdict {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Intact => "the status is intact",
            Self::Stale => "the status is intact, but of another epoch",
            Self::NoStamp => "the status has no stamp",
            Self::DamagedStamp => "the stamp is damaged",
            Self::DamagedBlocks => "the set of non-empty blocks has changed",
            Self::DamagedFields => "a size, an id or the seal has changed",
        })
    }
}

/// Stamps a status, on the mapper. `lengths` are the true lengths of what the map wrote.
///
/// # Errors
///
/// [`Error::Mismatch`] if the status already disagrees with the lengths, and the errors of [`crate::compute`].
pub fn make(lengths: &[i64], status: &Status<'_>, algorithm: Algorithm, epoch: Option<u32>) -> Result<Vec<u8>, Error> {
    let checksum = crate::compute(Source::Lengths(lengths), algorithm)?;
    crate::verify(status.sizes, algorithm, checksum)?;
    let head = Head::new(algorithm, checksum, epoch);
    Ok([head.bytes(), &status.seal(head.bytes())].concat())
}

/// Checks a status against its stamp, which is empty if there is none. With `epoch`, the stamp must carry that one.
///
/// # Errors
///
/// Only for too many partitions or an unusable back end. Damage, to the status or the stamp, is a verdict.
pub fn verify(stamp: &[u8], status: &Status<'_>, epoch: Option<u32>) -> Result<Verdict, Error> {
    let Some(stamped) = Parsed::read(stamp) else {
        return Ok(if stamp.is_empty() { Verdict::NoStamp } else { Verdict::DamagedStamp });
    };
    let checksum = match crate::compute(status.sizes, stamped.algorithm) {
        Err(Error::Index(_) | Error::Bitmap { .. }) => return Ok(Verdict::DamagedBlocks),
        result => result?,
    };
    let head = Head::new(stamped.algorithm, checksum, stamped.epoch);
    Ok(match (head.bytes() == stamped.head, status.seal(head.bytes()) == stamped.seal) {
        (true, true) if epoch.is_none() || epoch == stamped.epoch => Verdict::Intact,
        (true, true) => Verdict::Stale,
        (true, false) => Verdict::DamagedFields,
        (false, true) => Verdict::DamagedStamp,
        (false, false) => Verdict::DamagedBlocks,
    })
}

/// The epoch of a readable stamp that has one. Only [`verify`] proves it.
pub fn epoch_of(stamp: &[u8]) -> Option<u32> {
    Parsed::read(stamp)?.epoch
}

impl<'a> Status<'a> {
    /// The sizes are sealed as they are stored, so verify them in the shape that was stamped.
    pub fn new(shuffle_id: i32, map_index: i32, map_id: i64, sizes: Source<'a>) -> Self {
        Self { shuffle_id, map_index, map_id, sizes, extra: &[] }
    }

    /// Also seals whatever else decides what a reader fetches.
    #[must_use]
    pub fn with_extra(self, extra: &'a [u8]) -> Self {
        Self { extra, ..self }
    }

    fn seal(&self, head: &[u8]) -> [u8; 4] {
        let (shape, partitions, bytes, lengths): (u8, usize, &[u8], &[i64]) = match self.sizes {
            Source::Lengths(lengths) => (0, lengths.len(), &[], lengths),
            Source::CompressedSizes(sizes) => (1, sizes.len(), sizes, &[]),
            Source::EmptyBlocks { roaring, partitions } => (2, partitions, roaring, &[]),
            Source::Index(file) => (3, (file.len() / 8).saturating_sub(1), file, &[]),
        };
        // The hasher is slow on a few bytes at a time, so the fields go in together, and the lengths in bulk.
        let mut fields = [0; 34];
        let mut len = 0;
        for field in [
            head,
            &self.shuffle_id.to_be_bytes(),
            &self.map_index.to_be_bytes(),
            &self.map_id.to_be_bytes(),
            &[shape],
            &(partitions as u32).to_be_bytes(),
            &(self.extra.len() as u32).to_be_bytes(),
        ] {
            fields[len..][..field.len()].copy_from_slice(field);
            len += field.len();
        }
        let mut seal = crc32fast::Hasher::new();
        seal.update(&fields[..len]);
        seal.update(self.extra);
        seal.update(bytes);
        const CHUNK: usize = 128;
        for chunk in lengths.chunks(CHUNK) {
            let mut buffer = [[0; 8]; CHUNK];
            buffer.iter_mut().zip(chunk).for_each(|(slot, length)| *slot = length.to_be_bytes());
            seal.update(buffer[..chunk.len()].as_flattened());
        }
        seal.finalize().to_be_bytes()
    }
}

/// A stamp up to its seal.
struct Head {
    bytes: [u8; 9],
    len: usize,
}

impl Head {
    fn new(algorithm: Algorithm, checksum: Option<u32>, epoch: Option<u32>) -> Self {
        let flags = checksum.map_or(0, |_| HAS_CHECKSUM) | epoch.map_or(0, |_| HAS_EPOCH);
        let mut bytes = [VERSION_1 | flags | algorithm.id() as u8; 9];
        bytes[1..5].copy_from_slice(&checksum.unwrap_or(0).to_be_bytes());
        bytes[5..].copy_from_slice(&epoch.unwrap_or(0).to_be_bytes());
        Self { bytes, len: if epoch.is_some() { 9 } else { 5 } }
    }

    fn bytes(&self) -> &[u8] {
        &self.bytes[..self.len]
    }
}

/// A stamp of a known version and the right length.
struct Parsed<'a> {
    head: &'a [u8],
    algorithm: Algorithm,
    epoch: Option<u32>,
    seal: [u8; 4],
}

impl<'a> Parsed<'a> {
    fn read(stamp: &'a [u8]) -> Option<Self> {
        let (head, &seal) = stamp.split_last_chunk()?;
        let (&[first, ..], rest) = head.split_first_chunk::<5>()?;
        let epoch = match first & HAS_EPOCH {
            0 if rest.is_empty() => None,
            0 => return None,
            _ => Some(u32::from_be_bytes(rest.try_into().ok()?)),
        };
        let algorithm = Algorithm::from_id((first & ALGORITHM_MASK).into()).ok()?;
        (first & VERSION_MASK == VERSION_1).then_some(Self { head, algorithm, epoch, seal })
    }
}
