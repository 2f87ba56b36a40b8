//! Folds masks by bit planes, on a CPU with a fast `pext` and a wide carry-less multiply.
//!
//! Plane `b` of a mask lists bit `b` of each of its indices. A root is linear in those bits, so each plane is shifted
//! to the rank of its mask by a multiplication, summed over the block, and weighted with the root of its bit only once.

use super::Polynomial;
use super::crc::{Block, Method};
use super::polynomial::{FOLD_SHIFT, word};
use super::ring::{LinearMap, Ring};
use crate::masks::BLOCK;

/// A back end's primitives for this method.
pub(crate) trait Carryless: Copy {
    /// Four words, which are also two 128-bit sums.
    type Words: Copy;

    fn load(self, words: [u64; 4]) -> Self::Words;

    /// Adds the carry-less products of the four pairs of words to the sums.
    fn dot(self, sums: Self::Words, a: Self::Words, b: Self::Words) -> Self::Words;

    /// Adds up the two sums.
    fn total(self, sums: Self::Words) -> u128;

    /// The carry-less product.
    fn multiply(self, a: u32, b: u32) -> u64;

    /// The bits of `value` that `mask` selects, side by side.
    fn extract(self, value: u64, mask: u64) -> u64;
}

#[derive(Clone, Copy)]
pub(crate) struct Planes<C>(pub C);

const PLANES: usize = 5;

/// The positions in a mask that have bit `b` set.
const HAS_BIT: [u64; PLANES] =
    [0xAAAA_AAAA_AAAA_AAAA, 0xCCCC_CCCC_CCCC_CCCC, 0xF0F0_F0F0_F0F0_F0F0, 0xFF00_FF00_FF00_FF00, 0xFFFF_0000_FFFF_0000];

pub(super) struct PlaneTables {
    /// Entry `BLOCK + n` is the factor that shifts to the left by `n` bits, or to the right if `n` is negative.
    shifts: [u32; 2 * BLOCK],
    /// The root of each plane's bit, for the low and the high word of two sums.
    weights: [[u64; 4]; PLANES],
}

impl PlaneTables {
    pub(super) const fn new(ring: Ring, root: &LinearMap) -> Self {
        let mut shifts = [1; 2 * BLOCK];
        let mut n = 1;
        while n <= BLOCK {
            shifts[BLOCK - n] = ring.times_x(shifts[BLOCK - n + 1]);
            if n < BLOCK {
                shifts[BLOCK + n] = ring.over_x(shifts[BLOCK + n - 1]);
            }
            n += 1;
        }
        let mut weights = [[0; 4]; PLANES];
        let mut plane = 0;
        while plane < PLANES {
            let low = root.of(word(1 << plane));
            let (low, high) = (low as u64, ring.shift(low, 64) as u64);
            weights[plane] = [low, high, low, high];
            plane += 1;
        }
        Self { shifts, weights }
    }

    #[inline(always)]
    fn left(&self, rank: usize) -> u32 {
        self.shifts[BLOCK + rank % BLOCK]
    }
}

/// The planes of the last two groups of four masks, and in the last row the factor for each mask's rank.
///
/// A group is multiplied only once the next is complete: a vector load of words that were just stored would stall.
#[repr(align(32))]
struct Recent([[[u64; 4]; 2]; PLANES + 1]);

impl Recent {
    /// Adds a group to the sum of each plane, and its edges to the last sum.
    #[inline(always)]
    fn add<C: Carryless>(&self, cpu: C, polynomial: &Polynomial, group: usize, sums: &mut [C::Words; PLANES + 1]) {
        let ranks = cpu.load(self.0[PLANES][group % 2]);
        for (plane, sum) in sums[..PLANES].iter_mut().enumerate() {
            *sum = cpu.dot(*sum, cpu.load(self.0[plane][group % 2]), ranks);
        }
        sums[PLANES] = cpu.dot(sums[PLANES], cpu.load(polynomial.mask_edges.as_chunks().0[group]), ranks);
    }
}

impl<C: Carryless> Method for Planes<C> {
    #[inline(always)]
    fn fold(self, polynomial: &Polynomial, root: u32, block: &mut Block<impl Iterator<Item = u64>>) -> u128 {
        let (cpu, tables) = (self.0, &polynomial.planes);
        let zero = cpu.load([0; 4]);
        let mut recent = Recent([[[0; 4]; 2]; PLANES + 1]);
        let (mut sums, mut middles) = ([zero; PLANES + 1], 0);
        while let Some((number, rank, mask)) = block.take() {
            for (row, has_bit) in recent.0.iter_mut().zip(HAS_BIT) {
                row.as_flattened_mut()[number % 8] = cpu.extract(has_bit, mask);
            }
            recent.0[PLANES].as_flattened_mut()[number % 8] = tables.left(rank).into();
            middles ^= tables.left(rank + (mask as u32).count_ones() as usize);
            if number % 4 == 3 && number > 3 {
                recent.add(cpu, polynomial, number / 4 - 1, &mut sums);
            }
        }

        let (whole_groups, rest) = (block.taken / 4, block.taken % 4);
        if whole_groups > 0 {
            recent.add(cpu, polynomial, whole_groups - 1, &mut sums);
        }
        if rest > 0 {
            for (slot, rank) in recent.0[PLANES][whole_groups % 2].iter_mut().enumerate() {
                *rank = if slot < rest { *rank } else { 0 };
            }
            recent.add(cpu, polynomial, whole_groups, &mut sums);
        }

        let scalars = [root.into(), middles.into(), 0, 0];
        let mut sum = cpu.dot(sums[PLANES], cpu.load(scalars), cpu.load([1, polynomial.middle_edge.into(), 0, 0]));
        for (plane, weights) in tables.weights.iter().enumerate() {
            sum = cpu.dot(sum, sums[plane], cpu.load(*weights));
        }
        let back = BLOCK + 64 - FOLD_SHIFT - block.indices;
        let (low, high) = (tables.shifts[back].into(), tables.shifts[back + 64].into());
        cpu.total(cpu.dot(zero, sum, cpu.load([low, high, low, high])))
    }

    #[inline(always)]
    fn multiply(self, a: u32, b: u32) -> u64 {
        self.0.multiply(a, b)
    }
}
