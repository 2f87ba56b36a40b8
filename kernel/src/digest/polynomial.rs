//! The tables of each CRC polynomial, built at compile time.

use super::condense::ByteRoots;
#[cfg(target_arch = "x86_64")]
use super::planes::PlaneTables;
use super::ring::{LinearMap, ONE, Ring};
#[cfg(target_arch = "x86_64")]
use super::transpose::TransposeTables;
use crate::Algorithm;
use crate::masks::BLOCK_MASKS;

pub(crate) static IEEE: Polynomial = Polynomial::new(Algorithm::Crc32, Ring(0xEDB8_8320));
pub(crate) static CASTAGNOLI: Polynomial = Polynomial::new(Algorithm::Crc32c, Ring(0x82F6_3B78));

/// The bits in one digit of a partition count, and the digits in the largest.
pub(super) const DIGIT: usize = 6;
pub(super) const DIGITS: usize = 4;

/// A folded root comes back shifted to the left by this many bits.
pub(super) const FOLD_SHIFT: usize = 8;

pub(crate) struct Polynomial {
    pub(crate) algorithm: Algorithm,
    /// Times `x^32`.
    pub(super) next_word: LinearMap,
    /// The 32nd root.
    pub(super) root: LinearMap,
    /// For each word of a folded root: undoes [`FOLD_SHIFT`], and then the root.
    pub(super) unroot: [LinearMap; 3],
    /// Over `1 + x^-32`. Where an index bit turns on or off, this of its word stands for all the indices between.
    pub(super) edge: LinearMap,
    /// The root of the edge at the start of each mask of a block.
    pub(super) mask_edges: [u64; BLOCK_MASKS],
    /// The root of the edge in the middle of a mask.
    pub(super) middle_edge: u32,
    /// Flips a register's parity, and nothing else. It is 0 if edges get the parity right by themselves.
    pub(super) parity_flip: u32,
    /// For each place and digit, the indices below `digit << (DIGIT * place)`.
    pub(super) spans: [[Span; (1 << DIGIT) + 1]; DIGITS],
    pub(super) byte_roots: ByteRoots,
    #[cfg(target_arch = "x86_64")]
    pub(super) planes: PlaneTables,
    #[cfg(target_arch = "x86_64")]
    pub(super) transpose: TransposeTables,
}

/// What some consecutive indices from `first` do to a register `r`: it becomes
/// `r * shift + word(first) * each + counting`, if they count only in bits that `first` lacks.
#[derive(Clone, Copy)]
pub(super) struct Span {
    pub(super) shift: u32,
    pub(super) each: u32,
    pub(super) counting: u32,
}

impl Polynomial {
    const fn new(algorithm: Algorithm, ring: Ring) -> Self {
        let (x, x32) = (ONE >> 1, ring.0);
        let divisor = ONE ^ ring.shift(ONE, 32);
        let edge = ring.linear_map(ring.inverse(divisor), x);
        let root = ring.linear_map(ONE, ring.root(x));

        let mut mask_edges = [0; BLOCK_MASKS];
        let mut mask = 1;
        while mask < BLOCK_MASKS {
            mask_edges[mask] = root.of(edge.of(word(64 * mask) ^ word(64 * mask - 32))) as u64;
            mask += 1;
        }
        let middle_edge = root.of(edge.of(word(32)));
        Self {
            algorithm,
            next_word: ring.linear_map(x32, x),
            unroot: [unroot(ring, 0), unroot(ring, 1), unroot(ring, 2)],
            mask_edges,
            middle_edge,
            parity_flip: ONE ^ edge.of(divisor),
            spans: spans(ring),
            byte_roots: ByteRoots::new(ring, &root),
            #[cfg(target_arch = "x86_64")]
            planes: PlaneTables::new(ring, &root),
            #[cfg(target_arch = "x86_64")]
            transpose: TransposeTables::new(ring, &root, mask_edges, middle_edge),
            root,
            edge,
        }
    }

    /// The register after eight more bytes.
    #[inline(always)]
    pub(crate) fn after(&self, register: u32, eight: u64) -> u32 {
        self.next_word.of(self.next_word.of(register ^ eight as u32) ^ (eight >> 32) as u32)
    }
}

const fn unroot(ring: Ring, word: usize) -> LinearMap {
    let scale = ring.shift(ONE >> FOLD_SHIFT, 32 * word);
    ring.linear_map(ring.power(scale, 32), ring.0)
}

const fn spans(ring: Ring) -> [[Span; (1 << DIGIT) + 1]; DIGITS] {
    let mut spans = [[Span { shift: ONE, each: 0, counting: 0 }; (1 << DIGIT) + 1]; DIGITS];
    let mut unit = Span { shift: ring.0, each: ring.0, counting: 0 };
    let mut place = 0;
    while place < DIGITS {
        let mut digit = 0;
        while digit < 1 << DIGIT {
            let (before, first) = (spans[place][digit], word(digit << (DIGIT * place)));
            spans[place][digit + 1] = Span {
                shift: ring.multiply(before.shift, unit.shift),
                each: ring.multiply(before.each, unit.shift) ^ unit.each,
                counting: ring.multiply(before.counting, unit.shift) ^ ring.multiply(first, unit.each) ^ unit.counting,
            };
            digit += 1;
        }
        unit = spans[place][digit];
        place += 1;
    }
    spans
}

/// The four big-endian bytes of an index, as a register takes them in.
#[inline(always)]
pub(super) const fn word(index: usize) -> u32 {
    (index as u32).swap_bytes()
}
