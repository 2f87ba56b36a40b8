//! Folds masks by table, on any CPU: each index becomes one bit of a short message, which is then hashed.

use std::ops::Range;

use super::method::{Folded, Method, odd};
use super::polynomial::{FOLD_SHIFT, POLYNOMIALS, Polynomial, word};
use crate::masks::{Masks, WINDOW};

/// A back end's way to hash bytes.
pub(crate) trait CrcOfBytes: Copy {
    /// The register after these bytes, from a register of 0.
    fn crc(self, polynomial: &Polynomial, bytes: &[[u8; 8]]) -> u32;
}

#[derive(Clone, Copy)]
pub(crate) struct Condense<C>(pub C);

/// For each byte of half a mask: the roots of its indices, each shifted by its rank, summed.
///
/// The low six bits of an entry in the first three rows are also the number of those indices, which is all that a
/// shift instruction reads. Adding a multiple of the polynomial makes them so, and leaves the entry under 2^38.
struct ByteRoots([[u64; 256]; 4]);

static BYTE_ROOTS: [ByteRoots; 2] = [ByteRoots::new(&POLYNOMIALS[0]), ByteRoots::new(&POLYNOMIALS[1])];

impl ByteRoots {
    const fn new(&Polynomial { ring, ref root, .. }: &Polynomial) -> Self {
        let mut table = [[0; 256]; 4];
        let mut sums = [0; 256];
        let mut entry = 0usize;
        while entry < 4 * 256 {
            let (place, byte) = (entry / 256, entry % 256);
            if byte != 0 {
                let lowest = 8 * place + byte.trailing_zeros() as usize;
                sums[byte] = root.of(word(lowest)) ^ ring.over_x(sums[byte & (byte - 1)]);
            }
            let mut sum = sums[byte] as u64;
            while place < 3 && sum % 64 != byte.count_ones() as u64 {
                sum ^= ((ring.0 as u64) << 1 | 1) << (sum ^ byte.count_ones() as u64).trailing_zeros();
            }
            table[place][byte] = sum;
            entry += 1;
        }
        Self(table)
    }

    /// The same sum for half a mask, under 2^56.
    #[inline(always)]
    fn of(&self, half: u32) -> u64 {
        let bytes = half.to_le_bytes();
        let mut sum = self.0[3][usize::from(bytes[3])];
        for place in (0..3).rev() {
            let entry = self.0[place][usize::from(bytes[place])];
            sum = sum.wrapping_shl(entry as u32) ^ entry;
        }
        debug_assert!(sum >> 56 == 0, "it must survive a shift within a byte");
        sum
    }
}

/// Zeros before a message do not change its register, and let the hash take whole words.
const LEAD: usize = 8;

impl<C: CrcOfBytes> Method for Condense<C> {
    #[inline(always)]
    fn fold(self, polynomial: &Polynomial, root: u32, numbers: Range<usize>, masks: &mut impl Masks) -> Folded {
        let byte_roots = polynomial.pick(&BYTE_ROOTS);
        let mut message = [0; LEAD + WINDOW / 8 + 8];
        // The bits from the byte that holds the next rank. Later indices cannot change the bytes before it.
        let mut pending = u64::from(root);
        let (mut rank, mut odds) = (0, 0);
        for number in numbers.clone() {
            let (mask, edge) = (masks.take(), polynomial.mask_edges[number]);
            odds ^= odd(number, mask);
            for (half, edge) in [(mask as u32, edge), ((mask >> 32) as u32, polynomial.middle_edge.into())] {
                let count = half.count_ones() as usize;
                debug_assert!(rank < WINDOW, "the remainder below only spares a bounds check");
                pending ^= (byte_roots.of(half) ^ edge) << (rank % 8);
                message[LEAD + rank % WINDOW / 8..][..8].copy_from_slice(&pending.to_le_bytes());
                pending >>= (rank % 8 + count) & !7;
                rank += count;
            }
        }
        let (_, words) = message[1..LEAD + rank / 8].as_rchunks();
        let root = (u64::from(self.0.crc(polynomial, words)) ^ pending) << (FOLD_SHIFT - rank % 8);
        Folded { root: root.into(), indices: rank, end: numbers.end, odd: odds }
    }
}
