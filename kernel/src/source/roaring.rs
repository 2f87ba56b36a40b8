//! Reads the portable format of a 32-bit Roaring bitmap in place.
//!
//! The format is specified at <https://github.com/RoaringBitmap/RoaringFormatSpec>. The `roaring` crate would copy
//! every container to the heap first, which costs more than the whole checksum.

use super::container::Container;
use crate::Error;

const COOKIE_WITHOUT_RUNS: u32 = 12346;
const COOKIE_WITH_RUNS: u32 = 12347;
/// A bitmap with runs and fewer containers than this has no table of offsets.
const OFFSETS_FROM: usize = 4;
/// The most values in an array container.
const ARRAY_LIMIT: usize = 4096;

/// A place between two containers. The default is the start.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Position {
    containers: usize,
    /// The bytes of the containers before it.
    bytes: usize,
}

/// A serialized bitmap whose header has been read.
pub(super) struct Roaring<'a> {
    bytes: &'a [u8],
    run_flags: &'a [u8],
    /// Each container's key, and its cardinality less one.
    descriptions: &'a [[u8; 4]],
    descriptions_at: usize,
    offsets: &'a [[u8; 4]],
    containers_at: usize,
}

impl<'a> Roaring<'a> {
    #[inline(always)]
    pub(super) fn parse(bytes: &'a [u8]) -> Result<Self, Error> {
        let mut reader = Reader { bytes, at: 0 };
        let cookie = u32::from_le_bytes(reader.take(1)?[0]);
        let (count, run_flags, has_offsets) = if cookie == COOKIE_WITHOUT_RUNS {
            let count = u32::from_le_bytes(reader.take(1)?[0]) as usize;
            if count > 1 << 16 {
                return Err(malformed(4, "it claims more than 65536 containers"));
            }
            (count, &[][..], true)
        } else if cookie & 0xFFFF == COOKIE_WITH_RUNS {
            let count = (cookie >> 16) as usize + 1;
            (count, reader.take::<1>(count.div_ceil(8))?.as_flattened(), count >= OFFSETS_FROM)
        } else {
            return Err(malformed(0, "it does not start with a Roaring cookie"));
        };
        let descriptions_at = reader.at;
        let descriptions = reader.take(count)?;
        let offsets = reader.take(if has_offsets { count } else { 0 })?;
        Ok(Self { bytes, run_flags, descriptions, descriptions_at, offsets, containers_at: reader.at })
    }

    /// Checks the container at `position`, and moves past it. Returns it with its key: the high half of its values.
    #[inline(always)]
    pub(super) fn next(&self, position: &mut Position) -> Result<Option<(u16, Container<'a>)>, Error> {
        let (number, start) = (position.containers, self.containers_at + position.bytes);
        let Some(description) = self.descriptions.get(number) else {
            let ends_here = start == self.bytes.len();
            return if ends_here { Ok(None) } else { Err(malformed(start, "bytes follow the last container")) };
        };
        let (key, cardinality) = describe(description);
        if number > 0 && key <= describe(&self.descriptions[number - 1]).0 {
            return Err(malformed(self.descriptions_at + 4 * number, "the container keys do not ascend"));
        }
        if self.offsets.get(number).is_some_and(|&offset| u32::from_le_bytes(offset) as usize != start) {
            return Err(malformed(start, "a container is not where the header says"));
        }

        let mut reader = Reader { bytes: self.bytes, at: start };
        let container = if self.run_flags.get(number / 8).is_some_and(|flags| flags >> (number % 8) & 1 == 1) {
            let runs = u16::from_le_bytes(reader.take(1)?[0]);
            Container::Runs(reader.take(runs.into())?)
        } else if cardinality <= ARRAY_LIMIT {
            Container::Array(reader.take(cardinality)?)
        } else {
            Container::Bits(reader.take(1024)?)
        };
        container.check(cardinality).map_err(|reason| malformed(start, reason))?;

        *position = Position { containers: number + 1, bytes: reader.at - self.containers_at };
        Ok(Some((key, container)))
    }
}

#[inline(always)]
fn describe(&[a, b, c, d]: &[u8; 4]) -> (u16, usize) {
    (u16::from_le_bytes([a, b]), usize::from(u16::from_le_bytes([c, d])) + 1)
}

struct Reader<'a> {
    bytes: &'a [u8],
    at: usize,
}

impl<'a> Reader<'a> {
    #[inline(always)]
    fn take<const WIDTH: usize>(&mut self, count: usize) -> Result<&'a [[u8; WIDTH]], Error> {
        let Some(taken) = self.bytes.get(self.at..self.at + WIDTH * count) else {
            return Err(malformed(self.at, "it is truncated"));
        };
        self.at += taken.len();
        Ok(taken.as_chunks().0)
    }
}

fn malformed(offset: usize, reason: &'static str) -> Error {
    Error::Bitmap { offset, reason }
}
