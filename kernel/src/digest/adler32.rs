//! Adler-32 from the masks alone, in a time that does not depend on the density.

use std::ops::Range;

use crate::MAX_PARTITIONS;
use crate::masks::{Digest, Masks, Sink, WINDOW};

const MODULUS: u64 = 65_521;
const LEVELS: usize = MAX_PARTITIONS.ilog2() as usize + 1;

pub(crate) struct Adler32 {
    /// The two halves of the checksum, each reduced.
    a: u64,
    b: u64,
    any: bool,
}

/// What Adler-32 needs to know of a list of indices.
#[derive(Clone, Copy)]
struct Sums {
    count: u64,
    /// The sum of all their bytes.
    bytes: u64,
    /// The sum of each byte times its position in the list of bytes.
    placed: u64,
}

impl Sums {
    const NONE: Self = Self { count: 0, bytes: 0, placed: 0 };

    /// The same indices, with these high bits added to each.
    #[inline(always)]
    const fn above(self, high: usize) -> Self {
        let [_, b1, b2, b3] = (high as u32).to_be_bytes();
        let (bytes, placed) = (b1 as u64 + b2 as u64 + b3 as u64, b1 as u64 + 2 * b2 as u64 + 3 * b3 as u64);
        let starts = 2 * self.count * self.count.saturating_sub(1);
        Self {
            count: self.count,
            bytes: self.bytes + self.count * bytes,
            placed: self.placed + self.count * placed + starts * bytes,
        }
    }

    /// These indices, and then those.
    #[inline(always)]
    const fn then(self, next: Self) -> Self {
        Self {
            count: self.count + next.count,
            bytes: self.bytes + next.bytes,
            placed: self.placed + next.placed + 4 * self.count * next.bytes,
        }
    }
}

/// The sums of the indices below `2^level`. The largest is below 2^59.
static SPANS: [Sums; LEVELS] = {
    let mut spans = [Sums { count: 1, ..Sums::NONE }; LEVELS];
    let mut level = 1;
    while level < LEVELS {
        spans[level] = spans[level - 1].then(spans[level - 1].above(1 << (level - 1)));
        level += 1;
    }
    spans
};

/// The sums of each byte of a mask at each of its places, packed as `count | bytes << 16 | placed << 40`.
static BYTES: [[u64; 256]; 8] = {
    let mut table = [[0; 256]; 8];
    let mut entry = 0usize;
    while entry < 8 * 256 {
        let (place, byte) = (entry / 256, entry % 256);
        if byte != 0 {
            let last = byte.ilog2() as usize;
            let (before, index) = (table[place][byte ^ 1 << last], (8 * place + last) as u64);
            table[place][byte] = before + (1 | index << 16 | ((4 * (before & 0xFFFF) + 3) * index) << 40);
        }
        entry += 1;
    }
    table
};

/// The sums of the positions of a mask's set bits: [`Sums::then`] over its bytes, on the packed form.
#[inline(always)]
fn sums_of(mask: u64) -> Sums {
    let (mut total, mut shifted) = (0, 0);
    for (table, byte) in BYTES.iter().zip(mask.to_le_bytes()) {
        let next = table[usize::from(byte)];
        shifted += (total & 0xFFFF) * next;
        total += next;
    }
    Sums {
        count: total & 0xFFFF,
        bytes: total >> 16 & 0xFF_FFFF,
        placed: (total >> 40) + 4 * (shifted >> 16 & 0xFF_FFFF),
    }
}

impl Adler32 {
    #[inline(always)]
    pub(crate) fn resume(so_far: Option<u32>) -> Self {
        let value = u64::from(so_far.unwrap_or(1));
        Self { a: value & 0xFFFF, b: value >> 16, any: so_far.is_some() }
    }

    #[inline(always)]
    fn append(&mut self, sums: Sums) {
        debug_assert!(self.a < MODULUS && self.b < MODULUS, "or the product below could overflow");
        self.a += sums.bytes;
        self.b = (self.b + 4 * sums.count * self.a - sums.placed) % MODULUS;
        self.a %= MODULUS;
        self.any |= sums.count > 0;
    }
}

impl Sink for Adler32 {
    #[inline(always)]
    fn window(&mut self, first: usize, count: usize, masks: &mut impl Masks) {
        let mut sums = Sums::NONE;
        for number in 0..count {
            sums = sums.then(sums_of(masks.take()).above((first + 64 * number) % WINDOW));
        }
        self.append(sums.above(first / WINDOW * WINDOW));
    }

    #[inline(always)]
    fn full(&mut self, mut partitions: Range<usize>) {
        // In a span that starts at a multiple of its size, the indices differ only in their low bits.
        let mut sums = Sums::NONE;
        while let Some(widest) = partitions.len().checked_ilog2() {
            let level = widest.min(partitions.start.trailing_zeros());
            sums = sums.then(SPANS[level as usize].above(partitions.start));
            partitions.start += 1 << level;
        }
        self.append(sums);
    }
}

impl Digest for Adler32 {
    #[inline(always)]
    fn finish(self) -> Option<u32> {
        self.any.then_some((self.b << 16 | self.a) as u32)
    }
}
