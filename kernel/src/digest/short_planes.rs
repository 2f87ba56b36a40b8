//! Hashes a short input by bit planes, on a CPU that can make all the planes of a mask in one vector.
//!
//! An index has only eight bits here, so eight planes hold all of it. And there are so few ranks that a table can have
//! each plane's weight already moved to each of them. So one multiplication of each plane does all the work.

use super::polynomial::{FOLD_SHIFT, POLYNOMIALS, Polynomial, word};
use super::short::ShortMethod;
use crate::masks::{GROUP, Short};

/// A back end's primitives for this method.
pub(crate) trait WeighPlanes: Copy {
    type Sum: Copy;

    fn no_sum(self) -> Self::Sum;

    /// Lists the `labels` that `mask` selects, and takes bit `b` of each as plane `b`. Adds the carry-less product of
    /// each plane with its weight.
    fn add_weighed(self, sum: Self::Sum, labels: [u8; 64], mask: u64, weights: &[u32; 8]) -> Self::Sum;

    fn total(self, sum: Self::Sum) -> u128;
}

#[derive(Clone, Copy)]
pub(crate) struct ShortPlanes<W>(pub W);

/// Row `n` is for a mask from whose start there are `n` indices to the end: the root of each bit, moved on by `n`.
#[repr(align(32))]
struct Weights([[u32; 8]; GROUP + 1]);

static WEIGHTS: [Weights; 2] = [Weights::new(&POLYNOMIALS[0]), Weights::new(&POLYNOMIALS[1])];

impl Weights {
    const fn new(polynomial: &Polynomial) -> Self {
        let mut rows = [[0; 8]; GROUP + 1];
        let mut entry = 0;
        while entry < 8 * rows.len() {
            let (row, plane) = (entry / 8, entry % 8);
            rows[row][plane] = match row {
                0 => polynomial.ring.shift(polynomial.root.of(word(1 << plane)), FOLD_SHIFT),
                _ => polynomial.ring.times_x(rows[row - 1][plane]),
            };
            entry += 1;
        }
        Self(rows)
    }
}

impl<W: WeighPlanes> ShortMethod for ShortPlanes<W> {
    #[inline(always)]
    fn register(self, polynomial: &Polynomial, input: &Short, indices: usize) -> u32 {
        let (cpu, Weights(weights)) = (self.0, polynomial.pick(&WEIGHTS));
        let (mut sum, mut left) = (cpu.no_sum(), indices);
        for (number, mask) in input.masks.into_iter().enumerate() {
            let labels = std::array::from_fn(|position| (64 * number + position) as u8);
            sum = cpu.add_weighed(sum, labels, mask, &weights[left]);
            left -= mask.count_ones() as usize;
        }
        polynomial.unroot(cpu.total(sum))
    }
}
