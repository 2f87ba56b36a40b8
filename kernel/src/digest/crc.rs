//! The CRC digest, for either polynomial.
//!
//! Each index moves a CRC's register on by 32 bits. It moves the register's 32nd root by one bit, so a block is folded
//! into the root, by one of two [`Method`]s. A full range needs no masks at all.

use std::ops::Range;

use super::polynomial::{DIGIT, DIGITS, word};
use super::{Digest, Polynomial};
use crate::masks::{BLOCK_MASKS, Sink};

/// A way to fold a block's masks into a root.
pub(crate) trait Method: Copy {
    /// Adds to `root` the root of each index, shifted to the left by its rank, and shifts the sum to the right by the
    /// number of indices less `64 - FOLD_SHIFT`. The result has at most 96 bits.
    ///
    /// The low five bits of the indices go in exactly. The rest of their place in the block goes in as edges.
    fn fold(self, polynomial: &Polynomial, root: u32, block: &mut Block<impl Iterator<Item = u64>>) -> u128;

    /// The carry-less product.
    #[inline(never)]
    fn multiply(self, a: u32, b: u32) -> u64 {
        // With only every fourth bit taking part, an integer product's carries fall into the gaps.
        const FOURTH: u64 = 0x1111_1111_1111_1111;
        let mut product = 0;
        for i in 0..4 {
            for j in 0..4 {
                product ^= ((u64::from(a) & FOURTH << i) * (u64::from(b) & FOURTH << j)) & FOURTH << ((i + j) % 4);
            }
        }
        product
    }
}

/// The masks of a block, counted as they are taken.
pub(crate) struct Block<I> {
    masks: I,
    /// The masks so far, and their set bits.
    pub(super) taken: usize,
    pub(super) indices: usize,
    /// Its parity is that of all the bits of those indices, counted from the start of the block.
    parity: u64,
}

/// For each mask of a block, the partitions whose place in the block has an odd number of set bits.
static ODD: [u64; BLOCK_MASKS] = {
    let mut odd = [0; BLOCK_MASKS];
    let mut place = 0;
    while place < 64 * BLOCK_MASKS {
        odd[place / 64] |= (place.count_ones() as u64 % 2) << (place % 64);
        place += 1;
    }
    odd
};

impl<I: Iterator<Item = u64>> Block<I> {
    /// The next mask, after its number and the rank of its first index.
    #[inline(always)]
    pub(super) fn take(&mut self) -> Option<(usize, usize, u64)> {
        let (number, rank, mask) = (self.taken % BLOCK_MASKS, self.indices, self.masks.next()?);
        self.taken += 1;
        self.indices += mask.count_ones() as usize;
        self.parity ^= mask & ODD[number];
        Some((number, rank, mask))
    }
}

pub(crate) struct Crc<M> {
    method: M,
    polynomial: &'static Polynomial,
    register: u32,
    any: bool,
}

impl<M: Method> Crc<M> {
    #[inline(always)]
    pub(crate) fn resume(method: M, polynomial: &'static Polynomial, so_far: Option<u32>) -> Self {
        Self { method, polynomial, register: !so_far.unwrap_or(0), any: so_far.is_some() }
    }

    /// Turns a carry-less product of two registers into a register.
    #[inline(always)]
    fn reduce(&self, product: u64) -> u32 {
        self.polynomial.next_word.of((product << 1) as u32) ^ (product >> 31) as u32
    }

    /// The register after the indices below `end`.
    #[inline(always)]
    fn count_to(&self, mut register: u32, end: usize) -> u32 {
        let mut first = 0;
        for place in places(end) {
            let digit = (end - first) >> (DIGIT * place);
            let span = self.polynomial.spans[place][digit];
            let product = self.method.multiply(register, span.shift) ^ self.method.multiply(word(first), span.each);
            register = self.reduce(product) ^ span.counting;
            first += digit << (DIGIT * place);
        }
        register
    }

    /// The register after `count` words of zeros.
    #[inline(always)]
    fn skip(&self, mut register: u32, mut count: usize) -> u32 {
        for place in places(count) {
            let span = self.polynomial.spans[place][count >> (DIGIT * place)];
            register = self.reduce(self.method.multiply(register, span.shift));
            count %= 1 << (DIGIT * place);
        }
        register
    }
}

/// The places of a count's digits, from the highest.
#[inline(always)]
fn places(count: usize) -> impl Iterator<Item = usize> {
    (0..DIGITS.min((count | 1).ilog2() as usize / DIGIT + 1)).rev()
}

impl<M: Method> Sink for Crc<M> {
    #[inline(always)]
    fn block(&mut self, first: usize, masks: &[u64]) {
        self.stream(first, masks.iter().copied());
    }

    #[inline(always)]
    fn stream(&mut self, first: usize, masks: impl Iterator<Item = u64>) {
        let polynomial = self.polynomial;
        let mut block = Block { masks, taken: 0, indices: 0, parity: 0 };
        let root = polynomial.root.of(self.register ^ polynomial.edge.of(word(first)));
        let folded = self.method.fold(polynomial, root, &mut block);
        let root = polynomial.after(0, folded as u64) ^ (folded >> 64) as u32;
        let last_half = first + (64 * block.taken).saturating_sub(32);
        let register = polynomial.unroot.of(root) ^ polynomial.edge.of(word(last_half));

        // Modulo `x + 1`, which divides Castagnoli's polynomial, an edge is a division by zero. There a register is
        // only the parity of all the bits that went into it.
        let parity = block.parity.count_ones() + first.count_ones() * block.indices as u32;
        let wrong = (parity + (register ^ self.register).count_ones()) % 2;
        self.register = register ^ (wrong * polynomial.parity_flip);
        self.any |= block.indices > 0;
    }

    #[inline(always)]
    fn full(&mut self, partitions: Range<usize>) {
        self.register = if partitions.start == 0 {
            self.count_to(self.register, partitions.end)
        } else {
            let without_start = self.register ^ self.count_to(0, partitions.start);
            self.skip(without_start, partitions.len()) ^ self.count_to(0, partitions.end)
        };
        self.any = true;
    }
}

impl<M: Method> Digest for Crc<M> {
    #[inline(always)]
    fn finish(self) -> Option<u32> {
        self.any.then_some(!self.register)
    }
}
