//! The CRC digest, for either polynomial.
//!
//! Each index moves a CRC's register on by 32 bits. It moves the register's 32nd root by one bit, so a block is folded
//! into the root, by one of three [`Method`]s. A full range needs no masks at all.

use std::hint::select_unpredictable;
use std::ops::Range;

use super::polynomial::{DIGIT, DIGITS, word};
use super::{Digest, Polynomial};
use crate::masks::{BLOCK, BLOCK_MASKS, Masks, Sink};

/// A way to fold a block's masks into a root.
pub(crate) trait Method: Copy {
    /// Adds to `root` the root of each index's place in the block, shifted to the left by its rank. The masks
    /// have these `numbers` in the block.
    fn fold(self, polynomial: &Polynomial, root: u32, numbers: Range<usize>, masks: &mut impl Masks) -> Folded;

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

pub(crate) struct Folded {
    /// At most 96 bits: the sum, shifted to the right by `indices - FOLD_SHIFT`. The low five bits of each index
    /// are in it exactly, and the higher ones as edges.
    pub(super) root: u128,
    pub(super) indices: usize,
    /// The number after the last mask whose edges are in it. A method may add empty masks.
    pub(super) end: usize,
    /// The exclusive or of [`odd`] over the masks.
    pub(super) odd: u64,
}

/// Those of a mask's indices whose place in the block has an odd number of set bits.
#[inline(always)]
pub(super) fn odd(number: usize, mask: u64) -> u64 {
    const ODD: [u64; BLOCK_MASKS] = {
        let mut odd = [0; BLOCK_MASKS];
        let mut place = 0;
        while place < BLOCK {
            odd[place / 64] |= (place.count_ones() as u64 % 2) << (place % 64);
            place += 1;
        }
        odd
    };
    mask & ODD[number]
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
    fn block(&mut self, first: usize, count: usize, masks: &mut impl Masks) {
        let (polynomial, base, start) = (self.polynomial, first / BLOCK * BLOCK, first % BLOCK / 64);
        // Each edge leads from one half mask to the next, so the outer two lead from and to nothing.
        let edge_before = |number: usize| polynomial.edge.of(word(base + (64 * number).saturating_sub(32)));
        let root = polynomial.root.of(self.register ^ edge_before(start));
        let folded = self.method.fold(polynomial, root, start..start + count, masks);
        let unroot = |word: usize| polynomial.unroot[word].of((folded.root >> (32 * word)) as u32);
        let register = unroot(0) ^ unroot(1) ^ unroot(2) ^ edge_before(folded.end);

        // Modulo `x + 1`, which divides Castagnoli's polynomial, an edge is a division by zero. There a register is
        // only the parity of all the bits that went into it.
        let parity = folded.odd.count_ones() + base.count_ones() * folded.indices as u32;
        let is_wrong = (parity + (register ^ self.register).count_ones()) % 2 == 1;
        self.register = register ^ select_unpredictable(is_wrong, polynomial.parity_flip, 0);
        self.any |= folded.indices > 0;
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
