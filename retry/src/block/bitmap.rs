//! Sets of block ids as Uniffle sends them: the legacy serialized form of Java's `Roaring64NavigableMap`.
//!
//! That is a signedness byte, a big-endian `i32` count of buckets, and for each bucket the big-endian high half of its
//! ids followed by a standard 32-bit Roaring bitmap of their low halves. No bytes at all is the empty set.

use std::fmt::Display;
use std::io::{self, Read};

use roaring::{RoaringBitmap, RoaringTreemap};

use super::layout::unsigned;
use crate::{Error, ErrorKind};

/// Serializes block ids, given in any order.
pub fn write(block_ids: &[i64]) -> Result<Vec<u8>, Error> {
    let mut ids = block_ids.iter().map(|&id| unsigned(id)).collect::<Result<Vec<_>, _>>()?;
    ids.sort_unstable();
    Ok(serialize(&ids.into_iter().collect()))
}

/// Reads block ids, in ascending order.
///
/// # Errors
/// [`ErrorKind::Malformed`], or [`ErrorKind::TooLarge`] for more than `max_ids` ids. A few bytes of runs can stand for
/// millions of ids, so they are counted before any memory is set aside for them.
pub fn read(bytes: &[u8], max_ids: usize) -> Result<Vec<i64>, Error> {
    let set = deserialize(bytes)?;
    if set.len() > max_ids as u64 {
        let message = format!("the bitmap holds {} block ids, but at most {max_ids} are allowed", set.len());
        return Err(Error::new(ErrorKind::TooLarge, message));
    }
    Ok(set.iter().map(u64::cast_signed).collect())
}

/// Counts the block ids without expanding them.
pub fn count(bytes: &[u8]) -> Result<u64, Error> {
    Ok(deserialize(bytes)?.len())
}

pub(crate) fn serialize(set: &RoaringTreemap) -> Vec<u8> {
    let mut bytes = vec![0];
    bytes.extend((set.bitmaps().count() as u32).to_be_bytes());
    for (high, lows) in set.bitmaps() {
        bytes.extend(high.to_be_bytes());
        lows.serialize_into(&mut bytes).expect("writing to a Vec cannot fail");
    }
    bytes
}

fn deserialize(bytes: &[u8]) -> Result<RoaringTreemap, Error> {
    let Some((&signedness, mut rest)) = bytes.split_first() else {
        return Ok(RoaringTreemap::new());
    };
    // Signedness only orders the negative buckets, and block ids have none.
    if signedness > 1 {
        return Err(malformed(format_args!("its first byte is {signedness}, not 0 or 1")));
    }
    let count = read_half(&mut rest, "bucket count")?;
    let mut buckets: Vec<(u32, RoaringBitmap)> = Vec::new();
    for _ in 0..count {
        let high = read_half(&mut rest, "bucket key")?;
        if buckets.last().is_some_and(|&(previous, _)| previous >= high) {
            return Err(malformed(format_args!("bucket {high} is repeated or out of order")));
        }
        buckets.push((high, RoaringBitmap::deserialize_from(&mut rest).map_err(unreadable)?));
    }
    if !rest.is_empty() {
        return Err(malformed(format_args!("{} bytes follow its last bucket", rest.len())));
    }
    // Java keeps a bucket whose last id was removed.
    Ok(RoaringTreemap::from_bitmaps(buckets.into_iter().filter(|(_, lows)| !lows.is_empty())))
}

fn read_half(input: &mut &[u8], what: &str) -> Result<u32, Error> {
    let mut bytes = [0; 4];
    input.read_exact(&mut bytes).map_err(unreadable)?;
    let value = i32::from_be_bytes(bytes);
    u32::try_from(value).map_err(|_| malformed(format_args!("{what} {value} is negative")))
}

fn unreadable(cause: io::Error) -> Error {
    if cause.kind() == io::ErrorKind::UnexpectedEof { malformed("it is cut short") } else { malformed(cause) }
}

fn malformed(reason: impl Display) -> Error {
    Error::new(ErrorKind::Malformed, format!("malformed block id bitmap: {reason}"))
}
